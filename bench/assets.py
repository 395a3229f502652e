"""Cooking, loading, streaming and unloading, on the third-party corpus.

    ./run python bench/assets.py [CORPUS]

The corpus is ../shared/corpus unless named. The cache is a temporary folder. Main-thread time is the wall time of a
frame less its wait for the GPU, so it includes any wait for the GIL.
"""

import gc
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

import cinder
from cinder.assets.recipes import MODEL, Job, cook
from cinder.assets.server import AssetServer
from cinder.core.clock import TickRate
from cinder.core.log import Level
from cinder.gfx.subsystem import Gpu
from cinder.manifest.paths import Folders

ROOT = Path(__file__).parents[1]
KNIGHT, SWORD = "game/kaykit-knight/Knight.glb", "game/kaykit-sword"
LEAST_SPEEDUP, MOST_SLOWDOWN, MOST_GROWTH_MB = 10, 2, 8
Result = tuple[str, bool]


def cooking(corpus: Path, folder: Path) -> Iterator[Result]:
    def run() -> tuple[list[str], float]:
        started = time.perf_counter()
        done = subprocess.run([sys.executable, "-m", "cinder", "cook"], cwd=folder, stdout=subprocess.PIPE, check=True)
        return done.stdout.decode().splitlines(), time.perf_counter() - started

    shutil.copytree(corpus / "game", folder / "game", copy_function=shutil.copyfile)
    (first, cold), (second, warm) = run(), run()
    yield f"first cook: {first[-1]} in {cold:.1f} s; second: {second[-1]} in {warm:.1f} s", len(second) == 1
    Image.new("RGB", (64, 64), "red").save(folder / SWORD / "knight_texture.png")
    *cooked, summary = run()[0]
    yield f"after one texture changed: {summary}", len(cooked) == 1 and "knight_texture.png" in cooked[0]


def best_ms(work: Callable[[], object]) -> float:
    samples = []
    for _ in range(6):
        started = time.perf_counter()
        work()
        samples.append(time.perf_counter() - started)
    return 1000 * min(samples)


def loading(corpus: Path, folder: Path) -> Iterator[Result]:
    source = best_ms(lambda: cook(Job(MODEL, corpus / KNIGHT)))
    cooked = best_ms(lambda: AssetServer(Folders(folder)).model(corpus / KNIGHT))
    text = f"the Knight: {source:.0f} ms from its source, {cooked:.1f} ms cooked"
    yield f"{text}: {source / cooked:.0f} times faster (at least {LEAST_SPEEDUP})", source >= LEAST_SPEEDUP * cooked


def start(streaming: bool) -> cinder.App:
    overrides = {"subsystems.assets.streaming": streaming}
    scene = ROOT / "content/level1.toml"
    app = cinder.App(scene, headless=True, width=160, height=90, pipeline="cinder:fast", overrides=overrides)
    app.log.console = Level.ERROR
    app.run(30)
    return app


def frame_times(app: cinder.App, going: Callable[[int], object]) -> np.ndarray:
    """Main-thread milliseconds of frames at up to 60 Hz."""
    device, waited, samples = app.get(Gpu).device, [0.0], []
    wait = device.wait

    def timed_wait() -> None:
        started = time.perf_counter()
        wait()
        waited[0] = time.perf_counter() - started

    device.wait = timed_wait
    while going(len(samples)):
        started = time.perf_counter()
        app.run_frame()
        samples.append((elapsed := time.perf_counter() - started) - waited[0])
        time.sleep(max(TickRate().seconds - elapsed, 0))
    device.wait = wait
    return 1000 * np.array(samples)


def streaming(corpus: Path, folder: Path) -> Iterator[Result]:
    models = sorted(path for path in corpus.rglob("*") if path.suffix in (".glb", ".gltf"))
    for state in ("an empty", "a full"):
        with start(streaming=True) as app:
            assets = app.get(cinder.Assets)
            before = frame_times(app, lambda frame: frame < 300)
            handles = [assets.load(path) for path in models]
            during = frame_times(app, lambda _, assets=assets: assets.pending)
            assert all(handle.ready for handle in handles)
        quiet, busy = np.percentile(before, 99), np.percentile(during, 99)
        text = f"streaming {len(models)} models with {state} cache, over {len(during)} frames: p99 {busy:.1f} ms"
        yield (
            f"{text} against {quiet:.1f}: {busy / quiet:.2f} times (at most {MOST_SLOWDOWN})",
            busy <= MOST_SLOWDOWN * quiet,
        )


def unloading(corpus: Path, folder: Path) -> Iterator[Result]:
    with start(streaming=False) as app:
        device, assets, readings = app.get(Gpu).device, app.get(cinder.Assets), []
        for cycles in (10, 100):
            for _ in range(cycles):
                knight = app.world.spawn(cinder.Transform(), cinder.Model(source=corpus / KNIGHT))
                app.run_frame()
                app.world.despawn(knight)
                app.run_frame()
                assets.unload_unused()
                app.run_frame()
            gc.collect()
            readings.append((len(device.buffers), len(device.textures), psutil.Process().memory_info().rss / 2**20))
    buffers, textures, megabytes = np.subtract(*readings[::-1])
    text = f"100 loads and unloads of the Knight: {buffers:+.0f} buffers, {textures:+.0f} textures, {megabytes:+.1f} MB"
    yield f"{text} (at most {MOST_GROWTH_MB})", buffers == textures == 0 and megabytes <= MOST_GROWTH_MB


def main() -> int:
    corpus, met = Path(sys.argv[1] if len(sys.argv) > 1 else ROOT.parent / "shared/corpus").resolve(), True
    for measure in (cooking, loading, streaming, unloading):
        with tempfile.TemporaryDirectory() as folder:
            os.environ["CINDER_CACHE_DIR"] = str(Path(folder, ".cache"))
            for text, good in measure(corpus, Path(folder)):
                print(f"{'met   ' if good else 'MISSED'} {text}", flush=True)
                met &= good
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
