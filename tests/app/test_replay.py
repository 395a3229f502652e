import gc
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from cinder import (
    Camera,
    FileError,
    Game,
    GameError,
    ManualClock,
    Material,
    Mesh,
    ReplayError,
    Transform,
    WorldTransform,
    __version__,
)
from cinder.simulation.digests import Digests
from tests.support import only_fault, run

FROZEN = Path(__file__).with_name("fixtures") / "replay"
FAST = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=10)


@pytest.fixture
def game(write, start, tmp_path):
    """Starts a copy of the frozen game, in the working directory."""
    shutil.copytree(FROZEN, tmp_path, dirs_exist_ok=True)
    return lambda **options: start("scene.toml", **{"render": False} | options)


def state(app):
    return app.stats()["state_hash"]


def record(app, frames):
    with app:
        return state(run(app, frames))


class Wandering(Game):
    """Uses all that a replay must repeat outside the ticks: frame times, blending, injection and random numbers."""

    def start(self, app):
        self.body, self.follower = (app.world.spawn(Transform(), Mesh()) for _ in range(2))

    def fixed_update(self, app, dt):
        self.body[Transform].position += app.random.normal(size=3)

    def update(self, app, dt):
        self.follower[Transform].position = self.body[WorldTransform].shown_position * app.random.random() * dt
        app.input.inject("mouse.delta", (1, 0))


def test_frozen_format_1_recording_replays(game):
    world = run(game(replay="format1.replay"), None).world
    tally, walker = world.resource(world.registry.get("Tally")), world.registry.get("Walker")
    assert (tally.turned, tally.pad_jumps, tally.text, len(world)) == (5, 1, "héZ", 3)
    assert world.entity("walker")[walker].place.tolist() == [4, 6]  # 3 ticks of W and 4 of half a stick, by 2


@FAST
@given(st.lists(st.tuples(st.floats(0, 0.2), st.sampled_from(["key.w", "key.space"]), st.booleans()), max_size=12))
def test_any_frames_replay_to_the_same_state(game, frames):
    with game(game=Wandering(), clock=(clock := ManualClock()), record="run.replay", seed=len(frames)) as app:
        for seconds, key, down in frames:
            clock.advance(seconds)
            app.input.inject(key, down)
            app.run_frame()
        expected = (state(app), app.frames, app.ticks)
    again = run(game(game=Wandering(), replay="run.replay"), None)
    assert (state(again), again.frames, again.ticks, again.replaying) == (*expected, False)


def test_rendering_changes_nothing_and_a_replay_ends(game):
    expected = record(game(game=Wandering(), record="run.replay"), 3)
    again = run(game(game=Wandering(), replay="run.replay", render=True, pipeline="cinder:fast"), 10)
    assert (state(again), again.frames) == (expected, 3)
    with pytest.raises(ReplayError, match="has ended, after 3 frames"):
        again.run_frame()


def test_replay_ignores_and_never_writes_the_local_bindings(game, write):
    mine = write("mine.toml", text := 'kind = "input"\ncontexts.play.move = []')
    app = run(game(replay="format1.replay", bindings=mine), None)
    app.input.save_bindings()
    assert (app.input.bindings("jump"), mine.read_text()) == (["key.j", "pad.a"], text)


def test_replay_can_be_cut_into_a_new_recording_but_not_over_itself(game):
    expected = record(game(replay="format1.replay", record="cut.replay"), 4)
    assert state(run(game(replay="cut.replay"), None)) == expected
    with pytest.raises(ReplayError, match="would overwrite"):
        game(replay="cut.replay", record="./cut.replay")


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        (
            "tally.py",
            '    if ctx.input.just_pressed("jump")',
            "    walker.place[:, 0] += 1e-6 * (ctx.tick == 77)\n    if 0",
            "tick 77 (the fixed stages of frame 77), in Walker.place",
        ),
        (
            "tally.py",
            "+= ctx.dt *",
            "+= (ctx.tick != 70) * ctx.dt *",
            "tick 70 (the update stages of frame 69), in Tally.seconds",
        ),
        (
            "tally.py",
            'ctx.input.just_pressed("jump")',
            "ctx.tick == 5",
            "tick 5 (the fixed stages of frame 5), in which entities have Mark",
        ),
        ("scene.toml", "{}", "{ place = [0, 1] }", "tick 0 (before the first frame), in Walker.place"),
    ],
    ids=["fixed", "update", "spawn", "scene"],
)
def test_divergence_exits_1_with_the_first_tick_and_component(game, cli, file, old, new, words):
    assert cli("play", "scene.toml", "--no-render", "--frames", 90, "--record", "run.replay").status == 0
    assert "90 frames" in cli("play", "scene.toml", "--no-render", "--replay", "run.replay").out
    Path(file).write_text(Path(file).read_text().replace(old, new))
    result = cli("play", "scene.toml", "--no-render", "--replay", "run.replay")
    assert result.status == 1 and words in result.err and "Traceback" not in result.err


def test_divergence_sees_one_row_of_many_and_names_changed_overrides(game):
    class Crowd(Game):
        def start(self, app):
            self.ids = app.world.spawn_many(50_000, Transform())

        def fixed_update(self, app, dt):
            if app.ticks == 2 and app.settings["stride"] == 3:
                app.world.entity(self.ids[777])[Transform].scale = np.nextafter(np.float32(1), 2)

    record(game(game=Crowd(), record="run.replay", overrides={"settings.stride": 2}), 4)
    with pytest.raises(ReplayError, match=r"settings\.stride was 2, and is 3") as caught:
        game(game=Crowd(), replay="run.replay", overrides={"settings.stride": 3}).run()
    assert (caught.value.tick, caught.value.component) == (2, "Transform")


def test_field_added_since_the_recording_is_not_a_divergence(game):
    Path("tally.py").write_text(
        Path("tally.py").read_text().replace("    place =", "    age = fields.Int(3)\n    place =")
    )
    assert run(game(replay="format1.replay"), None).frames == 6


def test_exception_in_the_game_is_reproduced(game):
    class Fragile(Game):
        def fixed_update(self, app, dt):
            assert not app.input.pressed("jump"), f"jumped at {app.ticks}"

    with pytest.raises(GameError), game(game=Fragile(), record="run.replay") as app:
        run(app, 5).input.inject("key.space")
        app.run(5)
    with pytest.raises(GameError, match="jumped at 5"):
        game(game=Fragile(), replay="run.replay").run()


def test_recording_of_a_killed_process_reaches_the_fatal_frame(game, capsys):
    script = "import cinder, os\nclass Dying(cinder.Game):\n def update(s, app, dt): app.ticks < 9 or os._exit(3)\n"
    script += "cinder.App('scene.toml', render=False, game=Dying(), record='run.replay').run()"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 3
    assert run(game(replay="run.replay"), None).frames == 9 and "was cut short" in capsys.readouterr().err


@FAST
@given(st.data())
def test_recording_cut_at_any_byte_plays_the_frames_it_holds(game, data):
    whole = (FROZEN / "format1.replay").read_bytes()
    kept = whole[: data.draw(st.integers(whole.index(b"\n"), len(whole)))]
    Path("cut.replay").write_bytes(b"\xef\xbb\xbf" + kept.replace(b"\n", b"\r\n"))
    frames = sum(line.startswith(b'["frame"') and line.endswith(b"]") for line in kept.splitlines())
    assert run(game(replay="cut.replay"), None).frames == frames


@pytest.mark.parametrize(
    ("number", "line", "words"),
    [
        (1, 'kind = "scene"', "bad.replay:1: this is not a recording"),
        (1, '{"kind": "recording", "format": 3}', "upgrade Cinder"),
        (3, '["frame", 0.01, 1000000000, 1]', "bad.replay:3: the recording is damaged"),
        (3, '["frame", NaN, 1, 1]', "bad.replay:3:"),
        (4, '["control", "key.w", [1, 2], 0]', "bad.replay:4:"),
        (4, "[" * 100_000, "bad.replay:4:"),
        (4, '["size", -1, 10]', "bad.replay:4:"),
    ],
    ids=range(7),
)
def test_damaged_recording_is_refused_at_its_line(game, cli, request, number, line, words):
    gc.disable()  # or other tests' garbage may be finalised at the recursion limit, which the deepest line reaches
    request.addfinalizer(gc.enable)
    lines = Path("format1.replay").read_text().splitlines()
    Path("bad.replay").write_text("\n".join([*lines[: number - 1], line, *lines[number:]]))
    result = cli("play", "scene.toml", "--no-render", "--replay", "bad.replay")
    assert result.status == 1 and words in result.err


def test_recording_cannot_name_code_to_run(game, write):
    write("intruder.py", "raise SystemExit")
    header, _, rest = Path("format1.replay").read_text().partition("\n")
    changed = json.loads(header)
    changed["overrides"] |= {"code": ["intruder"], "game": "intruder:Game", "subsystems.x.run": "intruder:X"}
    write("other.replay", f"{json.dumps(changed)}\n{rest}")
    assert run(game(replay="other.replay"), None).frames == 6


def test_random_numbers_follow_the_seed(start):
    drawn = [start(render=False, **seed).random.random() for seed in ({}, {"seed": 0}, {"seed": 5}, {"seed": 5})]
    assert drawn[0] == drawn[1] != drawn[2] == drawn[3]


def test_ticks_draw_the_same_numbers_at_any_frame_rate(start):
    def body_after_12_ticks(rate):
        app = start(render=False, game=Wandering(), clock=(clock := ManualClock()))
        while app.ticks < 12:
            clock.advance(1 / rate)
            app.run_frame()
        return app.game.body[Transform].position.tolist()

    assert body_after_12_ticks(20) == body_after_12_ticks(240) != [0, 0, 0]


@pytest.mark.parametrize("suffix", ["toml", "yaml"])
def test_saved_world_carries_on_with_the_same_numbers(start, tmp_path, suffix):
    app = run(start(render=False, game=Wandering(), seed=3), 2)
    app.random.integers(10, dtype=np.uint32)  # leaves half of a 64-bit draw in the generator
    app.save(path := tmp_path / f"save.{suffix}")
    loaded = start(path, render=False, seed=4)
    assert state(loaded) == state(app)
    assert (loaded.random.integers(1 << 30, size=5) == app.random.integers(1 << 30, size=5)).all()


def test_damaged_random_state_is_located(write):
    write("save.toml", 'kind = "scene"\nresources.RandomState.ticks = "42"')
    assert (only_fault().location.line, "not a generator's state" in only_fault().message) == (2, True)


@FAST
@given(st.integers(0, 1000))
def test_hashes_kept_through_any_changes_equal_fresh_ones(start, seed):
    app = start(render=False, seed=seed)
    world, random = app.world, app.random
    kept = Digests(world, app.simulation.workspace.content)
    changes = [
        lambda ids: world.spawn_many(3, Transform(position=random.random(3)), Camera()),
        lambda ids: world.add(ids, Mesh(shape="sphere"), Material(texture=f"{random.integers(3)}.png")),
        lambda ids: world.remove(ids, Mesh),
        lambda ids: world.set_parent(ids, world.spawn()),
        lambda ids: [camera.fov.fill(random.uniform(10, 90)) for (camera,) in world.query("mut Camera")],
        world.despawn,
    ]
    for _ in range(12):
        for change in random.choice(changes, 2):
            change(random.permutation(world.ids_with((Transform,)))[:2])
        assert kept.take() == Digests(world, app.simulation.workspace.content).take()


class Picking(Game):
    """Keeps the pointer's place as a share of the frame, as picking with the mouse does."""

    def start(self, app):
        self.marker = app.world.spawn(Transform(scale=(*app.display.rendering.size, 1)))

    def update(self, app, dt):
        self.marker[Transform].position += (*np.divide(32, np.maximum(app.display.rendering.size, 1)), 0)
        if app.frames == 4:
            app.resize(16, 8)


@pytest.mark.parametrize("render", [False, True])
def test_frame_has_its_recorded_sizes_in_a_replay(game, render):
    with game(game=Picking(), record="run.replay", width=32, height=16) as app:
        run(app, 2).resize(0, 0)
        run(app, 1).resize(64, 32)
        expected = state(run(app, 4))
    again = run(game(game=Picking(), replay="run.replay", render=render, pipeline="cinder:fast"), None)
    assert state(again) == expected
    assert again.game.marker[Transform].position.tolist() == [
        2 * 1 + 32 + 2 * 0.5 + 2 * 2,
        2 * 2 + 32 + 2 * 1 + 2 * 4,
        0,
    ]
    assert not render or again.read_frame().shape == (8, 16, 4)


class Tuned(Game):
    def start(self, app):
        self.marker = app.world.spawn(Transform())
        app.settings["stride"] += 1

    def update(self, app, dt):
        self.marker[Transform].position += (app.settings["stride"], app.settings["render.shadow_size"], 0)


def test_replay_repeats_settings_that_were_loaded_or_changed_from_outside(game, write):
    Path("cinder.toml").write_text(Path("cinder.toml").read_text() + 'persistent = ["stride", "render"]')
    write("user/settings.toml", "settings = { stride = 4, render.shadow_size = 100 }")
    with game(game=Tuned(), record="run.replay", user_folder="user") as app:
        run(app, 2).settings["stride"] = np.float32(0.5)
        app.run(2)
    write("user/settings.toml", "")
    again = run(game(game=Tuned(), replay="run.replay", user_folder="user"), None)
    assert again.game.marker[Transform].position.tolist() == [2 * 5 + 2 * 0.5, 4 * 100, 0]


def test_replay_repeats_a_setting_that_the_overlay_changed(game):
    with game(game=Tuned(), record="run.replay", render=True, pipeline="cinder:fast", debug_ui=False) as app:
        app.display.rendering.cover = lambda picture, dt: app.settings.update(stride=10) or picture
        app.run(3)
    again = run(game(game=Tuned(), replay="run.replay", pipeline="cinder:fast"), None)
    assert again.game.marker[Transform].position[0] == 2 + 2 * 10


def test_recording_opens_after_an_update_drops_a_setting_and_renames_a_context(game, capsys):
    Path("cinder.toml").write_text(Path("cinder.toml").read_text().replace("stride = 1", "pace = 2"))
    Path("tally.py").write_text(Path("tally.py").read_text().replace("stride", "pace"))
    Path("input.toml").write_text(Path("input.toml").read_text().replace("contexts.play", "contexts.world"))
    app = run(game(replay="format1.replay"), None)
    assert (app.frames, app.input.bindings("jump")) == (6, ["key.j", "pad.a"])
    assert "ignoring a recorded setting: there is no setting `stride`" in capsys.readouterr().err


def test_old_recording_that_differs_names_the_versions_and_can_be_renewed(game, cli):
    Path("tally.py").write_text(Path("tally.py").read_text().replace("[axis *", "[10 * axis *"))
    play = ("play", "scene.toml", "--no-render", "--replay")
    result = cli(*play, "format1.replay")
    assert result.status == 1 and f"cinder was 0.1.0, and is {__version__}" in result.err
    result = cli(*play, "format1.replay", "--no-verify", "--record", "new.replay")
    assert result.status == 0 and "6 frames" in result.out
    world = run(game(replay="new.replay"), None).world
    assert world.entity("walker")[world.registry.get("Walker")].place.tolist() == [40, 60]
    assert (world.resource(world.registry.get("Tally")).text, len(world)) == ("héZ", 3)
    shutil.copy(FROZEN / "tally.py", "tally.py")
    assert "Walker.place" in cli(*play, "new.replay").err
    assert run(game(replay="new.replay", verify=False), None).frames == 6


@pytest.mark.parametrize("name", ["scene.toml", "tally.py"])
def test_recording_replaces_only_a_recording(game, name):
    with pytest.raises(FileError, match="is not a recording"):
        game(record=name)
    assert Path(name).read_bytes() == (FROZEN / name).read_bytes()
    record(game(record="format1.replay"), 1)
    assert run(game(replay="format1.replay"), None).frames == 1


def test_frozen_format_2_recording_replays(game):
    app, seen = game(replay="format2.replay"), []
    while app.replaying:
        app.run_frame()
        seen.append((*app.display.rendering.size, app.settings["stride"]))
    assert seen == [(320, 200, 2), (320, 200, 2), (640, 480, 2), (640, 480, 5)]
    assert app.world.entity("walker")[app.world.registry.get("Walker")].place.tolist() == [0, 3 * 2 + 5]
