"""An Animator with a `clip`."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from cinder import Animator, ManualClock, Model, Morph, Transform, WorldTransform
from tests.gltf_builder import Gltf
from tests.plugins.animation import reference
from tests.plugins.animation.puppet import add_clip, place, trace
from tests.support import run

TIMES = np.arange(1, 151) / 60


@settings(max_examples=14, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 2**32), st.sampled_from(["STEP", "LINEAR", "CUBICSPLINE"]), st.integers(1, 6))
def test_any_keys_are_sampled_as_gltf_says(start, tmp_path, seed, interpolation, keys):
    random, gltf = np.random.default_rng(seed), Gltf()
    gltf.add("nodes", name="node", mesh=gltf.mesh(targets=[{"POSITION": [[0, 0, 1]] * 4}] * 3))
    rows, channels = keys * (3 if interpolation == "CUBICSPLINE" else 1), []
    for path, shape in {
        "translation": (rows, 3),
        "rotation": (rows, 4),
        "scale": (rows, 3),
        "weights": rows * 3,
    }.items():
        values = random.normal(size=shape)
        values /= np.linalg.norm(values, axis=1, keepdims=True) if path == "rotation" else 1
        channels.append((0, path, np.cumsum(random.uniform(0.05, 0.4, keys)), values, interpolation))
    add_clip(gltf, "random", *channels)
    path = gltf.write(tmp_path / f"{seed}-{interpolation}-{keys}.gltf")
    app = start(render=False)
    entity = app.world.spawn(Model(source=path), Animator(clip="random", mode="once", speed=0), name="it")
    for time in random.uniform(0, 2, 6):
        entity[Animator].time = time
        node, expected = run(app, 2).world.entity("it/node"), reference.File(path).nodes_at("random", time)
        assert node[WorldTransform].matrix == pytest.approx(reference.world_matrices(expected)[0], abs=1e-4)
        assert node[Morph].weights[:3] == pytest.approx(expected[0]["weights"], abs=1e-4)


@pytest.mark.parametrize(
    ("mode", "speed", "expected"),
    [
        ("loop", 0.93, 0.93 * TIMES % 1),
        ("loop", -0.93, -0.93 * TIMES % 1),
        ("loop", 137.77, 137.77 * TIMES % 1),
        ("once", 1, np.minimum(TIMES, 1)),
        ("once", -2, np.maximum(1 - 2 * TIMES, 0)),
        ("ping_pong", 1, 1 - np.abs(TIMES % 2 - 1)),
        ("ping_pong", -1, np.abs(TIMES % 2 - 1)),
    ],
)
def test_mode_and_speed_give_the_time(play, mode, speed, expected):
    app = play(animator=f'clip = "slide", mode = "{mode}", speed = {speed}')
    found = trace(app, len(TIMES), lambda app: (place(app)[0], app.animator.time))
    assert found == pytest.approx(np.column_stack([expected, expected]), abs=2e-5)


def test_once_finishes_on_its_last_tick_and_a_seek_replays_it(play):
    app = play(animator='clip = "slide", mode = "once"')
    assert trace(app, 70, lambda app: app.animator.finished).tolist() == [False] * 59 + [True] * 11
    app.animator.time = 0
    assert place(run(app, 6))[0] == pytest.approx(0.1) and not app.animator.finished


def test_repeats_start_at_their_own_times(play):
    app = play(
        more='[entities.many]\nrepeat = 5\nModel.source = "puppet.gltf"\nAnimator = { clip = "slow", time = "i" }'
    )
    run(app, 30)
    found = [app.world.entity(f"many[{i}]/hand")[Transform].position[0] for i in range(5)]
    assert found == pytest.approx([0.25, 0.75, 0.25, 0.75, 0.25], abs=1e-5)


def test_changing_the_clip_crossfades(play):
    app = play(animator='clip = "a", fade = 0.5')
    app.animator.clip = "b"
    share = np.minimum(TIMES[:40] / 0.5, 1)
    assert trace(app, 40) == pytest.approx(np.column_stack([1 - share, share, 0 * share]), abs=1e-5)


@pytest.mark.parametrize("fade", [0, 0.2])
def test_node_that_the_clip_leaves_returns_to_rest_and_is_then_the_games(play, fade):
    app = play(animator=f'clip = "a", fade = {fade}')
    app.animator.clip = "twist"
    assert place(run(app, 20)).tolist() == [0, 0, 7]
    app.world.entity("puppet/hand")[Transform].position = (3, 2, 1)
    assert place(run(app, 2)).tolist() == [3, 2, 1]


def test_morph_of_the_model_holds_until_a_clip_animates_weights(play):
    app = run(play(animator='clip = "slide", fade = 0'))
    assert Morph not in app.world.entity("puppet/hand")
    app.animator.clip = "smile"
    assert run(app, 15).world.entity("puppet/hand")[Morph].weights[:3] == pytest.approx([0.25, 0.75, 0])


def test_display_is_interpolated_between_ticks(play):
    app = play(animator='clip = "slide"', clock=(clock := ManualClock()))
    clock.advance(2.25 / 60)
    assert run(app).world.entity("puppet/hand")[WorldTransform].shown_position[0] == pytest.approx(1.25 / 60, abs=1e-6)


def test_new_model_is_posed_before_any_tick(play):
    app = play(clock=ManualClock())
    app.world.spawn(Model(source="puppet.gltf"), Animator(clip="b"), name="late")
    assert run(app).world.entity("late/hand")[Transform].position.tolist() == [0, 1, 0] and app.ticks == 0


def test_despawned_node_does_not_move_the_entity_that_takes_its_index(play):
    app = run(play(animator='clip = "a"'))
    app.world.despawn([app.world.entity(f"puppet/{node}") for node in ("leg", "chest")])
    app.world.spawn(Model(source="puppet.gltf"), name="still")
    run(app, 3)
    nodes = [app.world.entity(f"still/{node}") for node in ("rig", "hips", "chest", "hand", "leg")]
    assert [node[Transform].position[0] for node in nodes] == [0] * 5


def test_swapping_the_model_carries_the_clip_on(play, tmp_path):
    app = run(play(animator='clip = "slide"'), 15)
    gltf = Gltf()
    add_clip(gltf, "slide", (gltf.add("nodes", name="hand"), "translation", [0, 1], [[0, 0, 0], [0, 0, 4]]))
    app.puppet[Model].source = gltf.write(tmp_path / "other.gltf")
    assert place(run(app, 15)) == pytest.approx([0, 0, 2], abs=0.07)


def test_unknown_clip_in_play_is_logged_once_and_the_last_plays_on(play, capsys):
    app = play(animator='clip = "slide"')
    app.animator.clip = "slidde"
    assert place(run(app, 30))[0] == pytest.approx(0.5)
    assert capsys.readouterr().err == "error: an Animator's model has no clip `slidde`; did you mean `slide`?\n"


def test_replacing_the_animator_starts_it_again(play):
    app = run(play(animator='clip = "slide"'), 30)
    app.world.add(app.puppet, Animator(clip="slide"))
    assert place(run(app, 6))[0] == pytest.approx(0.1)
