"""The list of built-in plug-ins: each is imported only when used, and can be taken off. Each case is a new process."""

import json
import shutil
import subprocess
import sys
from importlib import import_module

import pytest

from cinder.ecs.component import Record
from cinder.plugins import BUILTIN
from cinder.plugins.physics.libraries import LIBRARIES
from tests.support import ROOT

NAMES = [entry.module.rpartition(".")[2] for entry in BUILTIN]
ENTITIES = {
    "animation": 'hero = { Transform = {}, Model.source = "hero.glb", Animator.clip = "run" }',
    "physics": "ball = { Transform = {}, Mesh = {}, RigidBody = {} }",
    "audio": 'bell = { Transform = {}, AudioSource.sound = "bell.wav" }',
    "particles": 'fire = { Transform = {}, ParticleEmitter.effect = "fire.toml" }',
}
RUN = """
import json, sys
import cinder.plugins
from cinder.cli.main import main

off, commands = json.loads(sys.argv[1])
cinder.plugins.BUILTIN = tuple(each for each in cinder.plugins.BUILTIN if each.module != f"cinder.plugins.{off}")
if off:
    sys.modules[f"cinder.plugins.{off}"] = None  # so that importing it fails
statuses = [main(command.split()) for command in commands]
imported = {name.split(".")[2] for name, module in sys.modules.items() if name.startswith("cinder.plugins.") and module}
print(json.dumps([statuses, sorted(imported)]))
"""
PLAY = "play main.toml --headless --frames 3 --width 64 --height 64"


@pytest.fixture
def game(write):
    """Writes a game that uses these plug-ins."""

    def game(used):
        shutil.copy(ROOT / "content" / "assets" / "models" / "hero.glb", ".")
        shutil.copy(min((ROOT / "content" / "assets" / "sounds").glob("*.wav")), "bell.wav")
        if "particles" in used:
            write("fire.toml", 'kind = "particles"\nemitters.flame.rate = 50')
        if "ui" in used:
            write("hud.toml", 'kind = "ui"\n[elements.score]\ntype = "text"\ntext = "Hello"')
        write("cinder.toml", 'kind = "project"\npipeline = "cinder:fast"\n' + 'ui = "hud.toml"' * ("ui" in used))
        entities = ["camera = { Transform.position = [0, 0, 5], Camera = {} }", *filter(None, map(ENTITIES.get, used))]
        write("main.toml", 'kind = "scene"\n[entities]\n' + "\n".join(entities))

    return game


def run(*commands, off=None):
    """Each command's status, the plug-ins that were imported, and what was printed."""
    done = subprocess.run([sys.executable, "-c", RUN, json.dumps([off, commands])], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return *json.loads(done.stdout.splitlines()[-1]), done.stdout + done.stderr


def test_every_folder_is_on_the_list():
    assert sorted(NAMES) == sorted(path.parent.name for path in ROOT.glob("cinder/plugins/*/__init__.py"))


@pytest.mark.parametrize("entry", BUILTIN, ids=NAMES)
def test_the_list_has_the_names_that_a_plugin_declares(entry):
    plugin = import_module(entry.module).plugin
    assert {*entry.subsystems} == {kind.id for kind in plugin.subsystems}
    assert {*entry.classes} == {kind.__name__ for kind in plugin.components if issubclass(kind, Record)}
    assert {*entry.kinds} == {kind.name for kind in plugin.kinds}


def test_the_list_has_the_libraries_of_physics():
    assert BUILTIN[NAMES.index("physics")].backends == LIBRARIES


@pytest.mark.parametrize("used", [[], ["physics"], ["animation", "ui"], ["audio", "particles"]], ids="+".join)
def test_only_the_plugins_that_a_game_uses_are_imported(game, used):
    game(used)
    statuses, imported, printed = run("validate --strict", f"{PLAY} --record run.replay --save saved.toml")
    assert (statuses, imported) == ([0, 0], used), printed


@pytest.mark.parametrize(
    "off", [pytest.param(name, marks=() if name in (*ENTITIES, "ui", "rays") else pytest.mark.slow) for name in NAMES]
)
def test_the_others_work_with_one_off_the_list(game, off):
    game(used := [name for name in [*ENTITIES, "ui"] if name != off])
    plays = [f"{PLAY} --record run.replay --save saved.toml", f"{PLAY} --replay run.replay"]
    others = ["play saved.toml --no-render --frames 2", "graph jobs main.toml", "explain main.toml Camera", "schema"]
    statuses, imported, printed = run("validate --strict", *plays, *others, off=off)
    assert statuses == [0] * 7 and {*used} <= {*imported}, printed


@pytest.mark.parametrize("off", ["physics", "ui"])
def test_a_game_that_needs_one_which_is_off_the_list_is_refused(game, off):
    game([off])
    statuses, _, printed = run("validate", off=off)
    assert statuses == [1] and ("main.toml:4:" if off == "physics" else "cinder.toml:3:") in printed
