"""Writes the models, icons and sounds of `examples/arena`. Run it as `python -m tools.example_art.arena`."""

from pathlib import Path

from sample_game.art import synth
from sample_game.art.gltf import encode_glb
from sample_game.art.palette import GOLD, SOOT, Array, Glow, linear
from sample_game.art.pictures import encode_png, icon
from sample_game.art.shapes import Random, Shape, box, faces, join, lathe, loft, rectangle, tube

FOLDER = Path(__file__).parents[2] / "examples" / "arena" / "art"
DECK, STEEL, WHITE, RED, BLUE, GREEN = map(linear, ["56617c", "2c3244", "e4e8f0", "f0442e", "2e8cf0", "3cdc78"])


def robot(paint: Array, glow: Glow) -> Shape:
    """It faces -Z, and its gun is a metre up."""
    profile = [(0.25, 0.25), (0.68, 0.45), (0.72, 0.7), (0.55, 1.05), (0.3, 1.15)]
    hull = lathe(profile, 10, [STEEL, WHITE, paint, paint])
    head = lathe([(0.36, 1.15), (0.4, 1.4), (0.28, 1.62), (0, 1.68)], 8, [WHITE, WHITE, paint])
    pod = tube([(0.72, 0.9, 0.6, 0.12), (0.72, 0.9, 0.3, 0.24), (0.72, 0.9, -0.4, 0.2)], 6, paint)
    gun = tube([(0, 0.95, -0.4, 0.17), (0, 0.95, -1.05, 0.11), (0, 0.95, -1.2, 0.16)], 6, STEEL)
    lights = box(0.5, 0.14, 0.2, SOOT).at(0, 1.38, -0.32) + box(0.18, 0.18, 0.1, SOOT).at(0.72, 0.9, 0.62).mirrored()
    return hull + head + pod.mirrored() + gun + (lights + lathe([(0.4, 0.08), (0.5, 0.2)], 10, SOOT)).glowing(glow)


def deck(random: Random) -> Shape:
    """32 m by 24 m of plates, tinted towards each player's end."""
    plates = []
    for x in range(-15, 16, 2):
        for z in range(-11, 12, 2):
            corners = rectangle(1.92, 0, 1.92)
            plate = faces(corners[[0, 1, 2, 0, 2, 3]], DECK * random.uniform(0.85, 1.15)).at(x, 0, z)
            plates.append(plate.tinted(RED if x < 0 else BLUE, 0.22 * (abs(x) / 15) ** 3))
    ring = box(0.12, 0.02, 0.62, SOOT).at(3).around(24)
    return join(plates) + box(90, 0.1, 80, STEEL * 0.6).at(0, -0.07) + ring.glowing(Glow.HEART)


def block() -> Shape:
    """2 m each way, and standing on the ground."""
    levels = [(2, 0), (2, 0.3), (1.8, 0.4), (1.8, 1.3), (2, 1.4), (2, 1.65), (1.7, 1.8)]
    body = loft(
        [rectangle(width, y, width) for width, y in levels], [STEEL, STEEL, WHITE * 0.6, STEEL, WHITE, WHITE * 0.5]
    )
    return body + box(0.04, 0.12, 1.3, SOOT).at(0.9, 0.85).around(4).glowing(Glow.HEART)


def gun(paint: Array, barrels: int) -> Shape:
    rows = [0.17 * (index - (barrels - 1) / 2) for index in range(barrels)]
    tubes = join(tube([(0.1, 0.1 + y / 2, 0, 0.08), (0.6, 0.1 + 1.5 * y, 0, 0.08)], 6, WHITE) for y in rows)
    return box(0.7, 0.34, 0.24, paint).at(-0.2, 0.1) + box(0.2, 0.42, 0.18, DECK).turned(z=-15).at(-0.42, -0.2) + tubes


def rocket() -> Shape:
    body = lathe([(0.12, -0.55), (0.2, -0.4), (0.2, 0.25), (0, 0.65)], 8, [DECK, WHITE, RED])
    return (body + box(0.25, 0.3, 0.05, RED).at(0.27, -0.42).around(4)).turned(z=-50)


def main() -> None:
    random = Random(1)
    items = {
        "blaster": gun(BLUE, 1),
        "scatter": gun(GOLD, 3),
        "rocket": rocket(),
        "repair": box(0.9, 0.3, 0.3, GREEN)
        + box(0.3, 0.3, 0.3, GREEN).at(0, 0.3)
        + box(0.3, 0.3, 0.3, GREEN).at(0, -0.3),
    }
    pad = lathe([(0.95, 0), (0.85, 0.1)], 6, STEEL) + box(0.08, 0.03, 0.6, SOOT).at(0.62, 0.1).around(6).glowing(
        Glow.SPIRIT
    )
    models = items | {
        "red": robot(RED, Glow.FIRE),
        "blue": robot(BLUE, Glow.SPIRIT),
        "deck": deck(random),
        "block": block(),
        "pad": pad,
    }
    sounds = {
        "shot": synth.glide(1400, 220, 0.18) * synth.envelope(0.18, 0.002, 0.06),
        "boom": (synth.glide(140, 35, 0.7) + 0.5 * synth.noise(random, 0.7, 60, 1800))
        * synth.envelope(0.7, 0.003, 0.16),
        "pickup": synth.arrange(0.5, [(0, synth.bell("E5", 0.3)), (0.07, synth.bell("B5", 0.4))]),
    }
    files = {f"{name}.glb": encode_glb(model) for name, model in models.items() if name != "blaster"}
    files |= {f"{name}.png": encode_png(icon(model)) for name, model in items.items()}
    files |= {f"{name}.ogg": synth.encode_ogg(synth.levelled(sound, 0.5)) for name, sound in sounds.items()}
    FOLDER.mkdir(exist_ok=True)
    for name, data in files.items():
        (FOLDER / name).write_bytes(data)


if __name__ == "__main__":
    main()
