import json
import signal
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, settings, strategies as st

from cinder import FileError, ManifestError, Transform
from cinder.manifest.diagnostics import Report
from cinder.manifest.loader import read_document
from tests.support import only_fault

FLOATS = st.floats(width=32)
ENTITY = st.fixed_dictionaries(
    {
        "name": st.none() | st.text("ab/[0]#'é\n\"", min_size=1, max_size=4),
        "parent": st.integers(0, 9),
        "dies": st.booleans(),
    },
    optional={
        "Transform": st.fixed_dictionaries(
            {"position": st.tuples(FLOATS, FLOATS, FLOATS), "rotation": st.tuples(*[FLOATS] * 4)}
        ),
        "Health": st.fixed_dictionaries({"current": st.integers(-(2**63), 2**63 - 1)}),
        "Mover": st.fixed_dictionaries(
            {
                "max_speed": FLOATS,
                "gait": st.sampled_from(["walk", "run"]),
                "label": st.text(),
                "resting": st.booleans(),
            }
        ),
        "Link": st.fixed_dictionaries({"to": st.integers(0, 9)}),
    },
)


def build(world, entities):
    made = []
    for each in entities:
        name = None if each["name"] is None or world.names.find(each["name"]) else each["name"]
        made.append(world.spawn(name=name, parent=made[each["parent"]] if each["parent"] < len(made) else None))
    for entity, each in zip(made, entities, strict=True):
        for kind in (world.registry.get(key) for key in each if key[0].isupper()):
            values = {
                name: made[value % len(made)].id if name == "to" else value
                for name, value in each[kind.__name__].items()
            }
            world.add_values(
                np.array([entity.id]), {kind: {n: np.array(v, kind._fields[n].dtype) for n, v in values.items()}}
            )
    world.despawn([entity for entity, each in zip(made, entities, strict=True) if each["dies"] and not entity.children])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], phases=[Phase.generate], max_examples=20)
@given(st.lists(ENTITY, max_size=8))
def test_random_worlds_survive_every_format_exactly(game, play, entities):
    app = play(project="cinder.toml")
    build(app.world, entities)
    before = app.stats()["state_hash"]
    app.save("first.toml")
    for path in ("a.cscene", "a.yaml", "b.cscene", "last.toml"):
        app.save(path)
        app.scenes.load(path)
        assert app.stats()["state_hash"] == before
    assert Path("last.toml").read_bytes() == Path("first.toml").read_bytes()
    assert Path("a.cscene").read_bytes() == Path("b.cscene").read_bytes()


def test_a_changed_field_is_one_changed_line(game, scene, play):
    app = play(scene("a.toml", "a = { repeat = 5, Transform = {} }\nb.Health = {}"))
    app.save("1.toml")
    app.world.entity("a[3]")[Transform].position = (1, 2, 3)
    app.world.add(app.world.entity("a[1]"), app.world.registry.get("Health")())
    app.world.remove(app.world.entity("a[1]"), app.world.registry.get("Health"))
    app.save("2.toml")
    worlds = [Path(name).read_text().partition("[run]")[0] for name in ("1.toml", "2.toml")]
    lines = zip(*(world.splitlines() for world in worlds), strict=True)
    assert [new for old, new in lines if old != new] == ["position = [1.0, 2.0, 3.0]"]


@pytest.fixture
def saved(game, scene, play):
    play(scene("a.toml", 'a = { repeat = 3, Health.current = "i", Mover.label = "x" }')).save("a.cscene")
    return Path("a.cscene").absolute()


def test_any_flipped_byte_and_any_truncation_is_called_damage(saved):
    content = saved.read_bytes()
    for offset in range(len(content)):
        for damaged in (content[:offset], content[:offset] + bytes([content[offset] ^ 16]) + content[offset + 1 :]):
            saved.write_bytes(damaged)
            with pytest.raises(ManifestError, match=r"a\.cscene:1:1: error\[E001\]: `a\.cscene` is damaged"):
                read_document(saved, Report())


def repack(path, change=lambda index: None, format=1):
    content = path.read_bytes()
    size = struct.unpack_from("<Q", content, 24)[0]
    change(index := json.loads(content[32 : 32 + size]))
    text, body = json.dumps(index).encode(), content[32 + size :]
    checked = struct.pack("<IQQ", format, 32 + len(text) + len(body), len(text)) + text + body
    path.write_bytes(content[:8] + struct.pack("<I", zlib.crc32(checked)) + checked)


@pytest.mark.parametrize(
    "change",
    [
        lambda index: index["blocks"][0]["rows"].__setitem__(1, [2**40]),
        lambda index: index["blocks"][0]["rows"].__setitem__(0, "O"),
        lambda index: index["blocks"][0]["columns"]["Mover"]["fields"]["label"]["values"].clear(),
        lambda index: index["blocks"].append(index["blocks"][0]),
        lambda index: index["names"].__setitem__(0, "a[1]"),
        lambda index: index.pop("scene"),
    ],
)
def test_index_that_does_not_fit_the_file_is_refused(saved, change):
    repack(saved, change)
    assert "its index does not describe its content" in only_fault(saved).message


def test_newer_format_is_refused_by_name(saved):
    repack(saved, format=4)
    assert "has format 4, and this engine reads formats up to 3" in only_fault(saved).message


def test_fault_in_a_binary_scene_names_the_entity_and_field(saved, play):
    repack(saved, lambda index: index["blocks"][0]["columns"]["Mover"]["fields"]["gait"].update(values=["crawl"]))
    with pytest.raises(ManifestError, match=r"`Mover\.gait` cannot be .*\n.*entities\.a\[0\]\.Mover\.gait"):
        play(saved)


def test_text_scene_can_extend_a_binary_one(saved, scene, play, read):
    app = play(scene("b.toml", '"a[2]".Health.maximum = 5\n"a[0]".removed = true', 'extends = "a.cscene"'))
    assert (read(app, "a[2].Health.current"), read(app, "a[2].Health.maximum"), len(app.world)) == (2, 5, 2)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.parametrize("killed", [True, False])
def test_save_that_is_killed_or_runs_out_of_room_midway_leaves_the_earlier_one(saved, killed):
    before = saved.read_bytes()
    script = f"""if True:
        import cinder, resource, signal
        app = cinder.App("a.cscene", render=False)
        app.world.spawn_many(5000, cinder.Transform())
        app.stats()
        signal.signal(signal.SIGXFSZ, signal.{"SIG_DFL" if killed else "SIG_IGN"})
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        try:
            app.save("a.cscene")
        except cinder.FileError as error:
            print(error)
    """
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (
        (-signal.SIGXFSZ, "") if killed else (0, "cannot write a.cscene: File too large\n")
    )
    assert ([path.stat().st_size for path in Path().glob(".*.tmp")], saved.read_bytes()) == ([4096] * killed, before)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_full_disk_is_named(game, play):
    Path("full.cscene").symlink_to("/dev/full")
    with pytest.raises(FileError, match=r"cannot write full\.cscene: No space left on device"):
        play(project="cinder.toml").save("full.cscene")
