"""The poses of 500 Foxes, each blending two clips, against Panda3D's `Actor.update()` for 100.

    ./run pip install -e ".[bench]"
    ./run python bench/animation.py [FOX.glb]

The model is Khronos's sample Fox. Every fox has its own phase and its own mix of Walk and Run. Cinder's time is a
whole frame without rendering: expressions, states, sampling, blending and every joint's world matrix. Neither side
skins vertices or uses a second thread. The two take turns, so that a busy machine slows both alike.
"""

import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

import numpy as np

import cinder

FOXES, PANDA_FOXES, ROUNDS, FRAMES = 500, 100, 10, 20
FOX = Path(__file__).parents[2] / "shared" / "corpus" / "gltf" / "Fox" / "Fox.glb"
GRAPH = """kind = "animation"
parameters.pace = 0
states.move = { blend = "pace", points = [{ at = 0, clip = "Walk" }, { at = 1, clip = "Run" }] }
"""
SCENE = """kind = "scene"
[entities.fox]
repeat = {count}
Transform.position = "vec3(i, 0, 0)"
Model.source = {model}
Animator = {{ graph = "fox.toml", time = "random()" }}
"""

Side = tuple[Callable[[], object], Callable[[], object]]
"""What runs a frame, and what gives the place of one fox's foot."""


def cinder_foxes(model: Path, folder: Path) -> Side:
    (folder / "fox.toml").write_text(GRAPH)
    (folder / "scene.toml").write_text(SCENE.format(count=FOXES, model=json.dumps(str(model))))
    app = cinder.App(folder / "scene.toml", headless=True, render=False, overrides={"subsystems.jobs.workers": 0})
    app.get(cinder.Animation).set(app.world.query("with Animator").entities, pace=np.linspace(0.1, 0.9, FOXES))
    foot = app.world.entity(f"fox[{FOXES - 1}]/b_LeftFoot02_018")
    return app.run_frame, lambda: tuple(foot[cinder.WorldTransform].position)


def panda_foxes(model: Path) -> Side:
    import gltf
    from direct.actor.Actor import Actor
    from panda3d.core import ClockObject, NodePath

    clock, fox = ClockObject.getGlobalClock(), NodePath(gltf.load_model(str(model)))
    clock.setMode(ClockObject.MSlave)
    actors, ticks = [Actor(fox) for _ in range(PANDA_FOXES)], count(1)
    for number, (actor, pace) in enumerate(zip(actors, np.linspace(0.1, 0.9, PANDA_FOXES), strict=True)):
        actor.setBlend(animBlend=True, frameBlend=True)
        for clip, weight in {"Walk": 1 - pace, "Run": pace}.items():
            actor.setControlEffect(clip, weight)
            actor.pose(clip, number % 17)
            actor.loop(clip, restart=False)
    foot = actors[-1].exposeJoint(None, "modelRoot", "b_LeftFoot02_018")

    def frame() -> None:
        clock.setFrameTime(next(ticks) / 60)
        for actor in actors:
            actor.update()

    return frame, lambda: tuple(foot.getPos())


def cpu_ms(side: Side) -> list[float]:
    samples, places = [], set()
    for _ in range(FRAMES):
        start = time.thread_time()
        side[0]()
        samples.append(1000 * (time.thread_time() - start))
        places.add(side[1]())
    assert len(places) > FRAMES / 2, "the foxes are not moving"
    return samples


def main() -> int:
    model = Path(sys.argv[1]).resolve() if sys.argv[1:] else FOX
    with tempfile.TemporaryDirectory() as folder:
        sides = cinder_foxes(model, Path(folder)), panda_foxes(model)
        rounds = np.array([[cpu_ms(side) for side in sides] for _ in range(ROUNDS)])
    ours, theirs = (statistics.median(rounds[:, side].ravel()) for side in (0, 1))
    print(f"{'':10}{'foxes':>8}{'cpu_ms':>10}{'us a fox':>10}")
    for name, foxes, spent in [("Cinder", FOXES, ours), ("Panda3D", PANDA_FOXES, theirs)]:
        print(f"{name:10}{foxes:8}{spent:10.2f}{1000 * spent / foxes:10.1f}")
    print(f"{ours / theirs:.2f} of Panda3D's CPU time for five times the foxes: {'met' if ours < theirs else 'MISSED'}")
    return int(ours >= theirs)


if __name__ == "__main__":
    sys.exit(main())
