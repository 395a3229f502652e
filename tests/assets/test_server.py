import gc
import json
import threading
import weakref

import numpy as np
import pytest

from cinder import (
    AssetError,
    Assets,
    AssetType,
    Camera,
    Environment,
    Material,
    Mesh,
    Model,
    StaleHandleError,
    Transform,
    WorldTransform,
)
from cinder.assets.server import AssetServer
from cinder.core.log import Level
from cinder.gfx.subsystem import Gpu
from tests.assets.files import png, radiance
from tests.gltf_builder import Gltf, square, tentacle
from tests.support import only_fault, run

RED, GREEN, WHITE = [255, 0, 0], [0, 255, 0], [255, 255, 255]
UNLIT = {"extensions": {"KHR_materials_unlit": {}}}
TEXT = AssetType("text", lambda source: source.read_bytes().decode(), placeholder="...")
JSON = AssetType("JSON", lambda source: json.loads(source.read_bytes()))


def errors(app):
    return [record.message for record in app.log.records if record.level == Level.ERROR]


def colour(app):
    return (255 * run(app).read_frame("hdr")[4, 4, :3]).round().tolist()


@pytest.fixture
def app(start, write):
    return start(render=False)


@pytest.fixture
def assets(app):
    return app.get(Assets)


@pytest.fixture
def drawing(start, write):
    def drawing(**config):
        overrides = {f"subsystems.assets.{key}": value for key, value in config.items()}
        app = start(width=8, height=8, pipeline="cinder:fast", overrides=overrides)
        app.world.spawn(Transform(position=(0, 0, 2)), Camera(fov=10))
        return app

    return drawing


def white_cube(app, **fields):
    return app.world.spawn(Transform(), Mesh(), Material(base_color=(1, 1, 1), unlit=True, **fields))


def test_file_is_read_once_however_it_is_named(assets, write):
    reads = []
    counted = AssetType("counted", lambda source: reads.append(source.path.name) or len(reads))
    path = write("sub/a.txt", "a")
    handles = [assets.load(name, counted) for name in ("sub/a.txt", "project:sub/../sub/a.txt", path)]
    assert (reads, [handle.value for handle in handles]) == (["a.txt"], [1, 1, 1])


def test_asset_stays_until_its_last_handle_and_its_last_user_go(assets, write):
    write("a.txt", "b.txt"), write("b.txt", "")
    thing = AssetType("thing", lambda source: threading.Event())
    user = AssetType("user", lambda source: weakref.ref(source.load(source.read_bytes().decode(), thing)))
    first, second = assets.load("a.txt", user), assets.load("a.txt", user)
    needed = first.value
    first.release()
    assets.unload_unused()
    assert needed() is not None
    with pytest.raises(StaleHandleError, match=r"a\.txt"):
        _ = first.value
    del second
    assets.unload_unused()
    assert needed() is None


def test_unused_asset_is_kept_for_a_while(start, write, tmp_path):
    app = start(render=False, overrides={"subsystems.assets.unload_after": 1})
    model = weakref.ref(app.get(Assets).load(square(tmp_path / "a.gltf")).value)
    assert run(app, 40) and model() is not None
    assert run(app, 60) and model() is None


def test_assets_that_need_each_other_are_an_error(app, assets, write):
    write("a.txt", "b.txt"), write("b.txt", "a.txt")
    chain = AssetType("chain", lambda source: source.load(source.read_bytes().decode(), chain))
    assert "a.txt -> b.txt -> a.txt" in str(assets.load("a.txt", chain).error)


def test_streamed_asset_has_its_placeholder_until_it_arrives(app, assets, write):
    write("a.txt", "hello")
    gate, assets.streaming = threading.Event(), True
    handle = assets.load("a.txt", AssetType("slow", lambda s: gate.wait(10) and s.read_bytes(), placeholder=b"..."))
    assert run(app, 2) and (handle.value, handle.ready, assets.pending) == (b"...", False, 1)
    gate.set()
    assets.wait()
    assert (handle.value, handle.ready, assets.pending) == (b"hello", True, 0)


def test_streaming_cooks_elsewhere_and_uploads_within_the_budget(drawing, write, tmp_path, cache, monkeypatch):
    write("big.png", png(RED, size=512)), write("bad.glb", "glTF")
    app = run(drawing(streaming=True, upload_budget=0.25))
    monkeypatch.setattr("cinder.assets.server.cook", None)
    device, uploads = app.get(Gpu).device, []
    app.world.spawn(Transform(), Model(source=square(tmp_path / "a.gltf", texture="big.png", **UNLIT)))
    app.world.spawn(Transform(), Model(source="bad.glb"))
    assert len(run(app).world) == 3
    while app.get(Assets).pending:
        before = device.uploaded_bytes
        uploads.append(run(app).get(Gpu).device.uploaded_bytes - before)
    assert max(uploads) < 2**19 + 2**14 and sum(uploads) > 2**20  # the step that spends the budget may pass it
    assert colour(app) == RED and len(errors(app)) == 1 and "bad.glb: the header" in errors(app)[0]


def test_replaced_file_reloads_into_the_same_handle(app, assets, write, pass_time):
    path = write("a.txt", "one")
    handle = assets.load("a.txt", TEXT)
    for text in ("two", "six"):
        write("new.tmp", text).replace(path)
        assert pass_time(app) and handle.value == text
    path.unlink()
    assert pass_time(app) and (handle.value, errors(app)) == ("six", [])
    write("a.txt", "ten")
    assert pass_time(app) and (handle.value, handle.version) == ("ten", 4)


def test_half_written_file_is_never_shown(app, assets, write, pass_time):
    write("a.txt", "old")
    handle = assets.load("a.txt", TEXT)
    for text in ("", "new", "new text"):
        write("a.txt", text)
        assert pass_time(app, 0.1) and handle.value == "old"
    assert pass_time(app) and (handle.value, handle.version) == ("new text", 2)


def test_broken_edit_keeps_the_last_good_version(app, assets, write, pass_time):
    write("a.json", "[1]")
    handle = assets.load("a.json", JSON)
    write("a.json", "[1,")
    assert pass_time(app) and (handle.value, len(errors(app))) == ([1], 1) and isinstance(handle.error, AssetError)


@pytest.mark.parametrize("exists", [True, False])
def test_failed_load_is_reported_once_and_retried_on_a_change(app, assets, write, pass_time, exists):
    reads = []
    counted = AssetType("JSON", lambda source: reads.append(1) or json.loads(source.read_bytes()))
    write("a.json" if exists else "other", "[1,")
    handle = assets.load("a.json", counted)
    assert pass_time(app) and not assets.load("a.json", counted).ready
    assert (len(reads), len(errors(app))) == (exists, 1) and "a.json" in errors(app)[0]
    write("a.json", "[1, 2]")
    assert pass_time(app) and (handle.value, handle.error, len(errors(app))) == ([1, 2], None, 1)


def test_hot_reload_can_be_switched_off(start, write, pass_time):
    write("a.txt", "one")
    app = start(render=False, overrides={"subsystems.assets.hot_reload": False})
    handle = app.get(Assets).load("a.txt", TEXT)
    write("a.txt", "three")
    assert pass_time(app) and handle.value == "one"


@pytest.mark.parametrize("user", ["model", "texture", "material"])
def test_texture_appears_and_then_changes_on_screen(drawing, write, pass_time, tmp_path, user):
    app = drawing()
    write("m.toml", 'kind = "material"\ntextures.base_color = "a.png"')
    if user == "model":
        app.world.spawn(Transform(), Model(source=square(tmp_path / "a.gltf", texture="a.png", **UNLIT)))
    else:
        white_cube(app, **({"texture": "a.png"} if user == "texture" else {"source": "m.toml"}))
    assert colour(app) == ([0, 0, 0] if user == "model" else WHITE)
    for content, expected in [(png(RED), RED), (png(GREEN)[:40], RED), (png(GREEN), GREEN)]:
        write("a.png", content)
        assert colour(pass_time(app, 0.7)) == expected
    assert len(errors(app)) == 2


def test_material_whose_shader_breaks_keeps_drawing(drawing, write, pass_time):
    shader = (
        "fn surface(in: Fragment, standard: Surface) -> Surface { var s = standard; s.base_color *= %s; return s; }"
    )
    write("m.toml", 'kind = "material"\nshader = "a.wgsl"'), write("a.wgsl", shader % "vec4f(1, 0, 0, 1)")
    white_cube(app := drawing(), source="m.toml")
    assert colour(app) == RED
    for code, expected in [("nonsense", RED), ("vec4f(0, 1, 0, 1)", GREEN)]:
        write("a.wgsl", shader % code)
        assert colour(pass_time(app, 0.7)) == expected
    assert len(errors(app)) == 1 and "a.wgsl:1:" in errors(app)[0]


def test_environment_map_reloads(drawing, write, pass_time):
    write("sky.hdr", radiance(rgbe=(128, 0, 0, 129)))
    (app := drawing()).world.spawn(Environment(map="sky.hdr"))
    assert colour(app) == RED
    write("sky.hdr", radiance(rgbe=(0, 128, 0, 129)))
    assert colour(pass_time(app, 0.5)) == GREEN


def test_reloaded_model_keeps_its_entities_and_what_hangs_from_them(app, tmp_path, pass_time):
    def save(*names, height):
        gltf = Gltf()
        for name in names:
            gltf.add("nodes", name=name, translation=[0, height if name == "hand" else 0, 0])
        return gltf.write(tmp_path / "a.gltf")

    app.world.spawn(Transform(), Model(source=save("tail", "hand", "head", height=1)), name="hero")
    hand, head = (run(app).world.entity(f"hero/{name}") for name in ("hand", "head"))
    sword, head[Transform].position = app.world.spawn(Transform(), parent=hand), (5, 0, 0)
    save("head", "wing", "hand", height=2)
    assert pass_time(app).world.entity("hero/hand") == hand and app.world.entity("hero/wing") and len(app.world) == 5
    assert (sword[WorldTransform].position[1], head[Transform].position[0]) == (2, 5)


def test_prefab_overrides_the_same_node_after_its_model_is_reordered(app, write, tmp_path, pass_time):
    write("hero.toml", 'kind = "scene"\n[entities]\nhero.Model.source = "a.gltf"\n"hero/hand".Transform.scale = 3')
    for names in (["head", "hand"], ["hand", "wing", "head"], ["hand"]):
        gltf = Gltf()
        for name in names:
            gltf.add("nodes", name=name)
        gltf.write(tmp_path / "a.gltf")
        hero = pass_time(app).world.spawn(prefab="hero.toml")
        assert [name for name in names if hero.find(name)[Transform].scale[0] == 3] == ["hand"]


def test_loading_and_unloading_leaves_nothing_behind(drawing, write, tmp_path):
    write("a.png", png(RED)), write("b.png", png(GREEN))
    sources, app, counts = [tentacle(tmp_path / "a.gltf"), square(tmp_path / "b.gltf", texture="a.png")], drawing(), []
    device = app.get(Gpu).device
    for _ in range(4):
        entities = [*(app.world.spawn(Transform(), Model(source=s)) for s in sources), white_cube(app, texture="b.png")]
        server = run(app).get(AssetServer)
        loaded = [weakref.ref(asset) for kind in ("model", "color", "solid") for asset in server.loaded(kind)]
        counts.append((len(device.buffers), len(device.textures)))
        app.world.despawn(entities)
        run(app).get(Assets).unload_unused()
        counts.append((len(run(app).get(Gpu).device.buffers), len(device.textures)))
        gc.collect()
        assert [each() for each in loaded] == [None] * 4
    assert counts[2:] == counts[:2] * 3 and np.subtract(*counts[:2])[1] == 2


def test_scene_is_checked_for_the_files_of_a_games_own_type(write):
    write("cinder.toml", 'kind = "project"\ncode = "talk"')
    write(
        "talk.py",
        """
        import json
        import cinder
        DIALOGUE = cinder.AssetType("dialogue", lambda source: json.loads(source.read_bytes()))
        class Speaker(cinder.Component):
            lines = DIALOGUE.field()
        """,
    )
    write("a.json", "{"), write("s.toml", 'kind = "scene"\nentities.a.Speaker.lines = "a.json"')
    fault = only_fault()
    assert (str(fault.code), fault.location.line) == ("E205", 2) and "cannot be read as dialogue" in fault.message
