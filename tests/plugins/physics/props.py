"""Things to put in a world."""

import math

import numpy as np

from cinder import CharacterController, Collider, Joint, Model, RigidBody, Transform, Vehicle, Wheel
from tests.gltf_builder import Gltf

G = 9.81
LAG = 1.01 * G / 120
"""The most by which a solver that takes whole ticks is out after a second's fall."""
CUBE = np.array([[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
_FACES = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
CUBE_TRIANGLES = CUBE[_FACES[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3)]
_WALLS = [
    CUBE_TRIANGLES * size + place
    for side in (-0.45, 0.45)
    for size, place in [((0.1, 1, 1), (side, 0, 0)), ((1, 1, 0.1), (0, 0, side))]
]
CUP = np.concatenate([CUBE_TRIANGLES * (1, 0.1, 1) - (0, 0.45, 0), *_WALLS])


def fallen(ticks):
    return G * (ticks / 60) ** 2 / 2


def block(app, position, scale=1, rotation=(0, 0, 0), parent=None, **collider):
    placed = Transform(position=position, scale=scale, rotation=rotation)
    return app.world.spawn(placed, Collider(**collider), parent=parent)


def floor(app, **collider):
    return block(app, (0, -0.5, 0), (40, 1, 40), **collider)


def ramp(app, degrees, **collider):
    """Its top goes through the origin and rises towards +X."""
    turn = math.radians(degrees)
    return block(app, (math.sin(turn) / 2, -math.cos(turn) / 2, 0), (40, 1, 40), (0, 0, degrees), **collider)


def body(app, position, shape="box", scale=1, parent=None, rotation=(0, 0, 0), collider=None, **rigid):
    placed = Transform(position=position, scale=scale, rotation=rotation)
    return app.world.spawn(placed, Collider(shape=shape, **collider or {}), RigidBody(**rigid), parent=parent)


def character(app, position=(0, 0, 0), parent=None, **fields):
    return app.world.spawn(Transform(position=position), CharacterController(**fields), parent=parent)


def at(entity):
    return np.array(entity[Transform].position, float)


def trace(app, ticks, read):
    """What `read` gives after each tick."""
    return np.array([app.run_frame() or read() for _ in range(ticks)])


def terrain(heights, width):
    """Triangles over a square grid of heights, whose rows run along Z."""
    x, z = np.meshgrid(*(np.linspace(-width / 2, width / 2, count) for count in heights.shape[::-1]))
    points = np.stack([x, heights, z], axis=-1)
    a, b, c, d = points[:-1, :-1], points[:-1, 1:], points[1:, :-1], points[1:, 1:]
    return np.stack([a, c, b, b, c, d], axis=2).reshape(-1, 3, 3)


def model_file(path, triangles, **node):
    gltf = Gltf()
    gltf.add("nodes", mesh=gltf.mesh({"POSITION": np.reshape(triangles, (-1, 3))}, None), **node)
    return gltf.write(path)


def modelled(app, path, *more, shape="mesh", **transform):
    return app.world.spawn(Transform(**transform), Model(source=path), Collider(shape=shape), *more)


def joined(app, entity, **joint):
    app.world.add(entity, Joint(**joint))
    return entity


def car(app, position=(0, 0.75, 0), rotation=(0, 0, 0), mass=1200, wheel=None, **vehicle):
    """Its wheels are 2.8 m apart along it and 1.6 m across, and all are driven."""
    placed, shell = Transform(position=position, rotation=rotation), Collider(size=(1.8, 0.6, 4))
    whole = app.world.spawn(placed, shell, RigidBody(mass=mass), Vehicle(**vehicle))
    for x, z in [(-0.8, -1.4), (0.8, -1.4), (-0.8, 1.4), (0.8, 1.4)]:
        app.world.spawn(Transform(position=(x, -0.4, z)), Wheel(steers=z < 0, driven=True, **wheel or {}), parent=whole)
    return whole


def mesh_file(write, name, triangles):
    corners = [" ".join(map(str, point)) for point in triangles.reshape(-1, 3)]
    if name.lower().endswith(".obj"):
        write(name.replace(".obj", ".mtl"), "newmtl paint\nKd 1 0 0\n")
        faces = [f"f {at + 1} {at + 2} {at + 3}" for at in range(0, len(corners), 3)]
        write(
            name,
            "\r\n".join(["mtllib cube.mtl", *(f"v {each}" for each in corners), "usemtl paint", *faces]).encode(
                "utf-8-sig"
            ),
        )
    elif "text" in name:
        loops = ["".join(f"vertex {each}\n" for each in corners[at : at + 3]) for at in range(0, len(corners), 3)]
        write(
            name,
            "solid a\n"
            + "".join(f"facet normal 0 0 0\nouter loop\n{each}endloop\nendfacet\n" for each in loops)
            + "endsolid a\n",
        )
    else:
        rows = b"".join(bytes(12) + each.astype("<f4").tobytes() + bytes(2) for each in triangles)
        write(name, bytes(80) + len(triangles).to_bytes(4, "little") + rows)
