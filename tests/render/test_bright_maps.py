"""An environment map's sun keeps its energy, however bright and small it is."""

import numpy as np
import OpenEXR
import pytest

from cinder import Assets, Environment, Material, Transform
from cinder.assets.image import Image
from cinder.assets.image_files import decode_image
from cinder.assets.panorama import as_panorama, gain_of
from tests.assets.files import ktx2


def sky_with_sun(height, elevation, radiance):
    """With the lux of that one texel, facing it."""
    pixels, row = np.zeros((height, 2 * height, 3), np.float32), int(height * (90 - elevation) / 180)
    pixels[row, height] = radiance
    return pixels, radiance * (np.pi / height) ** 2 * np.sin((row + 0.5) / height * np.pi)


@pytest.mark.parametrize(("height", "elevation", "radiance"), [(256, 40, 3e5), (1024, 83, 2e9), (700, 12, 3e5)])
def test_floor_gets_all_of_a_suns_light(overhead, hdr, tmp_path, height, elevation, radiance):
    pixels, lux = sky_with_sun(height, elevation, radiance)
    OpenEXR.File({}, {"RGB": pixels}).write(str(tmp_path / "a.exr"))
    app = overhead(size=8, material=Material(base_color=(1, 1, 1), roughness=1), pipeline="cinder:fast")
    app.world.entity("floor")[Transform].rotation = (-15, 0, 0)
    app.world.spawn(Environment(map=str(tmp_path / "a.exr"), intensity=1 / lux))
    app.get(Assets).wait()
    assert hdr(app) == pytest.approx(np.sin(np.radians(elevation + 15)) / np.pi, rel=0.06)


def test_every_format_keeps_the_range():
    pixels = sky_with_sun(4, 30, 2.0**20)[0]
    shared = np.where(pixels[..., :1] > 0, np.uint8([128, 128, 128, 128 + 21]), 0).astype(np.uint8)
    files = b"#?RADIANCE\n\n-Y 4 +X 8\n" + shared.tobytes(), ktx2(106, (8, 4), [pixels])
    for image in (Image.of("array", pixels), *(decode_image("a", data) for data in files)):
        panorama = as_panorama(image)
        assert (panorama.pixels[..., :3].astype(float) * gain_of(panorama) == pixels).all()
