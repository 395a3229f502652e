"""Draws the images that the gallery's sprites, terrain and decals use."""

import numpy as np
from PIL import Image

_INKS = {
    ".": "#00000000", "g": "#58b849", "G": "#3a8a3c", "d": "#8a5a34", "D": "#6b4226", "s": "#9aa0ad", "S": "#666d7d",
    "y": "#ffd84a", "Y": "#d99a1e", "w": "#ffffff", "r": "#7a4fc9", "k": "#22202c", "f": "#ffcfa0", "b": "#e8762c",
}  # fmt: skip
_SHEET = """
gggggggg dddddddd sssSssss ........ ..yyyy.. ...yy... ..rrrr.. ..rrrr..
gGggggGg ddDddddd sssSssss ........ .yywyyY. ..ywyY.. .rrrrrrr .rrrrrrr
GdGgGGdG ddddddDd sssSssss ...gg... .ywyyyY. ..ywyY.. ..ffkf.. ..ffkf..
ddDGdddd dddddddd SSSSSSSS ..gggg.. .ywyyyY. ..ywyY.. ..ffff.. ..ffff..
dddddDdd dDdddddd sssssssS .ggGggg. .yyyyyY. ..yyyY.. .fbbbbf. f.bbbb.f
dddddddd ddddDddd sssssssS gggggGgg .yyyyYY. ..yyYY.. ..bbbb.. ..bbbb..
dDddddDd dddddddd sssssssS gGgggggG ..YYYY.. ...YY... ..b..b.. .bb..bb.
dddddddd ddDddddD SSSSSSSS GGgGGgGG ........ ........ ..k..k.. k......k
"""


def _noise(side, cells, seed):
    """Smooth, from 0 to 1, and it tiles."""
    grid = np.tile(np.random.default_rng(seed).random((cells, cells), np.float32), (3, 3))
    return np.asarray(Image.fromarray(grid).resize((3 * side, 3 * side), Image.BICUBIC))[
        side : 2 * side, side : 2 * side
    ]


def make_art(folder):
    def save(name, pixels):
        Image.fromarray((np.clip(pixels, 0, 1) * 255 + 0.5).astype(np.uint8)).save(folder / name, optimize=True)

    rows = [row.replace(" ", "") for row in _SHEET.strip().split("\n")]
    save("sheet.png", np.array([[[*bytes.fromhex(_INKS[ink][1:].ljust(8, "f"))] for ink in row] for row in rows]) / 255)
    heights = sum(_noise(257, 4 << octave, octave) / 2.1**octave for octave in range(5))
    heights = ((heights - heights.min()) / np.ptp(heights)) ** 1.7
    Image.fromarray((heights * 4095).astype(np.uint16) * 16).save(folder / "hills.png", optimize=True)
    rock = (np.hypot(*np.gradient(heights)) * 160 - 2.2).clip(0, 1)
    snow, sand = (heights * 14 - 8.6).clip(0, 1) * (1 - rock), (2.6 - heights * 30).clip(0, 1) * (1 - rock)
    save("hills_map.png", np.dstack([rock, sand, snow]))
    grain = (0.8 + 0.25 * _noise(32, 8, 7) + 0.15 * _noise(32, 16, 8))[..., None]
    for name, color in {
        "grass": (0.33, 0.5, 0.2),
        "rock": (0.47, 0.43, 0.4),
        "sand": (0.78, 0.7, 0.5),
        "snow": (0.95,) * 3,
    }.items():
        save(f"{name}.png", grain * color)
    y, x = (np.mgrid[:128, :128] + 0.5) / 64 - 1
    radius, turn = np.hypot(x, y), np.arctan2(y, x)
    edge = 0.62 + 0.16 * np.sin(7 * turn) * np.sin(2 * turn + 1) + 0.08 * np.sin(11 * turn)
    save("splat.png", np.dstack([np.ones((128, 128, 3)), (edge - radius) * 64]))
    arrow = np.maximum(
        np.minimum(0.2 - abs(x), 0.45 - abs(y - 0.2)), np.minimum((y + 0.7 - abs(x) * 1.3) / 1.6, -0.05 - y)
    )
    save("arrow.png", np.dstack([np.ones((128, 128, 3)), np.maximum(arrow, 0.06 - abs(radius - 0.9)) * 64 + 0.5]))
