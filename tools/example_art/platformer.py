"""Draws the platformer's pixel art, at 16 pixels a metre, and its sounds: `python -m tools.example_art.platformer`."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from tools.example_art import chimes

FOLDER = Path(__file__).parents[2] / "examples" / "platformer" / "art"
INK = "#2b1b35"
PALETTE = {"o": "#f08432", "d": "#c4561f", "w": "#fff3dc", "k": INK, "s": "#27b3c4", "p": "#ffb0a0"}
FOX = """
................
.....d....o.....
.....dd..oo.....
.....oooopo.....
....oooooooo....
....oookooko....
....oookookoo...
.w..owwoowwwwk..
.ww..wwwwwww....
.oo.sssssss.....
.ooossoowws.....
..ooooooww......
...ddoooww......
"""
LEGS = {
    "stand": (".....oo.dd", ".....kk.kk"),
    "stride": ("....oo...dd", "...kk.....kk"),
    "pass": ("......ood", "......kkk"),
    "reach": ("....dd..oo", "....k....kk"),
    "leap": ("...koo..ddk", "..k"),
}


def rgba(color: str) -> tuple[int, ...]:
    return ImageColor.getcolor(color, "RGBA")


def canvas(width: int = 16, height: int = 16) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    image = Image.new("RGBA", (width, height))
    return image, ImageDraw.Draw(image)


def outlined(image: Image.Image, color: str = INK) -> Image.Image:
    pixels = np.array(image)
    solid = np.pad(pixels[..., 3] > 0, 1)
    beside = solid[:-2, 1:-1] | solid[2:, 1:-1] | solid[1:-1, :-2] | solid[1:-1, 2:]
    pixels[beside & (pixels[..., 3] == 0)] = rgba(color)
    return Image.fromarray(pixels)


def sheet(frames: list[Image.Image]) -> Image.Image:
    return Image.fromarray(np.hstack([np.array(frame) for frame in frames]))


def fox(legs: str, *, bob: int = 0) -> Image.Image:
    image, draw = canvas()
    rows = [*enumerate(LEGS[legs], 13), *enumerate(FOX.split(), bob)]
    for y, row in rows:
        for x, letter in enumerate(row):
            if letter != ".":
                draw.point((x + 1, y), PALETTE[letter])
    return outlined(image)


def slime(squash: int) -> Image.Image:
    image, draw = canvas()
    top = 4 + squash
    draw.pieslice((2 - squash // 2, top, 13 + squash // 2, 28 - top), 180, 360, "#a45ad8")
    draw.line((3 - squash // 2, 14, 12 + squash // 2, 14), "#7439ad")
    draw.line((5, top + 2, 6, top + 2), "#e8c8ff")
    for x in (7, 11):
        draw.rectangle((x - 1, top + 4, x, top + 6), "white")
        draw.line((x, top + 5, x, top + 6), INK)
    return outlined(image)


def coin(half: int) -> Image.Image:
    image, draw = canvas()
    draw.ellipse((7 - half, 3, 8 + half, 12), "#ffd23f", "#f0a020")
    draw.line((7, 5, 7, 10), "#fff8c8")
    return outlined(image, "#8a4b16")


def flag(phase: float) -> Image.Image:
    image, draw = canvas(32, 48)
    for x in range(13):
        y = 7 + round(np.sin(x / 2.2 - phase) * min(x / 5, 1.3))
        draw.line((17 + x, y + x // 3, 17 + x, y + 10 - x // 3), "#e8404e" if x % 6 < 4 else "#fff3dc")
    draw.rectangle((15, 5, 16, 47), "#e9e2d0")
    draw.ellipse((14, 1, 17, 4), "#ffd23f")
    return outlined(image)


def ground(side: int, *, grass: bool, floating: bool = False) -> Image.Image:
    """`side` is -1 at the left edge of a cliff, 1 at the right, and else 0."""
    random, (y, x) = np.random.default_rng(side + 3 * grass + 4), np.indices((16, 16))
    pixels = np.full((16, 16, 4), rgba("#8f5a3c"), np.uint8)
    for row, column in zip((2, 7, 12, 10), random.permutation(4) * 3 + 2, strict=True):
        pixels[row, column : column + 3], pixels[row + 1, column : column + 3] = rgba("#a8714a"), rgba("#74452f")
    inset = np.full_like(x, 99) if side == 0 else x if side < 0 else 15 - x
    pixels[inset < 3] = rgba("#74452f")
    if grass:
        fringe = np.array([4, 5, 6, 5, 4, 4, 5, 4])[x % 8]
        for depth, color in ((fringe + 2, "#5e3829"), (fringe, "#3d9440"), (3, "#62c24c"), (1, "#b4e86a")):
            pixels[y < depth] = rgba(color)
        pixels[inset + y < 2] = 0
    pixels[(inset == 0) & (pixels[..., 3] > 0)] = rgba(INK)
    if floating:
        bottom = np.minimum(np.array([14, 15, 15, 14, 13, 14, 15, 14])[x % 8], 8 + inset)
        pixels[y == bottom], pixels[y > bottom] = rgba(INK), 0
    return Image.fromarray(pixels)


def scenery() -> list[Image.Image]:
    """Grass, flowers, a toadstool, a fence, the water's surface and its depths."""
    images, (tuft, flowers, toadstool, fence, surface, depths) = zip(*(canvas() for _ in range(6)), strict=True)
    for x, lean, tall in ((3, -1, 3), (5, 0, 5), (7, 1, 3), (11, -1, 4), (13, 1, 3)):
        tuft.line((x, 15, x + lean, 16 - tall), "#3d9440")
    for x, y, color in ((3, 10, "#ff7aa8"), (8, 7, "#fff3dc"), (12, 11, "#ffd23f")):
        flowers.line((x, y, x, 15), "#3d9440")
        flowers.ellipse((x - 1, y - 1, x + 1, y + 1), color)
        flowers.point((x, y), "#c4561f")
    toadstool.rectangle((7, 12, 9, 15), "#fff3dc")
    toadstool.pieslice((4, 7, 12, 16), 180, 360, "#e8404e")
    toadstool.point([(6, 10), (8, 8), (10, 10)], "white")
    for y in (8, 12):
        fence.rectangle((0, y, 15, y + 1), "#b98a58")
    for x in (3, 11):
        fence.rectangle((x, 5, x + 2, 15), "#dcb27a", "#9a6b42")
    depths.rectangle((0, 0, 15, 15), "#2f8fd8e0")
    for x in range(16):
        crest = 6 + round(np.sin(x * np.pi / 4))
        surface.line((x, crest, x, 15), "#2f8fd8e0")
        surface.line((x, crest, x, crest + 1), "#d8f4ff")
    depths.line((3, 4, 7, 4), "#62b8f0e0")
    return list(images)


def spikes() -> Image.Image:
    image, draw = canvas(16, 8)
    for x in (0, 5, 10):
        draw.polygon([(x + 1, 7), (x + 3, 1), (x + 4, 7)], "#e6edf5")
        draw.line((x + 3, 3, x + 4, 7), "#8c98b0")
    return outlined(image)


def raft() -> Image.Image:
    image, draw = canvas(48, 8)
    for x in range(1, 45, 9):
        draw.rounded_rectangle((x, 1, x + 9, 6), 1, "#dcb27a", "#9a6b42")
    return outlined(image)


def tree() -> Image.Image:
    image, draw = canvas(48, 64)
    draw.polygon([(19, 63), (22, 56), (22, 30), (26, 30), (26, 56), (29, 63)], "#74452f")
    draw.line((23, 40, 23, 60), "#8f5a3c")
    for lift, shrink, color in ((0, 0, "#24704a"), (2, 2, "#3d9440"), (5, 6, "#62c24c")):
        for x, y, radius in ((24, 16, 14), (12, 29, 10), (36, 28, 10), (24, 33, 11)):
            size = radius - shrink
            draw.ellipse((x - size - lift // 2, y - size - lift, x + size - lift // 2, y + size - lift), color)
    draw.point(
        [(x + dx, y + dy) for x, y in ((15, 33), (31, 20), (35, 32)) for dx in (0, 1) for dy in (0, 1)], "#e8404e"
    )
    return outlined(image, "#1c4a3c")


def ridge(skyline: np.ndarray, color: str, rim: str, *, snow: int = 0) -> Image.Image:
    """A strip of hills, 128 pixels high, that repeats sideways."""
    y, x = np.indices((128, len(skyline)))
    pixels = np.zeros((*y.shape, 4), np.uint8)
    pixels[y >= skyline] = rgba(rim)
    pixels[(y >= skyline + 3) & ((y >= skyline + 6) | ((x + y) % 2 == 0))] = rgba(color)
    pixels[(y >= skyline) & (y < snow + np.abs(x % 10 - 5))] = rgba("#f4f6ff")
    return Image.fromarray(pixels)


def sky() -> Image.Image:
    share = np.linspace(0, 1, 192)[:, None, None] // 0.08 * 0.08
    pixels = np.array(rgba("#58aef0")) * (1 - share) + np.array(rgba("#fff0d8")) * share
    image = Image.fromarray(pixels.round().astype(np.uint8).repeat(256, axis=1))
    draw = ImageDraw.Draw(image)
    for left, base in ((14, 52), (104, 34), (186, 62)):
        for x, radius in ((0, 7), (12, 12), (27, 9), (38, 5)):
            draw.pieslice((left + x - radius, base - radius, left + x + radius, base + radius), 180, 360, "white")
        draw.line((left - 5, base + 1, left + 41, base + 1), "#d4e8fc")
    return image


def main() -> None:
    turn = np.arange(256) * 2 * np.pi / 256
    peaks = 12 + 34 * np.abs(np.arcsin(np.sin(1.5 * turn))) + 9 * np.sin(2 * turn) + 3 * np.abs(np.sin(7 * turn))
    running = [fox("stride"), fox("pass", bob=1), fox("reach"), fox("pass", bob=1)]
    kinds = ((True, False), (False, False), (True, True))
    images = {
        "fox": sheet([fox("stand"), fox("stand", bob=1), *running, fox("leap")]),
        "slime": sheet([slime(0), slime(2)]),
        "coin": sheet([coin(half) for half in (4, 3, 1, 3)]),
        "flag": sheet([flag(phase * np.pi / 2) for phase in range(4)]),
        "ground": sheet([ground(side, grass=grass, floating=up) for grass, up in kinds for side in (-1, 0, 1)]),
        "scenery": sheet(scenery()),
        "spikes": spikes(),
        "raft": raft(),
        "tree": tree(),
        "sky": sky(),
        "mountains": ridge(peaks, "#96a8dc", "#b4c2ec", snow=26),
        "hills": ridge(52 + 10 * np.sin(2 * turn) + 6 * np.sin(5 * turn + 1), "#62b096", "#8ad0a0"),
    }
    for name, image in images.items():
        image.save(FOLDER / f"{name}.png", optimize=True)
    chimes.save(FOLDER / "jump.wav", chimes.notes([300], 0.16, slide=2.2))
    chimes.save(FOLDER / "coin.wav", chimes.notes([988, 1319], 0.09))
    chimes.save(FOLDER / "hurt.wav", chimes.notes([330], 0.3, slide=0.3))
    chimes.save(FOLDER / "win.wav", chimes.notes([523, 659, 784, 1047], 0.14))


if __name__ == "__main__":
    main()
