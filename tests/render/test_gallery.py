import numpy as np
import pytest
from PIL import Image

from tests.render.gallery import FOLDER, PICTURES, Picture, draw, open_app
from tests.support import changed_share


@pytest.mark.parametrize("name", PICTURES)
def test_feature_matches_its_golden_image_and_switching_it_off_shows(name, monkeypatch):
    monkeypatch.setattr(
        "cinder.render.execute.textures._ANISOTROPY", 1
    )  # as the software driver that drew the golden images
    picture = PICTURES[name]
    with open_app(picture) as app:
        on = draw(app, picture)
        picture.switch_off(app)
        app.run_frame()
        off = app.read_frame()
    if picture.switch_off is Picture._field_defaults["switch_off"]:  # a scene reads its settings when it is loaded
        with open_app(picture, feature=False) as app:
            off = draw(app, picture)
    golden = np.asarray(Image.open(FOLDER / "pictures" / f"{name}.png"))
    assert changed_share(on, golden, levels=10) < 0.005  # drivers round differently
    assert changed_share(off, golden, levels=10) > 0.008
