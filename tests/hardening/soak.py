"""Plays the sampler in rounds of spawning, level changes, saves and reloads, and prints its memory after each.

python -m tests.hardening.soak FOLDER ROUNDS TICKS
"""

import gc
import json
import math
import sys
from pathlib import Path
from unittest import mock

import psutil

import cinder
from cinder.assets import subsystem
from cinder.core.clock import TickRate
from tests.hardening.sampler import copy_to

TICKS_A_FRAME, FRAMES_A_SHOT = TickRate().most_in_frame, 5
EDITS = [  # each is made in one round and undone in the next
    ("scene.toml", "fov = 50", "fov = 55.5"),
    ("prefab.toml", "mass = 2", "mass = 2.5"),
    ("sampler.py", "current += 1", "current += 1.5"),
    ("pipeline.toml", "* 0.5", "* 0.75"),
    ("material.toml", "0.05", "0.125"),
    ("particles.toml", "rate = 30", "rate = 30.5"),
    ("ui.toml", "Score:", "Points:"),
]


def play(app, clock, ticks):
    world, shots = app.world, []
    for _ in range(max(math.ceil(ticks / TICKS_A_FRAME / FRAMES_A_SHOT), 1)):
        place = cinder.Transform(position=(app.frames % 7, 2, 0))
        shot = world.spawn(place, prefab="prefab.toml", name=f"shot {app.frames}")
        world.spawn(cinder.Model(source="assets/puppet.gltf"), cinder.Animator(clip="walk"), parent=shot)
        sound, effect = cinder.AudioSource(sound="assets/beep.wav"), cinder.ParticleEmitter(effect="particles.toml")
        world.spawn(sound, effect, cinder.PointLight(), parent=shot)
        shots.append(shot)
        if len(shots) > 1:
            world.despawn(shots.pop(0))
        for _ in range(FRAMES_A_SHOT):
            clock.advance(TICKS_A_FRAME * TickRate().seconds)
            app.run_frame()
        for _, (walkers,) in world.query("mut CharacterController").batches:
            walkers.move[:] = 0  # walking is most of a tick's cost


def soak(root, rounds, ticks):
    clock, overrides = cinder.ManualClock(), {"subsystems.assets.hot_reload": True}
    with (
        mock.patch.object(subsystem, "monotonic", lambda: clock.now() * 5),  # so that an edit soon counts
        cinder.App(root / "scene.toml", headless=True, clock=clock, overrides=overrides) as app,
    ):
        for number in range(rounds):
            play(app, clock, ticks // 2)
            app.saves.write("slot")
            app.saves.load("slot")
            app.scenes.switch("prefab.toml")
            play(app, clock, 0)
            app.scenes.load("scene.toml")
            for name, *texts in EDITS:
                (root / name).write_text((root / name).read_text().replace(*texts[:: -1 if number % 2 else 1]))
            play(app, clock, ticks // 2)
            assert app.world.entity("camera")[cinder.Camera].fov == (50 if number % 2 else 55.5)
            assert not [record for record in app.log.records if record.level.name == "ERROR"]
            gc.collect()
            megabytes = psutil.Process().memory_info().rss / 2**20
            print(json.dumps({"ticks": app.ticks, "mb": megabytes, "blocks": sys.getallocatedblocks()}), flush=True)


if __name__ == "__main__":
    soak(copy_to(Path(sys.argv[1], "sampler")), *map(int, sys.argv[2:]))
