import os
import subprocess
import sys

from tests.support import ROOT

FIRST_USES = """
import sys
import cinder
from numba.core import caching

with cinder.App(width=32, height=32, pipeline="cinder:fast") as app:
    late = []
    for cache in (caching.Cache, caching.NullCache):  # numba asks one or the other before it compiles
        cache.load_overload = lambda self, *_: late.append(getattr(self, "_name", "an uncached kernel"))
    app.run(2)
    hero = cinder.Model(source=sys.argv[1]), cinder.Animator(clip="run"), cinder.CharacterController()
    app.world.spawn(cinder.Transform(), cinder.AudioSource(sound=sys.argv[2]), *hero)
    crate = app.world.spawn(cinder.Transform(position=(0.5, 1, 0)), cinder.Collider(), cinder.RigidBody())
    last = app.ticks + 5  # a slow first frame may have owed several
    while app.ticks < last:
        app.run_frame()
    assert crate[cinder.Transform].position[1] != 1
print(late)
"""


def test_in_a_window_no_kernel_waits_for_the_first_body_animator_or_sound(windowed, write):
    assets = ROOT / "content" / "assets"
    game = windowed(write("first.py", FIRST_USES), assets / "models" / "hero.glb", min(assets.glob("sounds/*.wav")))
    out, err = game.communicate(timeout=240)
    assert out.strip() == "[]", err


def test_compiling_is_announced_and_loading_is_not(tmp_path):
    command, cache = [sys.executable, "-c", "import cinder.ecs.finite"], {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (subprocess.run(command, env=os.environ | cache, capture_output=True, check=True) for _ in range(2))
    assert b"compiling the kernels of cinder.ecs.finite" in first.stderr
    assert second.stderr == b""
