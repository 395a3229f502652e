import threading

import pytest

import cinder
from cinder import Transform
from cinder.app.opening import open_project
from cinder.core.errors import GameError, SubsystemError
from cinder.gfx.subsystem import Gpu
from tests.plugins.audio.signals import sine, wav
from tests.support import changed_share, run

LOGIC = """
class Logged(Subsystem):
    def init(self, context):
        self.note = context.get(App).log.info
        self.note(f"+{self.id}")
    def shutdown(self):
        self.note(f"-{self.id}")
class Rain(Logged):
    dependencies = ["weather"]
def ask(ctx):
    if ctx.settings["ask"]:
        ctx.settings["ask"] = False
        ctx.get(App).restart("weather")
"""
PROJECT = """
settings.ask = false
subsystems = { weather.run = "logic:Logged", other.run = "logic:Logged", rain.run = "logic:Rain" }
"""
SCENE = """
camera = { Transform.position = [0, 0, 3], Camera = {} }
box = { Transform = {}, Mesh = {}, Material.unlit = true }
ball = { Transform.position = [0, -9, 0], RigidBody = {}, Collider.shape = "sphere" }
hum.AudioSource = { sound = "tone.wav", loop = true }
"""


def notes(app):
    return " ".join(record.message for record in app.log.records if record.message[0] in "+-")


def test_dependants_stop_first_and_start_last_and_the_rest_run_on(game):
    app = game(logic=LOGIC, project=PROJECT)
    order = list(app.simulation.subsystems.running)
    app.restart("weather")
    assert (
        notes(app).endswith("+rain -rain -weather +weather +rain") and list(app.simulation.subsystems.running) == order
    )


def test_restart_that_a_system_asks_for_waits_for_the_frames_end(game):
    app = game(logic=LOGIC, project=PROJECT, systems='ask.run = "logic:ask"', overrides={"settings.ask": True})
    assert "-" not in notes(run(app)) and "-weather +weather" in notes(run(app))


def test_restart_that_fails_is_shown_and_tried_again_when_the_code_is_mended(game, edit, shown):
    app = game(logic=LOGIC, project=PROJECT, systems='ask.run = "logic:ask"')
    edit(app, "logic.py", '"+{self.id}"', '"+{self.name}"').settings["ask"] = True
    assert "starting subsystem `weather` raised AttributeError" in shown(run(app, 2))
    assert not {"weather", "rain"} & app.simulation.subsystems.running.keys()
    assert "rain" in edit(app, "logic.py", "self.name", "self.id")._subsystems.running and not shown(app)


def test_unknown_and_unrestartable_subsystems_are_refused_by_name(game):
    app = game(logic=LOGIC.replace('["weather"]', '["weather"]; restartable = False'), project=PROJECT)
    with pytest.raises(SubsystemError, match="did you mean `physics`"):
        app.restart("fysics")
    with pytest.raises(SubsystemError, match="`weather` cannot be restarted, since `rain` depends on it"):
        app.restart("weather")


def test_game_goes_on_the_same_after_restarting_each_builtin(game, write):
    write("tone.wav", wav(sine(1000)))
    app = run(game(SCENE, render=True, width=16, height=16))
    picture, threads, ball = app.read_frame(), threading.active_count(), app.world.entity("ball")
    for name in list(app.simulation.subsystems.running):
        gpu = app.get(Gpu).device
        app.restart(name)
        assert changed_share(run(app).read_frame(), picture) == 0, name
        assert name != "gpu" or not gpu.close()
    fallen = 9.81 * app.ticks * (app.ticks + 1 / 4) / 2 / 60**2  # in four steps a tick
    assert ball[Transform].position[1] == pytest.approx(-9 - fallen, abs=0.01) and threading.active_count() == threads
    assert max(map(len, app.world._removal_logs.values())) <= 3


def test_error_for_a_subsystem_that_is_off_names_the_system_that_asked(game):
    app = game("", "def cast(ctx):\n    ctx.physics", 'cast.run = "logic:cast"', "subsystems.physics.enabled = false")
    with pytest.raises(SubsystemError, match="Physics is not running, and system `cast` asked for it"):
        app.run_frame()


def builtin_subsystems():
    project = open_project(None)[0].project
    project.plugins.load_all()
    return project.subsystems, list(project.plugins.builtin)


SUBSYSTEMS, PLUGINS = builtin_subsystems()
BUILTIN = list(SUBSYSTEMS.values())


@pytest.mark.parametrize("failing", [kind for kind in BUILTIN if kind.id != "window"], ids=lambda kind: kind.id)
def test_failure_to_start_stops_the_rest_in_reverse_and_leaves_nothing(failing, monkeypatch):
    started, stopped = [], []

    def spy(kind, method, seen):
        real = getattr(kind, method)

        def spying(self, *arguments):
            if kind is failing:
                raise OSError("on purpose")
            real(self, *arguments)
            seen.append(self)

        monkeypatch.setattr(kind, method, spying)

    for kind in BUILTIN:
        spy(kind, "init", started)
        spy(kind, "shutdown", stopped)
    threads = set(threading.enumerate())
    with pytest.raises(GameError, match=f"starting subsystem `{failing.id}` raised OSError: on purpose"):
        overrides = {"subsystems.jobs.workers": 2, "plugins": PLUGINS}
        cinder.App(headless=True, pipeline="cinder:fast", overrides=overrides, debug_ui=True)
    assert stopped == started[::-1] and set(threading.enumerate()) <= threads
    assert all(each.leaked == [] for each in stopped if isinstance(each, Gpu))
