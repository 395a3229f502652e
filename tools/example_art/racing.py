"""Makes the racing game's land, road, models and sounds, and its course.toml: `python -m tools.example_art.racing`."""

from pathlib import Path

import numpy as np
from PIL import Image

from sample_game.art.gltf import encode_glb
from sample_game.art.palette import linear, mix
from sample_game.art.shapes import Shape, box, faces, join, lathe, loft, rectangle
from tools.example_art import chimes

GAME = Path(__file__).parents[2] / "examples" / "racing"
WIDTH, HEIGHT, SAMPLES = 480, 80, 193  # the terrain's scale in main.toml, and its samples along a side
STEPS, GATES = 240, 20
RED, WHITE, DARK, TARMAC = linear("e02a24"), linear("f4f1e8"), linear("1c1e26"), linear("565963")


def centre_line() -> np.ndarray:
    """(STEPS, 3): points of the road, evenly spaced."""
    turn = np.linspace(0, 2 * np.pi, 2001)
    radius = 76 + 17 * np.sin(2 * turn + 0.6) + 11 * np.sin(3 * turn)
    points = np.stack([radius * np.cos(turn), 10 + 3.5 * np.sin(2 * turn + 2), -radius * np.sin(turn)], axis=1)
    along = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    wanted = (np.arange(STEPS) / STEPS + 0.86) % 1 * along[-1]
    return np.stack([np.interp(wanted, along, column) for column in points.T], axis=1)


def hills(x: np.ndarray, z: np.ndarray, length: float, seed: int) -> np.ndarray:
    """Smooth noise of about -1 to 1, with features about `length` apart."""
    waves = np.random.RandomState(seed).uniform(0, 2 * np.pi, (7, 2))
    return (
        sum(
            np.sin((x * np.cos(way) + z * np.sin(way)) * (3 + n / 2) / length + at) for n, (way, at) in enumerate(waves)
        )
        / 3.5
    )


def land(line: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Heights in metres, and the map of layers: rock in red, earth in green and dry grass in blue."""
    z, x = (np.indices((SAMPLES, SAMPLES)) / (SAMPLES - 1) - 0.5) * WIDTH
    distances = np.hypot(x[..., None] - line[:, 0], z[..., None] - line[:, 2])
    from_road = distances.min(axis=2)
    weights = np.exp((from_road[..., None] ** 2 - distances**2) / 18)
    level = weights @ line[:, 1] / weights.sum(axis=2) - 0.18
    rim = np.clip((np.hypot(x, z) - 115) / 105, 0, 1) ** 1.5
    ridges = 46 - 26 * np.abs(hills(x, z, 85, 2)) - 8 * np.abs(hills(x, z, 28, 3)) + 16 * hills(x, z, 150, 7)
    wild = 11 + 6 * hills(x, z, 60, 1) + rim * ridges + 9 * np.exp(-((np.hypot(x, z) / 32) ** 2))
    heights = mix(level, wild, np.sin(np.clip((from_road - 11) / 30, 0, 1) * np.pi / 2) ** 2)
    slope = np.hypot(*np.gradient(heights, WIDTH / (SAMPLES - 1)))
    rock = np.clip((slope - 0.55) * 5 + np.clip(heights - 36, 0, None) / 6, 0, 1)
    earth = np.clip((9.5 + hills(x, z, 9, 4) - from_road) / 2.5, 0, 1)
    dry = np.clip(hills(x, z, 30, 5) + 0.2, 0, 1) * (1 - rock) * (1 - earth)
    return heights, np.dstack([rock, earth, dry])


def layer(first: str, second: str, seed: int) -> Image.Image:
    """Two colours, mottled, in a picture that repeats."""
    frequency = np.hypot(*np.meshgrid(np.fft.fftfreq(64), np.fft.fftfreq(64))) + 0.08
    noise = np.fft.ifft2(np.fft.fft2(np.random.RandomState(seed).normal(size=(64, 64))) / frequency).real
    share = (np.clip(0.5 + noise / noise.std() / 5, 0, 1) * 6).round()[..., None] / 6
    return Image.fromarray(mix([*bytes.fromhex(first)], [*bytes.fromhex(second)], share).astype(np.uint8))


def road(line: np.ndarray, rights: np.ndarray) -> Shape:
    edges = [(-7.6, -0.3), (-6.4, 0), (-5.5, 0), (-0.12, 0), (0.12, 0), (5.5, 0), (6.4, 0), (7.6, -0.3)]
    rails = np.stack([line + rights * across + (0, up, 0) for across, up in edges], axis=1)
    parts = []
    for step, (near, far) in enumerate(zip(rails, np.roll(rails, -1, axis=0), strict=True)):
        verge, kerb, dash = linear("b09668"), WHITE if step % 2 else RED, WHITE if step % 4 < 2 else TARMAC
        for lane, color in enumerate([verge, kerb, TARMAC, dash, TARMAC, kerb, verge]):
            parts.append(
                faces([near[lane], near[lane + 1], far[lane + 1], near[lane], far[lane + 1], far[lane]], color)
            )
    return join(parts)


def arch() -> Shape:
    squares = [(x, row, DARK if (x + row) % 2 else WHITE) for x in range(-10, 10) for row in range(2)]
    banner = join(box(0.8, 0.8, 0.3, color).at(0.8 * x + 0.4, 6.2 + 0.8 * row) for x, row, color in squares)
    paint = join(box(0.55, 0.06, 0.55, color).at(0.55 * x + 0.275, 0, 0.55 * row) for x, row, color in squares)
    return banner + paint + box(0.7, 8.6, 0.7, RED).at(8.35, 3.4).mirrored()


def pennants() -> Shape:
    cloth = loft(
        [rectangle(width, y, 0.05) + np.array([width / 2, 0, 0]) for width, y in ((0.5, 1), (1, 3.2), (0.1, 4))],
        linear("ffc020"),
    )
    return (box(0.1, 4.6, 0.1, WHITE).at(y=1.7) + cloth).at(9).mirrored()


def wheel() -> Shape:
    profile = [
        (0, -0.14),
        (0.24, -0.17),
        (0.36, -0.17),
        (0.4, -0.11),
        (0.4, 0.11),
        (0.36, 0.17),
        (0.24, 0.17),
        (0, 0.14),
    ]
    return lathe(profile, 14, [linear("d8dce4"), *[DARK] * 5, linear("d8dce4")]).turned(z=90)


def car() -> Shape:
    def stack(levels: list[tuple[float, float, float, float]], color: np.ndarray) -> Shape:
        """Each level is a height, a width, and the z of its front and its back."""
        return loft(
            [
                rectangle(wide, y, back - front) + np.array([0, 0, (back + front) / 2])
                for y, wide, front, back in levels
            ],
            color,
        )

    body = stack([(-0.32, 1.6, -1.9, 1.85), (-0.15, 1.76, -2.1, 2), (0.08, 1.76, -2, 2), (0.26, 1.6, -1, 1.9)], RED)
    glass = stack([(0.26, 1.46, -0.85, 1.45), (0.68, 1.2, -0.2, 0.8)], linear("22344c"))
    roof = stack([(0.68, 1.22, -0.22, 0.82), (0.73, 1.1, -0.12, 0.72)], RED)
    stripes = box(0.16, 0.02, 0.84, WHITE).at(0.14, 0.73, 0.3) + box(0.16, 0.02, 0.46, WHITE).at(0.14, 0.26, 1.67)
    wing = box(0.9, 0.05, 0.4, WHITE).at(0.45, 0.58, 1.85) + box(0.06, 0.34, 0.2, DARK).at(0.55, 0.4, 1.8)
    lamps = box(0.42, 0.1, 0.04, linear("ffb030")).at(0.58, -0.01, 2) + box(0.36, 0.1, 0.1, WHITE).at(0.6, -0.04, -2.03)
    return body + glass + roof + box(1.5, 0.16, 0.2, DARK).at(0, -0.24, 1.93) + (stripes + wing + lamps).mirrored()


def pine() -> Shape:
    tiers = [(2.3, 1.2, "2c6a3c"), (1.8, 2.9, "357c44"), (1.25, 4.5, "43904c")]
    boughs = join(lathe([(radius, y), (0, y + 3)], 7, linear(color)).turned(y=40 * y) for radius, y, color in tiers)
    return boughs + lathe([(0.35, -0.6), (0.25, 1.3)], 5, linear("6b4a30"))


def course(line: np.ndarray, rights: np.ndarray) -> str:
    lines = [
        'kind = "scene"',
        "",
        "# The gates lie along the road, in order. The first is the finishing line.",
        "[entities]",
    ]
    lines.append(f'gates = {{ prefab = "gate.toml", repeat = {GATES}, Gate.number = "i" }}')
    for number, step in enumerate(range(0, STEPS, STEPS // GATES)):
        place, yaw = line[step].round(2).tolist(), np.degrees(np.arctan2(-rights[step, 2], rights[step, 0]))
        lines.append(f'"gates[{number}]".Transform = {{ position = {place}, rotation = [0, {yaw:.1f}, 0] }}')
    return "\n".join(lines) + "\n"


def main() -> None:
    art, line = GAME / "art", centre_line()
    rights = np.cross(np.roll(line, -1, axis=0) - np.roll(line, 1, axis=0), (0, 1, 0))
    rights /= np.linalg.norm(rights, axis=1, keepdims=True)
    (GAME / "course.toml").write_text(course(line, rights))
    heights, layers = land(line)
    Image.fromarray((heights / HEIGHT * 4095).round().astype(np.uint16) * 16).save(art / "heights.png")
    Image.fromarray((layers * 15).round().astype(np.uint8) * 17).save(art / "layers.png")
    colors = {"grass": "4c8c34 6aa844", "rock": "6c6a70 a09c98", "earth": "9c8258 bca274", "hay": "88a840 a8bc58"}
    for seed, (name, pair) in enumerate(colors.items()):
        layer(*pair.split(), seed).save(art / f"{name}.png")
    wheels = join(wheel().at(x, -0.2, z) for x in (-0.85, 0.85) for z in (-1.3, 1.3))
    models = {"road": road(line, rights), "arch": arch(), "gate": pennants(), "pine": pine()}
    for name, shape in (models | {"car": car(), "wheel": wheel(), "ghost": car() + wheels}).items():
        (art / f"{name}.glb").write_bytes(encode_glb(shape))
    phase = np.arange(chimes.RATE // 4) * 2 * np.pi * 32 / chimes.RATE  # whole turns, so it loops
    chimes.save(art / "engine.wav", sum(np.sin(n * phase + n * n) / n * (1 if n % 2 else 2.5) for n in range(1, 20)))
    chimes.save(art / "lap.wav", chimes.notes([660, 880], 0.15))


if __name__ == "__main__":
    main()
