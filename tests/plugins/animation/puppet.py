"""A model whose clips have simple formulas."""

import numpy as np

from cinder import Transform, WorldTransform
from tests.gltf_builder import Gltf

HIPS, CHEST, HAND, LEG = range(1, 5)


def about(axis, degrees):
    half = np.radians(np.asarray(degrees, float))[..., None] / 2
    return np.concatenate([np.sin(half) * np.eye(3)["xyz".index(axis)], np.cos(half)], axis=-1)


def add_clip(gltf, name, *channels):
    """Each channel is a node, a path, times, values and perhaps an interpolation."""
    samplers = [
        {"input": gltf.accessor(times), "output": gltf.accessor(values), "interpolation": [*more, "LINEAR"][0]}
        for _, _, times, values, *more in channels
    ]
    targets = [{"sampler": n, "target": {"node": each[0], "path": each[1]}} for n, each in enumerate(channels)]
    gltf.add("animations", name=name, samplers=samplers, channels=targets)


def write_puppet(path):
    """`rig` is Z-up and in centimetres, as exporters leave it; `hips` turns that back. The rest hang from `hips`."""
    gltf = Gltf()
    gltf.add("nodes", name="rig", rotation=about("x", -90).tolist(), scale=[0.01] * 3, children=[HIPS])
    upright = {"translation": [0, 0, 100], "rotation": about("x", 90).tolist(), "scale": [100] * 3}
    gltf.add("nodes", name="hips", children=[CHEST, LEG], **upright)
    gltf.add("nodes", name="chest", children=[HAND])
    gltf.add("nodes", name="hand", translation=[0, 0, 7], mesh=gltf.mesh(targets=[{"POSITION": [[0, 0, 1]] * 4}] * 2))
    gltf.add("nodes", name="leg")
    for name, seconds in {"slide": 1, "slow": 2}.items():  # x is the phase, and y the duration
        add_clip(gltf, name, (HAND, "translation", [0, seconds], [[0, seconds, 0], [1, seconds, 0]]))
    for name, place in {"a": [1, 0, 0], "b": [0, 1, 0], "c": [0, 0, 1]}.items():
        add_clip(gltf, name, *((node, "translation", [0, 1], [place] * 2) for node in (CHEST, HAND, LEG)))
    add_clip(gltf, "twist", (CHEST, "rotation", [0, 1], about("y", [30, 120])))
    add_clip(gltf, "lean", (CHEST, "rotation", [0], about("x", [40])))
    add_clip(gltf, "smile", (HAND, "weights", [0, 1], [0, 1, 1, 0]))
    for name, seconds, metres in [("walk", 1, 1.5), ("run", 0.5, 2)]:  # along +Z, rising by 10 cm and back
        places = [[0, 0, 100], [0, -50 * metres, 110], [0, -100 * metres, 100]]
        add_clip(gltf, name, (HIPS, "translation", [0, seconds / 2, seconds], places))
    times = np.linspace(0, 1, 31)  # a quarter of the circle of 2 m about (2, 0, 0), facing along it
    angles = times * np.pi / 2
    places = np.column_stack([200 - 200 * np.cos(angles), -200 * np.sin(angles), 100 + 0 * times])
    turns = np.column_stack([np.cos(angles / 2), np.sin(angles / 2), np.sin(angles / 2), np.cos(angles / 2)]) / 2**0.5
    add_clip(gltf, "arc", (HIPS, "translation", times, places), (HIPS, "rotation", times, turns))
    return gltf.write(path)


def place(app, node="hand"):
    return np.array(app.world.entity(f"puppet/{node}")[Transform].position)


def matrix(app, name):
    return np.array(app.world.entity(name)[WorldTransform].matrix)


def trace(app, ticks, read=place):
    """What `read` gives after each of so many ticks."""
    return np.array([(app.run_frame(), read(app))[1] for _ in range(ticks)])
