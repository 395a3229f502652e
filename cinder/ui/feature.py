"""What the UI adds to the engine."""

from cinder.components.feature import Feature
from cinder.ui.library import choose_ui, load_ui
from cinder.ui.subsystem import Ui

FEATURE = Feature((), Ui, manifests={"ui": load_ui}, check_names=choose_ui)
