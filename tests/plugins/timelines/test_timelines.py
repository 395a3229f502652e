# ruff: noqa: E501
from pathlib import Path

import pytest

import cinder
from cinder import Camera, Material, Timeline, TimelineFinished, Transform
from cinder.plugins.timelines.subsystem import Timelines
from tests.gltf_builder import tentacle
from tests.support import NO_RELOADING, lines_run, only_fault

LOGIC = """
from cinder import Event, Resource, fields

class Score(Resource):
    points = fields.Int()

class Boom(Event):
    power = fields.Float()
    by = fields.Entity()
"""
SCENE = """
kind = "scene"
[entities]
door = { Transform = {}, Material = {} }
camera = { Transform.position = [0, 0, 9], Camera = {} }
other = { Transform = {}, Camera.active = false }
show.Timeline.source = "t.toml"
"""
TRACK = 'tracks."door.Transform.position" = [{ at = 0, value = [0, 0, 0] }, { at = 2, value = [0, 4, 0] }]\n'
COUNT = (
    "cues = ["
    + ", ".join(f'{{ at = {at}, set.Score.points = "10 * Score.points + {at + 1}" }}' for at in (2, 0, 1))
    + "]"
)


@pytest.fixture
def play(write, start):
    def play(timeline=TRACK + COUNT, scene=SCENE, starts=True, **options):
        write("logic.py", LOGIC), write("s.toml", scene), write("t.toml", f'kind = "timeline"\n{timeline}')
        write("cinder.toml", 'kind = "project"\ncode = "logic"\nsettings.fade = 0.0')
        return start("s.toml", render=False, **options) if starts else None

    return play


def show(app):
    return app.world.entity("show")[Timeline]


def seen(app, ticks=1):
    app.step(ticks)
    score = app.world.resource(app.world.registry.get("Score"))
    return round(float(app.world.entity("door")[Transform].position[1]), 4), score.points


def test_tracks_and_cues_keep_time_and_then_leave_the_fields_alone(play):
    app = play()
    assert [seen(app, ticks) for ticks in (1, 58, 1, 59, 1)] == [
        (0.0333, 1),
        (1.9667, 1),
        (2, 12),
        (3.9667, 12),
        (4, 123),
    ]
    assert not show(app).playing and [each.entity for each in app.events.read(TimelineFinished)] == [
        app.world.entity("show").id
    ]
    app.world.entity("door")[Transform].position = (0, 9, 0)
    assert seen(app, 5) == (9, 123)
    show(app).playing = True
    assert seen(app, 30) == (1, 1231)


def test_tracks_of_every_type(play):
    app = play("""
        [tracks]
        door.Transform.rotation = [{ at = 0, value = [0, 170, 0] }, { at = 1, value = [0, -150, 0] }]
        "door.Transform.scale" = [{ at = 0, value = 1 }, { at = 1, value = 5, ease = "in_quad" }]
        "door.Material.base_color" = [{ at = 0, value = "black" }, { at = 1, value = "#ff0000" }]
        "door.Material.unlit" = [{ at = 0.25, value = false }, { at = 0.5, value = true }]
        "Score.points" = [{ at = 0, value = 0 }, { at = 1, value = 14 }]
        "settings.fade" = [{ at = 0, value = 0 }, { at = 1, value = 1 }]
    """)
    door = app.world.entity("door")
    assert not (app.step(29), door[Material].unlit)[1] and seen(app)[1] == 7 and door[Material].unlit
    assert door[Transform].euler == pytest.approx([0, -170, 0], abs=1e-3) and door[Transform].scale == pytest.approx(
        [2] * 3
    )
    assert door[Material].base_color == pytest.approx([0.5, 0, 0, 1]) and app.settings["fade"] == pytest.approx(0.5)


@pytest.mark.parametrize("skip", [{"skip": True}, {"time": 99}])
def test_skip_fires_what_is_left_once_with_no_sound(play, skip):
    sound = Path(cinder.__file__).parents[1] / "content" / "assets" / "sounds" / "click.wav"
    Path("click.wav").write_bytes(sound.read_bytes())
    more = ', { at = 1.5, sound = "click.wav", event.Boom = { power = "Score.points", by = "self" }, camera = "other", blend = 5 }]'
    app, played = play(TRACK + COUNT.removesuffix("]") + more), []
    app.audio.play = lambda *arguments, **options: played.append(arguments)
    app.step(10)
    for name, value in skip.items():
        setattr(show(app), name, value)
    assert seen(app) == seen(app, 5) == (4, 123) and not played and app.view().ray((0, 0))[0].tolist() == [0, 0, 0]
    assert [(each.power, each.by) for each in app.events.read(app.world.registry.get("Boom"))] == [
        (12, app.world.entity("show").id)
    ]
    show(app).skip = True
    assert seen(app) == (4, 123)
    show(app).playing = True
    assert seen(app, 100)[1] == 12312 and len(played) == 1


def test_pause_speed_seek_and_scrub(play):
    app = play()
    show(app).speed = 2
    assert seen(app, 45) == (3, 12)
    show(app).playing = False
    assert seen(app, 10) == (3, 12)
    app.get(Timelines).scrub(app.world.entity("show").id, 0.25)
    show(app).playing = True
    assert seen(app, 30) == (2.5, 12)
    show(app).time = 0.5
    assert seen(app, 15) == (2, 122)
    show(app).speed = -1
    assert seen(app, 90) == (0, 122) and not show(app).playing


def test_loop_fires_each_cue_in_each_round(play):
    app = play()
    show(app).loop = True
    assert seen(app, 270) == (1, 1231231)


def test_cue_plays_a_clip(play, tmp_path):
    tentacle(tmp_path / "a.gltf")
    app = play('cues = [{ at = 0.5, play.arm = "none" }]', SCENE + 'arm = { Model.source = "a.gltf", Animator = {} }')
    app.step(30)
    assert app.world.entity("arm")[cinder.Animator].clip == "none"


def test_copies_of_a_prefab_move_their_own_parts_with_the_same_python(play, write):
    write(
        "lift.toml",
        'kind = "scene"\nentities.lift.Timeline.source = "t.toml"\nentities.door = { parent = "lift", Transform = {} }',
    )
    lines = []
    for count in (100, 1000):
        scene = f'kind = "scene"\nentities.lifts = {{ prefab = "lift.toml", repeat = {count}, Timeline.speed = "i % 3 / 2" }}'
        app = play(TRACK, scene, overrides=NO_RELOADING)
        app.step(30)
        assert [app.world.entity(f"lifts[{i}]/door")[Transform].position[1] for i in range(3)] == pytest.approx(
            [0, 0.5, 1]
        )
        lines.append(lines_run(app))
    assert lines[1] == pytest.approx(lines[0], rel=0.05)


def test_it_goes_on_from_a_save_a_snapshot_and_a_recording(play, start):
    app = play(record="a.replay")
    app.step(70), app.save("a.cscene")
    assert seen(app, 50) == (4, 123) and not app.close()
    loaded = start("a.cscene", render=False)
    snapshot = loaded.snapshot()
    assert seen(loaded, 20) == (3, 12) and seen(loaded, 30) == (4, 123)
    loaded.restore(snapshot)
    assert seen(loaded, 50) == seen(start("s.toml", render=False, replay="a.replay"), 120) == (4, 123)


def test_frozen_timeline_and_save_with_a_tween_play_on(start):
    app = start(Path(__file__).parent / "fixtures" / "save.toml", render=False)
    assert app.time_scale == 0.5
    app.step(60)
    door = app.world.entity("door")
    assert door[Transform].position[1] == pytest.approx(2) and door[Transform].scale[0] == pytest.approx(2)
    app.step(120)
    assert app.state == "won" and app.world.entity("close_up")[Camera].active


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('tracks."door.Transform.positon" = [{ at = 0, value = 1 }]', "unknown name"),
        ('tracks."d\x6fr.Transform.scale" = [{ at = 0, value = 1 }]', "an entity `d"),
        ('tracks."door.WorldTransform.position" = [{ at = 0, value = 1 }]', "only be read"),
        ('tracks."door.Transform.position" = [{ at = 0, value = [1, 2] }]', "3 numbers"),
        ('tracks."door.Material.roughness" = [{ at = 0, value = 7 }]', "at most 1"),
        ('tracks."Score.points" = [{ at = 1, value = 1 }, { at = 0, value = 2 }]', "earlier"),
        ('tracks."Score.points" = [{ at = 1, value = 1, ease = "soft" }]', "no easing"),
        ('tracks."Score.points" = [{ at = 1, value = "time" }]', "cannot read"),
        ("cues = [{ at = 1, set.settings.fad = 1 }]", "unknown name"),
        ('cues = [{ at = 1, event = "Bom" }]', "unknown event"),
        ("cues = [{ at = 1, event.Boom.pwer = 1 }]", "no field"),
        ('cues = [{ at = 1, sound = "none.wav" }]', "none.wav"),
        ('cues = [{ at = 1, camera = "n\x6fwhere_cam" }]', "an entity `n"),
        ("cues = [{ at = 1 }]", "does nothing"),
        ("cues = [{ at = 1, set.time_scale = 0 }, { at = 2, set.time_scale = 1 }]", "never go on"),
        ("cues = [{ at = 1, set.time_scale = 100 }]", "from 0 to 64"),
        ('tracks."door.Transform.position" = [{ at = 0, value = [true, 0, 0] }]', "3 numbers"),
    ],
)
def test_fault_is_located(play, line, message):
    play(line, starts=False)
    assert message in only_fault().message and only_fault().location.line == 2


@pytest.mark.parametrize(("times", "points"), [((0.2, 1), 123), ((0, 0.1, 0.2, 1), 123)])
def test_cues_that_an_update_adds_or_removes_in_the_past_change_no_others(play, write, start, times, points):
    def cues(*times):
        digits = {0: 1, 0.1: 9, 0.2: 2, 1: 3}
        return "".join(f'[[cues]]\nat = {at}\nset.Score.points = "10 * Score.points + {digits[at]}"\n' for at in times)

    app = play(cues(0, 0.2, 1))
    app.step(30), app.save("save.toml"), app.close()
    write("t.toml", 'kind = "timeline"\n' + cues(*times))
    (app := start("save.toml", render=False)).step(60)
    assert app.world.resource(app.world.registry.get("Score")).points == points


def test_another_source_plays_from_its_beginning(play, write):
    (app := play()).step(130)
    write("u.toml", 'kind = "timeline"\ncues = [{ at = 0, set.Score.points = 7 }]\nlength = 5')
    show = app.world.entity("show")[Timeline]
    show.source, show.playing = "u.toml", True
    app.step(6)
    assert app.world.resource(app.world.registry.get("Score")).points == 7 and show.time == pytest.approx(0.1)
