"""A seeded random walk over stairs, ramps, corners and meshes, checked by geometry that owes nothing to the engine.

./run python -m tests.plugins.physics.wander [TICKS [SEED]]
"""

import math
import sys
import tempfile
from pathlib import Path

import numpy as np
import PIL.Image

from cinder import App, CharacterController, Collider, Transform
from cinder.core import math3d
from tests.plugins.physics.props import CUBE_TRIANGLES, at, character, model_file, terrain

HALF = 7  # metres from the middle of the yard to its walls
RADIUS, HEIGHT = 0.3, 1.8
DEEPEST = 0.01
_SPINE = np.outer(np.linspace(RADIUS, HEIGHT - RADIUS, 13), (0, 1, 0))


def boxes(random):
    """Each as a position, a scale and a rotation."""
    yield (0, -0.5, 0), (16, 1, 16), (0, 0, 0)
    for x, z in [(1, 0), (-1, 0), (0, 1), (0, -1)]:
        yield (x * HALF, 15, z * HALF), (0.05 if x else 16, 32, 0.05 if z else 16), (0, 0, 0)
    for step in range(7):
        yield (2 + 0.28 * step, 0.09 + 0.09 * step, 2), (0.28, 0.18 + 0.18 * step, 2), (0, 0, 0)
    for number, degrees in enumerate((20, 44, 47, 70)):
        yield (-5, 0, 1 + 1.5 * number), (5, 0.1, 1.5), (0, 0, -degrees)
    for side in (-1, 1):
        yield (0, 1, 5 + 0.5 * side), (4, 3, 0.02), (0, 15 * side, 0)
    yield (4.5, 2, 5), (4, 0.2, 3), (0, 0, -12)  # a ceiling that closes in
    for _ in range(14):
        x, z = random.uniform(-6, 6, 2)
        yield (x, random.uniform(0, 0.3), z), random.uniform(0.05, 1.3, 3), random.uniform(-1, 1, 3) * (25, 180, 25)


class Yard:
    """Every other box is a mesh. Two quarters are rough ground: one a mesh, and one a heightfield."""

    def __init__(self, app, folder, random):
        cube = model_file(folder / "cube.gltf", CUBE_TRIANGLES)
        placed = [Transform(position=position, scale=scale, rotation=turn) for position, scale, turn in boxes(random)]
        for number, transform in enumerate(placed):
            app.world.spawn(transform, Collider(shape="mesh", source=cube) if number % 2 else Collider())
        matrices = np.array([math3d.compose(each.position, each.rotation, 1 + 0 * each.scale) for each in placed])
        self._inverses, self._halves = np.linalg.inv(matrices), np.array([each.scale for each in placed]) / 2
        levels = np.pad(random.integers(0, 256, (9, 9)), 1).astype(np.uint8)
        PIL.Image.fromarray(levels).save(folder / "hills.png")
        hills = terrain(levels / 255 * 0.7, 6)
        app.world.spawn(
            Transform(position=(3.5, 0, -3.5)), Collider(shape="mesh", source=model_file(folder / "hills.gltf", hills))
        )
        field = Collider(shape="heightfield", source=folder / "hills.png")
        app.world.spawn(Transform(position=(-3.5, 0, -3.5), scale=(6, 0.7, 6)), field)
        crossed = terrain(levels[:, ::-1] / 255 * 0.7, 6)[:, ::-1] * (-1, 1, 1)  # its squares split the other way
        self._triangles = np.concatenate([np.add(hills, (3.5, 0, -3.5)), np.add(crossed, (-3.5, 0, -3.5))])

    def depth(self, feet):
        """How far the capsule is inside or under anything."""
        spine = feet + _SPINE
        beyond = np.abs(spine @ self._inverses[:, :3, :3].swapaxes(1, 2) + self._inverses[:, None, :3, 3])
        nearest = np.linalg.norm(np.maximum(beyond - self._halves[:, None], 0), axis=2).min()
        corners = self._triangles[np.abs(self._triangles[:, 0, ::2] - feet[::2]).max(axis=1) < 1.5]
        edges, towards = np.roll(corners, -1, axis=1) - corners, spine[0] - corners
        normals, sides = math3d.normalized(np.cross(edges[:, 0], edges[:, 1])), np.cross(edges, towards)
        heights = (towards[:, 0] * normals).sum(axis=1)
        facing = ((sides * normals[:, None]).sum(axis=2) >= 0).all(axis=1)
        under = (sides[..., 1] >= 0).all(axis=1) & (heights < 0)
        shares = ((towards * edges).sum(axis=2) / (edges**2).sum(axis=2)).clip(0, 1)
        beside = np.linalg.norm(towards - edges * shares[..., None], axis=2)
        nearest = min([nearest, *beside.ravel(), *np.abs(heights[facing]), *heights[under]])
        return max(RADIUS - nearest, -feet[1], np.abs(feet[::2]).max() + RADIUS - HALF)


def wander(app, folder, ticks, seed):
    """Returns its position after each tick, whether it was grounded, and how deep it was in anything."""
    random = np.random.default_rng(seed)
    yard, walker = Yard(app, folder, random), character(app, (0, 3, 0))
    controller, rows, change = walker[CharacterController], [], 0
    for tick in range(ticks):
        if tick == change:
            heading, speed = random.uniform(0, math.tau), random.choice([0, 0.5, 3, 3, 6, 6, 12, 40])
            controller.move = (speed * math.cos(heading), 0, speed * math.sin(heading))
            controller.jump = random.choice([0] * 10 + [4, 7])
            change += random.integers(3, 50)
        app.run_frame()
        feet = at(walker)
        rows.append([*feet, controller.grounded, yard.depth(feet)])
    table = np.array(rows)
    return table[:, :3], table[:, 3] > 0, table[:, 4]


def main(ticks=100_000, seed=0):
    with App(render=False) as app, tempfile.TemporaryDirectory() as folder:
        positions, grounded, depths = wander(app, Path(folder), ticks, seed)
    walked = np.linalg.norm(np.diff(positions, axis=0), axis=1).sum()
    airborne = np.diff(np.flatnonzero(np.append(grounded, True)), prepend=0).max()
    print(f"{walked:.0f} m in {ticks} ticks, {grounded.mean():.0%} of them grounded; the longest flight was {airborne}")
    print(f"deepest: {1000 * depths.max():.2f} mm on tick {depths.argmax()}, at {positions[depths.argmax()].round(3)}")
    return int(depths.max() > DEEPEST)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
