import subprocess
import sys
import threading
import tomllib

import numpy as np
import pytest

import cinder
from cinder import App, Game, GameError, Mesh, Physics, SubsystemError, Transform
from cinder.gfx.subsystem import Gpu
from tests.support import ROOT, TERRACE, faults, lines_of, run

LEVEL = TERRACE / "level1.toml"


def test_public_names_are_pinned():
    assert cinder.__all__ == (ROOT / "tests" / "app" / "public_names.txt").read_text().split()
    assert all(getattr(cinder, name) for name in cinder.__all__)


def test_every_package_is_shipped():
    found = {".".join(path.parent.relative_to(ROOT).parts) for path in (ROOT / "cinder").rglob("__init__.py")}
    assert found <= set(tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"])


def test_shutdown_leaves_no_gpu_resource_and_no_thread():
    before = set(threading.enumerate())
    with App(LEVEL, headless=True, width=64, height=36, overrides={"subsystems.jobs.workers": 2}) as app:
        gpu = run(app, 2).get(Gpu)
        app.read_frame("motion")
        assert len(gpu.device.textures) > 10 and len(set(threading.enumerate()) - before) >= 2
    assert (gpu.leaked, len(gpu.device.textures), len(gpu.device.buffers)) == ([], 0, 0)
    assert set(threading.enumerate()) <= before
    with pytest.raises(SubsystemError, match="closed"):
        app.run_frame()


def test_forgotten_gpu_resource_is_reported():
    with App(headless=True) as app:
        (gpu := app.get(Gpu)).device.buffer("forgotten", 16, "UNIFORM")
    assert gpu.leaked == ["forgotten"]


def test_game_methods_run_in_the_canonical_order(start):
    calls = []

    class Recorder(Game):
        def start(self, app):
            calls.append("start")

        def fixed_update(self, app, dt):
            calls.append(round(1 / dt))

        def update(self, app, dt):
            calls.append("update")
            if app.ticks == 2:
                app.quit()

        def stop(self, app):
            calls.append(("stop", app.get(Physics).id))

    with start(render=False, game=Recorder()) as app:
        app.run()
    assert calls == ["start", 60, "update", 60, "update", ("stop", "physics")]


def test_failing_start_stops_every_thread():
    class Broken(Game):
        def start(self, app):
            raise KeyError("lives")

    before = set(threading.enumerate())
    with pytest.raises(GameError, match=r"`Broken\.start` raised KeyError"):
        App(headless=True, game=Broken(), overrides={"subsystems.jobs.workers": 2})
    assert set(threading.enumerate()) <= before


WEATHER = """
import cinder

class Weather(cinder.Subsystem):
    dependencies = ["physics"]

    def init(self, context):
        self.physics, self.wind = context.get(cinder.Physics), context.config["wind"]

    def on_frame(self, dt):
        self.physics.gravity = (self.wind * %d, 0, 0)
"""


def test_own_subsystem_gets_its_table_and_two_projects_modules_do_not_collide(write, start):
    apps = []
    for number in (1, 2):
        write(f"{number}/logic.py", WEATHER % number)
        project = write(
            f"{number}/cinder.toml", 'kind = "project"\nsubsystems.weather = { run = "logic:Weather", wind = 3 }'
        )
        apps.append(start(render=False, project=project))
    assert [run(app).get(Physics).gravity[0] for app in apps] == [3, 6]
    assert list(apps[0]._subsystems.running)[-2:] == ["weather", "gameplay"]


def test_subset_starts_alone(start):
    app = run(start(LEVEL, subsystems=["input"]), 3)
    assert list(app.simulation.subsystems.running) == ["input"]
    with pytest.raises(SubsystemError, match="Physics is not running"):
        app.get(Physics)


def test_libraries_are_imported_only_when_needed():
    code = "import sys, cinder; cinder.App(render=False).run(2)"
    code += "; print({'wgpu', 'sdl2', 'pybullet', 'rapier3d'} & {*sys.modules})"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_init_tasks_are_profiled(start):
    names = [zone.name for zone in start(render=False, profile=True)._subsystems.profiler.zones]
    assert names.index("Engine::Init::ReadProject") < names.index("Engine::Init::StartSubsystems")


def test_python_work_in_a_frame_does_not_grow_with_entities(start):
    def lines_run(count):
        app = start(overrides={"subsystems.assets.hot_reload": False})
        app.world.spawn_many(count, Transform(scale=0.01), Mesh(), cinder.Material())

        def frame():
            app.world.despawn(app.world.spawn_many(count, Transform(), Mesh()))
            for transform, material in app.world.query("mut Transform, mut Material"):
                transform.position += np.float32(0.001)
                material.base_color[:, 0] *= 0.9
            app.run_frame()

        frame(), frame()
        return lines_of(frame)

    assert lines_run(50_000) <= lines_run(5_000) * 1.02  # both are past where arrays are filled and sent in bulk


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('code = ["missing"]', "cinder.toml:2 E304"),
        ('code = ["broken"]', "broken.py:2 E304"),
        ('game = "logic:Weather"', "cinder.toml:2 E304"),
        ('python_path = ["src"]', "cinder.toml:2 E201"),
        ('pipeline = "cinder:forwards"', "cinder.toml:2 E201"),
        ("subsystems.phisics.gravity = [0, 0, 0]", "cinder.toml:2 E102"),
        ('subsystems.a.run = "logic:Needy"', "cinder.toml:2 E202"),
        ('subsystems.a.run = "logic:Selfish"', "cinder.toml:2 E203"),
        ('settings.render.tonemap = "filmic"', "cinder.toml:2 E105"),
        ("settings.render.mssa = true", "cinder.toml:2 E101"),
    ],
)
def test_faulty_project_has_its_code_and_line(write, line, expected):
    more = "class Needy(Weather): dependencies = ['sound']\nclass Selfish(Weather): dependencies = ['a']"
    write("logic.py", WEATHER % 1 + more), write("broken.py", "x = 1\ny = x / 0")
    write("cinder.toml", f'kind = "project"\n{line}')
    assert faults() == [expected]
