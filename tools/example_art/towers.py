"""Writes the models, icons and sounds of `examples/towers`. Run it as `python -m tools.example_art.towers`."""

from pathlib import Path

import numpy as np

from sample_game.art import nature, synth
from sample_game.art.gltf import encode_glb
from sample_game.art.palette import BRONZE, CREAM, GOLD, IRON, PALE, ROCK, SOOT, STONE, WOOD, Glow, linear, mix
from sample_game.art.pictures import encode_png, icon
from sample_game.art.shapes import Random, Shape, box, faces, gem, join, lathe, loft, lump, tube

FOLDER = Path(__file__).parents[2] / "examples" / "towers" / "art"
LAWN, MEADOW, DIRT, ROOF, ICE = map(linear, ["4f8a3c", "86ad4a", "cdb07c", "2f6fc0", "9fe4ff"])
ROAD = np.array([(-32, -14), (-29, 10), (-17, 15), (-9, 10), (-7, -10), (1, -15), (9, -10), (11, 10), (19, 15)])
ROAD = np.vstack([ROAD, [(28, 10), (32, -10)]])


def land(random: Random) -> Shape:
    """A flat grid that is finer in the middle, painted with grass and a road."""
    xs, zs = ([-400, *np.arange(-reach, reach + 1, 2), 400] for reach in (46, 28))
    grid = np.array([[(x, 0, z) for x in xs] for z in zs], float)
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    ground = faces(np.stack([a, b, c, a, c, d], axis=2), LAWN)
    flat = ground.points[..., ::2]
    patches = np.sin(flat @ random.normal(0, 0.25, (2, 8)) + random.uniform(0, 7, 8)).mean(axis=-1)
    road = np.linspace(ROAD[:-1], ROAD[1:], 30).reshape(-1, 2)
    away = np.linalg.norm(flat[..., None, :] - road, axis=-1).min(axis=-1)
    return ground.tinted(MEADOW, 0.45 + patches).tinted(DIRT, (6 + 3 * patches - away) / 3)


def ridge(random: Random) -> Shape:
    """5 m by 34 m and 1.6 m high, as its collider is."""
    along = np.linspace(16.5, -16.5, 14)
    outline = np.array([(2.5, 0, z) for z in along] + [(-2.5, 0, z) for z in along[::-1]])
    rings = [
        outline * (width, 1, 1) + (0, y, 0) + random.uniform(-0.25, 0.25, outline.shape) * (1, 0, 1)
        for width, y in [(1.05, 0), (0.95, 0.9), (0.92, 1.4), (0.78, 1.6)]
    ]
    rock = loft(rings, [ROCK, STONE, LAWN], top=False, base=False).speckled(random, 0.2)
    right, left = rings[-1][:14], rings[-1][:13:-1]
    top = faces(np.stack([left[:-1], right[:-1], right[1:], left[:-1], right[1:], left[1:]], axis=1), MEADOW * 0.8)
    return rock + top.speckled(random, 0.08)


def turret(radius: float, height: float) -> Shape:
    profile = [(radius * 1.1, 0), (radius, height * 0.8), (radius * 1.2, height * 0.85), (radius * 1.2, height)]
    return lathe(profile, 8, PALE) + lathe([(radius * 1.35, height), (0, height + 2.4 * radius)], 8, ROOF)


def keep(random: Random) -> Shape:
    wall = box(7, 3.6, 1, STONE).at(0, 1.8, 3.4) + join(box(0.7, 0.6, 1, PALE).at(x, 3.9, 3.4) for x in (-1.4, 0, 1.4))
    gate = box(2.2, 2.6, 0.2, WOOD * 0.5).at(0, 1.3, 3.95)
    flag = box(0.12, 2.4, 0.12, IRON).at(0, 13) + box(1.8, 1, 0.06, GOLD).at(0.9, 13.6)
    return ((wall + turret(1.1, 5).at(3.5, 0, 3.5)).around(4) + turret(1.9, 8) + gate + flag).speckled(random, 0.07)


def plinth(height: float) -> Shape:
    return lathe([(1.15, 0), (0.95, height - 0.4), (1.25, height - 0.3), (1.25, height)], 8, [STONE, PALE, PALE])


def cannon() -> Shape:
    barrel = tube([(0, 2.2, 0.9, 0.3), (0, 2.3, 0.5, 0.6), (0, 2.8, -1.3, 0.42), (0, 2.9, -1.6, 0.55)], 8, IRON)
    return plinth(1.7) + barrel + box(0.25, 1, 1.2, BRONZE).at(0.7, 2.1, 0.2).mirrored()


def frost() -> Shape:
    shards = gem(0.25, 1.3, ICE).turned(x=25).at(0, 2.2, 0.8).around(5)
    return plinth(1.7) + shards + gem(0.65, 2.4, ICE, 6).at(0, 3.1).glowing(Glow.SPIRIT, painted=True)


def flame() -> Shape:
    bowl = lathe([(0.4, 1.7), (1, 2.3), (1.05, 2.7), (0.8, 2.7)], 8, [BRONZE, GOLD, GOLD])
    spout = tube([(0, 2.4, -0.6, 0.35), (0, 2.5, -1.7, 0.22)], 6, GOLD)
    return plinth(1.7) + bowl + spout + gem(0.7, 1.8, GOLD, 5).at(0, 2.8).glowing(Glow.FIRE)


def creature(color: str, horns: float) -> Shape:
    """About a metre across, and of few triangles, since thousands are drawn."""
    body = lathe([(0.3, 0), (0.58, 0.75), (0, 1.5)], 5, linear(color)).graded(SOOT, 0.8, -0.3)
    horn = lathe([(0.16, 0), (0, horns)], 3, CREAM).turned(x=-15, z=-25).at(0.25, 1, -0.1)
    return body + horn.mirrored()


def main() -> None:
    random = Random(1)
    towers = {"cannon": cannon(), "frost": frost(), "flame": flame()}
    models = towers | {
        "land": land(random),
        "ridge": ridge(random),
        "keep": keep(random),
        "plot": lathe([(1.6, 0), (1.5, 0.25), (1.2, 0.25), (1.2, 0.2)], 8, [STONE, CREAM, mix(STONE, SOOT, 0.5)]),
        "pine": nature.pine(random).tinted(LAWN * 0.6, 0.4),
        "rock": lump(random, 1, STONE).at(0, 0.3),
        "imp": creature("f0402e", 0.6),
        "hound": creature("ffa31a", 0.4).scaled(0.9, 0.7, 1.4),
        "brute": creature("9a48e0", 0.9),
    }
    thud = synth.glide(150, 40, 0.4) + 0.4 * synth.noise(random, 0.4, 80, 1400)
    horn = sum(synth.glide(110 * n, 116 * n, 0.9) / n for n in range(1, 7))
    sounds = {
        "boom": thud * synth.envelope(0.4, 0.003, 0.09),
        "build": synth.arrange(0.4, [(0, synth.harp("D4", 0.3)), (0.08, synth.harp("A4", 0.3))]),
        "horn": horn * synth.envelope(0.9, 0.15, 0.5),
    }
    files = {f"{name}.glb": encode_glb(model) for name, model in models.items()}
    files |= {f"{name}.png": encode_png(icon(model.turned(y=-60))) for name, model in towers.items()}
    files |= {f"{name}.ogg": synth.encode_ogg(synth.levelled(sound, 0.6)) for name, sound in sounds.items()}
    FOLDER.mkdir(exist_ok=True)
    for name, data in files.items():
        (FOLDER / name).write_bytes(data)


if __name__ == "__main__":
    main()
