"""10,000 separately moving cubes in 8 colours: Cinder against pygfx with one object for each cube.

    ./run pip install -e ".[bench]"
    ./run python bench/cubes.py

Both draw 640x360 with a ground slab and one 1024x1024 sun shadow map, and read the pixels back every frame. Each runs
in a process of its own. CPU time is that of the engine's threads, without the graphics driver's.
"""

import math
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

COUNT, SIDE, SIZE = 10_000, 100, (640, 360)
MOST_DRAWS, LEAST_RATIO = 10, 50


def timed(frame: Callable[[], object], frames: int) -> dict[str, float]:
    """Medians, after two frames of warming up."""
    samples = []
    for _ in range(frames + 2):
        wall, cpu = time.perf_counter(), time.thread_time()
        frame()
        samples.append((time.perf_counter() - wall, time.thread_time() - cpu))
    walls, cpus = zip(*samples[2:], strict=True)
    return {"frame_ms": 1000 * statistics.median(walls), "cpu_ms": 1000 * statistics.median(cpus)}


def run_cinder(pipeline: str) -> dict[str, float]:
    import cinder

    scene = Path(__file__).with_suffix("") / "cubes.toml"
    no_workers = {"subsystems.jobs.workers": 0}  # so that the main thread's time is all there is
    with cinder.App(
        scene, headless=True, width=SIZE[0], height=SIZE[1], pipeline=pipeline, overrides=no_workers
    ) as app:
        times = timed(lambda: (app.run_frame(), app.read_frame()), 40)
        return times | {"draws": app.stats()["draws"]["opaque"]}


def run_pygfx() -> dict[str, float]:
    import pygfx as gfx
    from rendercanvas.offscreen import RenderCanvas

    canvas = RenderCanvas(size=SIZE, pixel_ratio=1)
    renderer = gfx.WgpuRenderer(canvas, pixel_ratio=1, ppaa="none")
    camera = gfx.PerspectiveCamera(50, SIZE[0] / SIZE[1], depth_range=(0.1, 1000))
    camera.local.position = (0, 110, 150)
    camera.look_at((0, 0, 0))
    sun = gfx.DirectionalLight(intensity=3, cast_shadow=True)
    sun.local.position = (40, 100, 70)
    sun.shadow.camera.width = sun.shadow.camera.height = 240
    box = gfx.box_geometry()
    ground = gfx.Mesh(box, gfx.MeshStandardMaterial())
    ground.local.position, ground.local.scale, ground.receive_shadow = (0, -0.5, 0), (160, 1, 160), True
    colors = [[0.1 + 0.7 * (number >> bit & 1) for bit in range(3)] for number in range(8)]
    materials = [gfx.MeshStandardMaterial(color=tuple(color)) for color in colors]
    cubes = [gfx.Mesh(box, materials[index % 8]) for index in range(COUNT)]
    for index, cube in enumerate(cubes):
        cube.local.position = ((index % SIDE - 49.5) * 1.5, 0, (index // SIDE - 49.5) * 1.5)
        cube.cast_shadow = cube.receive_shadow = True
    scene = gfx.Scene().add(gfx.AmbientLight(intensity=0.2), sun, ground, *cubes)
    canvas.request_draw(lambda: renderer.render(scene, camera))
    ticks = iter(range(sys.maxsize))

    def frame() -> None:
        now = next(ticks) / 60
        for index, cube in enumerate(cubes):
            cube.local.y = 1.5 + math.sin(2 * now + index * 0.37)
        canvas.draw()

    return timed(frame, 7) | {"draws": COUNT + 1}


def main() -> int:
    runs = {name: (run_cinder, name) for name in ("cinder:fast", "cinder:forward")} | {"pygfx": (run_pygfx,)}
    results = {}
    for name, call in runs.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            results[name] = pool.submit(*call).result()
    peer, met = results["pygfx"], True
    print(f"{'':16}{'opaque draws':>14}{'cpu_ms':>10}{'frame_ms':>10}{'pygfx cpu_ms / this':>22}")
    for name, result in results.items():
        ratio = peer["cpu_ms"] / result["cpu_ms"]
        print(f"{name:16}{result['draws']:14}{result['cpu_ms']:10.2f}{result['frame_ms']:10.1f}{ratio:22.0f}")
        met &= result is peer or (result["draws"] <= MOST_DRAWS and ratio >= LEAST_RATIO)
    print(f"at most {MOST_DRAWS} draws and 1/{LEAST_RATIO} of pygfx's CPU time: {'met' if met else 'MISSED'}")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
