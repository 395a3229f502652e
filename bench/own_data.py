"""What sprites, labels, meshes from arrays and terrain cost the main thread. Name parts to run only those.

    ./run python bench/own_data.py [sprites] [labels] [mesh] [terrain]

Each pair takes turns in one process. The frames are small, so that a software GPU spends little on pixels.
"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack

import numpy as np
from rows import Row, in_turns, lines_of, report

import cinder
from cinder import Assets, Camera, Material, Mesh, Sprite, Terrain, Text, Transform
from cinder.extend import Gpu

APPS = ExitStack()


def start(pipeline: str = "cinder:fast") -> cinder.App:
    options = {"width": 320, "height": 180, "overrides": {"subsystems.assets.hot_reload": False}}
    app = APPS.enter_context(cinder.App({"kind": "scene"}, headless=True, pipeline=pipeline, **options))
    app.world.spawn(Transform(position=(0, 0, 300)), Camera(), name="camera")
    return app


def frame_of(app: cinder.App, before: Callable[[], object] = lambda: None) -> Callable[[], None]:
    """It waits for the GPU, whose threads would otherwise slow the next that is timed."""

    def frame() -> None:
        before()
        app.run_frame()
        app.get(Gpu).device.wait()

    for _ in range(3):
        frame()
    return frame


def crowd(app: cinder.App, count: int, *components: cinder.Component, depth: float = 100) -> cinder.App:
    def drift(ctx: cinder.Context, transform: Transform) -> None:
        transform.position += np.float32(0.01)

    places = np.random.default_rng(0).uniform(-1, 1, (count, 3)) * (100, 100, depth)
    app.world.spawn_many(count, Transform(position=places), *components)
    app.add_system(drift, query=f"mut Transform, with {type(components[0]).__name__}")
    return app


def sprites() -> Iterator[Row]:
    cubes = frame_of(crowd(start(), 100_000, Mesh()))
    for name, depth in (("in a plane", 0), ("in depth", 100)):
        app = start()
        sheet = app.get(Assets).add_texture("sheet", np.random.default_rng(0).random((64, 64, 4)))
        crowd(app, 100_000, Sprite(texture=sheet, columns=4, rows=4, frame=np.arange(100_000) % 16), depth=depth)
        ours, theirs = in_turns(21, frame_of(app), cubes, clock=time.thread_time)
        yield Row(f"100,000 moving sprites {name}, CPU", ours, "as many cubes", theirs, 1)
        yield Row("Their draws", app.stats()["draws"]["transparent"], "one", 1, 1, "draws")


def labels() -> Iterator[Row]:
    texts = [Text(text=[f"Unit {each}" for each in range(count)], billboard=True) for count in (2000, 20)]
    many, few = (
        lines_of(frame_of(crowd(start(), count, text)), 10) for count, text in zip((2000, 20), texts, strict=True)
    )
    yield Row("2,000 moving labels, Python", many, "20", few, 1, "lines")


def mesh() -> Iterator[Row]:
    """The cost of replacing is that of a frame with it, less that of a frame without."""
    z, x = np.indices((250, 400), np.float32).reshape(2, -1)
    firsts = np.flatnonzero((x < 399) & (z < 249))
    indices = (firsts[:, None] + (0, 400, 401, 0, 401, 1)).astype(np.uint32).reshape(-1, 3)
    positions = np.column_stack([x, np.sin(x / 9), z + 400])
    whole = {"normals": np.tile(np.float32([0, 1, 0]), (len(x), 1)), "uvs": np.column_stack([x, z])}
    for name, more in (("with normals and uvs", whole), ("whose normals are worked out", {})):
        app = start()
        assets, device = app.get(Assets), app.get(Gpu).device
        app.world.spawn(Transform(), Mesh(source=assets.add_mesh("sea", positions, indices, **more)))
        arrays = [positions, indices, *whole.values()]
        buffers = [device.raw.create_buffer(size=each.nbytes, usage="VERTEX|COPY_DST") for each in arrays]

        def upload(arrays: list = arrays, buffers: list = buffers, device=device) -> None:
            for buffer, array in zip(buffers, arrays, strict=True):
                device.queue.write_buffer(buffer, 0, array)
            device.queue.submit([])
            device.wait()

        replacing = frame_of(app, lambda assets=assets, more=more: assets.add_mesh("sea", positions, indices, **more))
        changed, still, bare = in_turns(60, replacing, frame_of(app), upload, clock=time.thread_time)
        yield Row(f"Replacing 100,000 vertices {name}, CPU", changed - still, "a bare upload", bare, 3)


def terrain() -> Iterator[Row]:
    """A camera flies low over each at 30 m/s. The mean counts the frames that choose new patches."""
    flights = []
    for side in (4097, 257):
        app, (z, x) = start(), np.ogrid[:side, :side]
        heights = 0.5 + sum(np.sin(x / wave + 1) * np.cos(z / wave / 1.3) * wave / 500 for wave in (3, 11, 40, 150))
        source = app.get(Assets).add_texture("land", heights)
        app.world.spawn(Transform(scale=(side - 1, 100, side - 1)), Terrain(source=source), Material())
        app.world.spawn(Transform(rotation=(-40, 30, 0)), cinder.DirectionalLight(shadows=True))
        eye = app.world.entity("camera")[Transform]
        eye.position, eye.rotation = (0, 90, 100), (-15, 0, 0)
        frame = frame_of(app, lambda eye=eye: setattr(eye, "position", np.subtract(eye.position, (0, 0, 0.5))))
        flights.append(lambda frame=frame: [frame() for _ in range(40)])
    large, small = in_turns(5, *flights, clock=time.thread_time)
    yield Row("A terrain of 4,097 samples a side, CPU", large / 40, "one of 257", small / 40, 2)


if __name__ == "__main__":
    status = 0
    for part in sys.argv[1:] or ("sprites", "labels", "mesh", "terrain"):
        with APPS:
            status |= report(globals()[part]())
    sys.exit(status)
