"""What the UI adds to the engine."""

from cinder.plugins.ui.library import choose_ui, load_ui
from cinder.plugins.ui.subsystem import Ui
from cinder.scene.feature import Feature

FEATURE = Feature((), Ui, manifests={"ui": load_ui}, check_names=choose_ui)
