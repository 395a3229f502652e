import shutil

import pytest

import cinder
from cinder.assets import server
from cinder.assets.cache import Cache
from cinder.pack.python_files import Import
from cinder.pack.staging import stage_game
from cinder.plugins.physics import convex_parts
from tests.assets.files import png
from tests.gltf_builder import square
from tests.plugins.physics.props import CUP, mesh_file

SCENE = 'kind = "scene"\n'


def names(paths, folder):
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def test_new_project_is_packed_without_its_tooling(cli, collected, tmp_path):
    cli("new", "game")
    contents = collected("game/main.toml")
    assert names(contents.files, contents.base) == [
        *("cinder.toml", "coin.toml", "input.toml", "logic.py", "main.toml", "pipeline.toml", "schedule.toml"),
        "vignette.wgsl",
    ]


def test_code_leads_to_modules_files_and_libraries(write, collected, tmp_path):
    pack = 'pack.include = ["game/near.json", "far.txt", "steps", "notes/*.txt"]'
    write("cinder.toml", f'kind = "project"\ncode = "game.rules"\n{pack}'), write("main.toml", SCENE)
    write("game/__init__.py", ""), write("game/tool.py", "import pytest"), write("game/near.json", '["far.txt"]')
    write("game/rules.py", "def later(n):\n    from . import maps\n    from yaml_like.parts import load")
    code = """NAMES = "near.json", "project:levels/é b.toml", ".env", ".keys/a", "test.toml", "steps/%d.txt", __file__
def more(n): return f"notes/{n}.txt", f"{n}.json" """
    write("game/maps.py", code), write("levels/é b.toml", SCENE + 'entities.a.prefab = "rock.toml"')
    write("levels/rock.toml", SCENE + "entities.rock.Transform = {}"), write("levels/draft.toml", "broken = ")
    write("test.toml", 'kind = "playtest"'), write("secret.json", "{}"), write(".env", ""), write(".keys/a", "")
    write("far.txt", ""), write("steps/1.txt", ""), write("notes/a.txt", ""), write("notes/a.md", "")
    contents = collected()
    left_out = [".env", "game/tool.py", "levels/draft.toml", "notes/a.md", "secret.json", "test.toml"]
    assert names(contents.left_out, tmp_path) == left_out and len(contents.files) == 11
    assert contents.imports == {Import("yaml_like.parts", "load")}


def test_shader_includes_and_migrations_go_in(write, collected, tmp_path):
    write("cinder.toml", 'kind = "project"\nmigrations = "steps"\ncode = "logic"\nsettings.extra = "a.wgsl"')
    write("steps/1.toml", 'kind = "migration"\nversion = 1\nsteps = []'), write("main.toml", SCENE + "version = 1")
    write("a.wgsl", '#if RARE\n#include "lib/b.wgsl"\n#endif'), write("lib/b.wgsl", ""), write("logic.py", "")
    assert collected().left_out == []


def test_include_and_exclude_yield_only_to_what_a_manifest_needs(write, cli):
    write("cinder.toml", 'kind = "project"\npack = { include = ["data"], exclude = ["**/*.psd", "base.toml"] }')
    write("main.toml", SCENE + 'extends = "base.toml"'), write("base.toml", SCENE)
    write("data/deep/a.bin", ""), write("data/deep/a.psd", "")
    assert cli("pack", "--list").out.splitlines() == [
        *("in   base.toml (read when compiling)", "in   cinder.toml (the project)"),
        *("in   data/deep/a.bin (in pack.include)", "in   main.toml (the first scene)"),
        *("out  data/deep/a.psd", "4 files in, 1 left out"),
    ]


@pytest.mark.parametrize(
    ("project", "expected"),
    [
        ('pack.include = ["sonuds/*"]', "cinder.toml:2:17: error"),
        ('settings.next = "faulty.toml"', "faulty.toml:2:"),
        ('input = "{folder}/input.toml"', "is an absolute path"),
    ],
)
def test_fault_in_what_would_go_in_writes_nothing(write, cli, tmp_path, project, expected):
    write("cinder.toml", 'kind = "project"\n' + project.format(folder=tmp_path)), write("main.toml", SCENE)
    write("faulty.toml", SCENE + "entities.a.Transfrom = {}"), write("input.toml", 'kind = "input"')
    result = cli("pack")
    assert (result.status, (tmp_path / "dist").exists()) == (1, False) and expected in result.err


def test_staged_game_moves_and_cooks_nothing(write, collected, start, tmp_path, monkeypatch):
    write("source/game/main.toml", SCENE + 'entities.a.Model.source = "art/a.gltf"')
    write("elsewhere/maps/a.png", png([255, 0, 0])), write("elsewhere/unused.png", png([0, 0, 0]))
    square(tmp_path / "elsewhere/a.gltf", texture="maps/a.png")
    (tmp_path / "source/game/art").symlink_to(tmp_path / "elsewhere")
    expected = start("source/game/main.toml", render=False).stats()["entities"]
    contents = collected("source/game/main.toml")
    assert names(contents.files, contents.base) == ["art/a.gltf", "art/maps/a.png", "main.toml"]
    project = stage_game(contents, {"name": "Moved"}, tmp_path / "pack")
    moved = (tmp_path / "pack").rename(tmp_path / "moved é")
    shutil.rmtree("source"), shutil.rmtree("elsewhere")
    monkeypatch.setattr(Cache, "shipped", Cache(moved / "_cooked", moved / "_game"))
    monkeypatch.setattr(server, "cook", lambda job, reading: pytest.fail(f"cooked {job}"))
    app = start(moved / "_game/main.toml", project=moved / "_game" / project.name, render=False)
    assert (app.stats()["entities"], app.simulation.project.name) == (expected, "Moved")
    assert app.get(cinder.Assets).load("art/maps/a.png").value is not None


def test_robot_and_its_meshes_and_a_bodys_convex_pieces_go_in(write, collected, start, tmp_path, monkeypatch):
    mesh_file(write, "game/cube.obj", CUP)
    shape = '<collision><geometry><mesh filename="package://kit/cube.obj"/></geometry></collision>'
    write("game/post.urdf", f'<robot><link name="world">{shape}</link></robot>')
    write("game/cinder.toml", 'kind = "project"\ncode = "logic"'), write("game/logic.py", 'ROBOT = "post.urdf"')
    write(
        "game/main.toml",
        SCENE + 'entities.cup = { RigidBody = {}, Collider = { shape = "mesh", source = "cube.obj" } }',
    )
    contents = collected("game/main.toml")
    assert {"cube.mtl", "cube.obj", "post.urdf"} <= set(names(contents.files, contents.base))
    project = stage_game(contents, {}, pack := tmp_path / "pack")
    monkeypatch.setenv("CINDER_CACHE_DIR", str(tmp_path / "the player's"))
    monkeypatch.setattr(Cache, "shipped", Cache(pack / "_cooked", pack / "_game"))
    monkeypatch.setattr(server, "cook", None), monkeypatch.setattr(convex_parts, "_decomposed", None)
    convex_parts._KNOWN.clear()
    app = start(pack / "_game/main.toml", project=project, render=False)
    app.world.spawn(cinder.Transform(position=(5, 0, 0)), prefab="post.urdf")
    heights = app.get(cinder.Physics).raycast_many([(0.1, 9, 0.1), (5, 9, 0)], (0, -1, 0)).points[:, 1]
    assert heights == pytest.approx([-0.4, 0.5], abs=0.03)
