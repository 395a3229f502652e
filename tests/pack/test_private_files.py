"""A pack holds the game, and nothing else of its author's."""

import base64
import json

import pytest

from tests.assets.files import png
from tests.gltf_builder import square

SCENE = 'kind = "scene"\n'
TALK = """
import json
import cinder

def read(source):
    return [source.read_bytes(name) for name in json.loads(source.read_bytes())]

TALK = cinder.AssetType("talk", read)

class Notes(cinder.Component):
    file = cinder.fields.Asset()
    label = cinder.fields.String()
    lines = TALK.field()
"""


@pytest.fixture
def listed(write, cli):
    """Lists the pack of a game in `game`, and gives the files that go in besides its own three."""

    def listed(code="", project="", scene="", **pack):
        lists = "".join(f"pack.{key} = {json.dumps(value)}\n" for key, value in pack.items())
        write("game/cinder.toml", f'kind = "project"\ncode = "logic"\n{lists}{project}')
        write("game/logic.py", code), write("game/main.toml", SCENE + scene)
        result = cli("pack", "game/main.toml", "--list")
        taken = {line[5:].partition(" (")[0] for line in result.out.splitlines() if line.startswith("in ")}
        result.files = sorted(taken - {"game/cinder.toml", "game/logic.py", "game/main.toml"})
        return result

    return listed


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("store_account.json", "{}", '"store_account.json"'),
        ("deploy.yaml", "kind: Secret", '"project:deploy.yaml"'),
        ("keys.toml", "token = 1", '"keys.toml"'),
        ("keys/id_rsa", "", '"keys/id_rsa"'),
        ("upload.py", "", '"upload.py"'),
        ("logs/1.log", "", 'f"logs/{n}.log"'),
        ("notes [old].txt", "", '"notes [old].txt"'),
        ("../private/me.png", png([0, 0, 0]), '"../private/me.png"'),
    ],
)
def test_file_that_may_be_private_stops_the_pack_until_it_is_decided(write, listed, name, content, text):
    write(f"game/{name}", content)
    code = f"def unused(n):\n    return {text}"
    stopped = listed(code)
    assert (stopped.status, stopped.out) == (1, "") and f"logic.py:2:12: error[E206]: `{name}`" in stopped.err
    excluded, included = listed(code, exclude=[name]), listed(code, include=[name])
    assert (excluded.status, excluded.files) == (0, [])
    assert included.files == [f"game/{name}".replace("game/../", "")]


def test_included_data_does_not_bring_what_it_names(write, listed):
    write("game/account.json", '{"key": "../private/key", "icon": "a.png", "run": "upload"}')
    write("private/key", ""), write("game/a.png", png([0, 0, 0])), write("game/upload.py", "")
    assert "`../private/key` is named by account.json" in listed(include=["account.json"]).err
    assert listed(include=["account.json"], exclude=["../private"]).files == ["game/a.png", "game/account.json"]


def test_link_out_of_the_project_is_not_guessed_at(write, listed, tmp_path):
    write("game/a.png", png([0, 0, 0]))
    (tmp_path / "game/me.png").symlink_to(write("private/me.png", png([0, 0, 0])))
    assert "`me.png` is named by logic.py, but it is outside the project" in listed('A = "a.png", "me.png"').err


def test_manifest_takes_what_its_paths_name_but_not_what_its_text_does(write, listed):
    write("shared/notes.txt", ""), write("private/me.png", png([0, 0, 0]))
    assert listed(TALK, scene='entities.a.Notes.file = "../shared/notes.txt"').files == ["shared/notes.txt"]
    assert "main.toml:2:26: error[E206]" in listed(TALK, scene='entities.a.Notes.label = "../private/me.png"').err


def test_what_the_games_asset_types_read_goes_in(write, listed):
    for name in ("hello", "steps/1", "other"):
        write(f"game/{name}.json", '["1.voice"]' if name == "steps/1" else "[]")
    write("game/steps/1.voice", "")
    code = TALK + 'def go(assets, n): assets.load("hello.json", TALK), assets.load(f"steps/{n}.json", type=TALK)'
    assert listed(code).files == ["game/hello.json", "game/steps/1.json", "game/steps/1.voice"]


def test_asset_of_the_games_own_type_cannot_reach_out(write, listed):
    write("game/a.talk", '["../private/key"]'), write("private/key", "")
    assert "`a.talk` needs `../private/key`" in listed(TALK, scene='entities.a.Notes.lines = "a.talk"').err


def test_saves_and_hidden_files_stay_out_unless_included_by_name(write, listed, cli):
    write("game/data/.env", ""), write("game/data/.git/config", ""), write("game/data/table.csv", "")
    for save in ("data/slot.toml", "saves/quick.cscene", "saves/1.yaml"):
        assert (
            cli("play", write("empty.toml", SCENE), "--no-render", "--frames", 0, "--save", f"game/{save}").status == 0
        )
    code = 'def go(n): return "saves/quick.cscene", f"saves/{n}.yaml", "data/.env"'
    result = listed(code, include=["data"])
    assert result.files == ["game/data/table.csv"] and "quick.cscene is a save, so it stays out" in result.err
    assert listed(code, include=["data/.env", "saves/1.yaml"]).files == ["game/data/.env", "game/saves/1.yaml"]


@pytest.mark.parametrize("buffer", ["../private/notes.txt", ".env", "link.bin"])
def test_model_cannot_bring_a_private_file_as_its_buffer(write, listed, tmp_path, buffer):
    write("game/logic.py", "")
    square(model := tmp_path / "game/a.gltf")
    gltf = json.loads(model.read_text())
    data = base64.b64decode(gltf["buffers"][0]["uri"].partition(",")[2])
    write("private/notes.txt", data), write("game/.env", data)
    (tmp_path / "game/link.bin").symlink_to("../private/notes.txt")
    gltf["buffers"][0]["uri"] = buffer
    model.write_text(json.dumps(gltf))
    scene = 'entities.a.Model.source = "a.gltf"'
    for refused in (listed(scene=scene), listed(scene=scene, exclude=[buffer]), listed('A = "a.gltf"')):
        assert refused.status == 1 and f"error[E206]: `a.gltf` needs `{buffer}`" in refused.err
    assert len(listed(scene=scene, include=[buffer]).files) == 2


def test_model_takes_textures_from_its_folder_and_the_project_only(write, listed, tmp_path):
    for name in ("game/maps/a.png", "library/maps/a.png", "private/me.png"):
        write(name, png([0, 0, 0]))
    (tmp_path / "game/models").mkdir()
    square(tmp_path / "game/models/a.gltf", texture="../maps/a.png")
    square(tmp_path / "library/b.gltf", texture="maps/a.png")
    scene = 'entities.a.Model.source = "models/a.gltf"\nentities.b.Model.source = "../library/b.gltf"'
    assert listed(scene=scene).files == [
        "game/maps/a.png",
        "game/models/a.gltf",
        "library/b.gltf",
        "library/maps/a.png",
    ]
    square(tmp_path / "library/b.gltf", texture="../private/me.png")
    assert "`b.gltf` needs `../private/me.png`" in listed(scene=scene).err


def test_project_behind_a_link_does_not_spell_out_where_it_is(write, collected, tmp_path):
    write("home/ada/game/main.toml", SCENE + 'entities.a.Material.texture = "a.png"')
    write("home/ada/game/a.png", png([0, 0, 0]))
    (tmp_path / "game").symlink_to("home/ada/game")
    assert list(collected("game/main.toml").files) == [tmp_path / "game/a.png", tmp_path / "game/main.toml"]


def test_licence_texts_go_in_and_licence_keys_do_not(write, listed):
    texts = ["game/LICENSE-APACHE-2.0.txt", "game/LICENSE.md", "library/Brick-license.txt"]
    others = ["game/license.key", "game/license.json", "game/steam_license.txt", "game/credits.txt", "notice.txt"]
    for name in [*texts, *others]:
        write(name, "")
    write("library/brick.png", png([0, 0, 0]))
    result = listed(scene='entities.a.Material.texture = "../library/brick.png"', exclude=["credits.txt"])
    assert result.files == [*texts, "library/brick.png"]


@pytest.fixture
def link(write, tmp_path):
    for name in ("private/key.txt", "game/.env", "game/.git/config", "game/data/own.txt", "game/more/a.txt"):
        write(name, "text")
    return lambda name, target: (tmp_path / name).symlink_to(target)


@pytest.mark.parametrize("pattern", ["data", "data/*", "data/**", "d*/**/*"])
@pytest.mark.parametrize(
    ("target", "inside"),
    [("../../private/key.txt", ""), ("../.env", ""), ("../../private", "/key.txt"), ("../.git", "/config")],
)
def test_link_to_what_may_be_private_stops_the_pack_until_it_is_decided(listed, link, pattern, target, inside):
    link("game/data/link", target)
    stopped = listed(include=[pattern])
    assert (stopped.status, stopped.err.count("error[")) == (1, 1) and "E206]: `data/link` is a link" in stopped.err
    assert listed(include=[pattern, "data/link"]).files == [f"game/data/link{inside}", "game/data/own.txt"]
    for exclude in ("data/link", f"data/{target}"):
        excluded = listed(include=[pattern], exclude=[exclude])
        assert excluded.files == ["game/data/own.txt"] and "out  game/data/link\n" in excluded.out


def test_linked_folder_of_the_project_goes_in_and_loops_and_dead_links_are_listed_as_out(listed, link):
    link("game/data/more", "../more"), link("game/more/back", "../data")
    link("game/data/up", ".."), link("game/data/dead", "nothing"), link("game/data/self", "self")
    result = listed(include=["data"])
    assert result.files == ["game/data/more/a.txt", "game/data/own.txt"]
    assert all(f"out  game/data/{name}\n" in result.out for name in ("more/back", "up", "dead", "self"))


def test_naming_a_linked_folder_does_not_name_the_links_in_it(listed, link, write):
    write("library/a.txt", "")
    link("game/data/library", "../../library"), link("library/b.txt", "a.txt"), link("library/c", "../private/key.txt")
    assert "`data/library/c` is a link" in listed(include=["data", "data/library"]).err
    files = listed(include=["data/library"], exclude=["data/library/c"]).files
    assert files == ["game/data/library/a.txt", "game/data/library/b.txt"]


def test_backups_and_recordings_stay_out_unless_named(listed, link, write, cli):
    backups = ["data/#a.txt#", "data/a.BAK", "data/a.blend1", "data/a.txt~"]
    for name in backups:
        write(f"game/{name}", "")
    outputs = ("--record", "game/data/run.replay", "--save", "game/slot.toml")
    assert cli("play", write("empty.toml", SCENE), "--no-render", "--frames", 1, *outputs).status == 0
    link("game/data/slot", "../slot.toml"), link("game/data/old.txt", "a.BAK")
    assert listed(include=["data", "data/*"]).files == ["game/data/own.txt"]
    named = listed(include=[*backups, "data/*.replay"])
    assert named.files == [f"game/{name}" for name in [*backups, "data/run.replay"]]
