"""States, blends, transitions and layers."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from cinder import AccessError, Animation, Animator, EcsError, Model, Transform
from tests.plugins.animation.puppet import about, place, trace
from tests.plugins.animation.reference import rotation_matrix
from tests.support import run

LINE = """
    parameters = { x = 0 }
    [states.move]
    blend = "x"
    points = [{ at = 4, clip = "c" }, { at = 0, clip = "a" }, { at = 1, clip = "b" }]
"""
PLANE = """
    parameters = { x = 0, y = 0 }
    [states.move]
    blend = ["x", "y"]
    points = [{ at = [0, 0], clip = "a" }, { at = [1, 0], clip = "b" }, { at = [0, 1], clip = "c" }]
"""
THREE = """
    fade = 0.5
    parameters = { go = 0, hit = "trigger" }
    from_any = { a = "go == 0", b = "go == 1", c = "go == 2" }
    states = { a.clip = "a", b.clip = "b", c.clip = "c" }
"""
examples = settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])


def states(app, ticks):
    return trace(app, ticks, lambda app: app.animator.state).tolist()


def chest(app):
    return rotation_matrix(app.world.entity("puppet/chest")[Transform].rotation)


@pytest.mark.parametrize("x", [-3, 0, 0.25, 1, 2, 4, 9])
def test_blend_on_a_line_mixes_the_two_neighbours(play, x):
    expected = [np.interp(x, [0, 1, 4], weights) for weights in np.eye(3)]
    assert place(run(play(LINE, f"initial.x = {x}"))) == pytest.approx(expected)


def test_blend_on_a_plane_is_exact_at_points_and_continuous_between(play):
    app = play(PLANE)

    def weights(x, y):
        app.set(x=x, y=y)
        return place(run(app))

    assert [weights(*at).tolist() for at in [(0, 0), (1, 0), (0, 1)]] == np.eye(3).tolist()
    assert weights(0.25, 0) == pytest.approx([0.75, 0.25, 0])
    circle = np.array([weights(0.3 + 0.6 * np.cos(turn), 0.3 + 0.6 * np.sin(turn)) for turn in np.arange(0, 7, 0.05)])
    assert circle.sum(axis=1) == pytest.approx(1) and circle.min() >= 0 and np.abs(np.diff(circle, axis=0)).max() < 0.05


def test_blends_nest(play):
    graph = """
        [states.move]
        blend = "0.25"
        points = [
          { at = 0, clip = "a" },
          { at = 1, blend = "0.2", points = [{ at = 0, clip = "b" }, { at = 1, clip = "c" }] },
        ]
    """
    assert place(run(play(graph))) == pytest.approx([0.75, 0.2, 0.05])


@pytest.mark.parametrize(("speed", "seconds"), [(1, 1.25), (4, 0.875)])
def test_blended_clips_share_a_phase_that_lasts_their_weighted_length(play, speed, seconds):
    points = f'[{{ at = 0, clip = "slide" }}, {{ at = 1, clip = "slow", speed = {speed} }}]'
    app = play(f'states.move = {{ blend = "0.25", points = {points} }}')
    assert place(run(app, 100)) == pytest.approx([100 / 60 / seconds % 1, 1.25, 0], abs=1e-5)


def test_point_with_a_negative_speed_plays_backwards(play):
    app = play('states.move = { blend = "0", points = [{ at = 0, clip = "slide", speed = -2 }] }')
    assert place(run(app, 6))[0] == pytest.approx(0.8)


def test_rotations_blend_along_the_arc(play):
    points = '[{ at = 0, clip = "twist" }, { at = 1, clip = "a" }]'
    app = run(play(f'states.move = {{ blend = "0.5", points = {points} }}'), 20)
    assert chest(app) == pytest.approx(rotation_matrix(about("y", 30)), abs=1e-6)  # half of 60 degrees


def test_speed_of_a_state_is_an_expression(play):
    app = play('parameters.pace = 3\nstates.move = { clip = "slide", speed = "pace / 2" }', "speed = 0.5")
    assert place(run(app, 40))[0] == pytest.approx(0.5)


def test_smoothing_is_exponential_and_arrives(play):
    app = play(LINE.replace("x = 0", "x = { default = 1, smoothing = 0.25 }"))
    app.set(x=0)
    assert place(run(app, 15))[1] == pytest.approx(np.exp(-1))
    assert run(app, 130).get(Animation).get(app.puppet, "x") == 0


def test_interrupted_crossfade_fades_from_the_mix(play):
    app = play(THREE)
    app.set(go=1)
    assert place(run(app, 12)) == pytest.approx([0.6, 0.4, 0])
    app.set(go=2)
    assert place(run(app, 15)) == pytest.approx([0.3, 0.2, 0.5])
    assert place(run(app, 15)).tolist() == [0, 0, 1]


@examples
@given(st.sampled_from(["loop", "once"]), st.lists(st.integers(0, 2), min_size=30, max_size=30))
def test_no_run_of_interruptions_makes_the_pose_jump(play, mode, choices):
    app = play(THREE.replace('.clip = "a"', f'.clip = "a", a.mode = "{mode}", b.mode = "{mode}", c.mode = "{mode}"'))
    poses = [place(app)]
    for go in choices:
        app.set(go=go)
        poses.append(place(run(app)))
    poses += list(trace(app, 62))
    assert np.abs(np.diff(poses, axis=0)).max() <= 1 / 30 + 2e-5
    assert np.sum(poses, axis=1) == pytest.approx(1, abs=1e-5) and poses[-1][choices[-1]] == 1


def test_trigger_waits_for_a_fade_that_cannot_be_interrupted(play):
    app = play("""
        parameters.hit = "trigger"
        states.a.to.b = { when = true, fade = 0.1, interruptible = false }
        states.b.to.c = "hit"
        states.c = {}
    """)
    run(app).set(hit=True)
    assert states(app, 7) == ["b"] * 5 + ["c"] * 2


def test_trigger_lasts_one_tick(play):
    app = play('parameters.hit = "trigger"\nstates.a.to.b = "hit"\nstates.b.to.a = "hit"')
    app.set(hit=True)
    assert states(app, 3) == ["b"] * 3 and app.get(Animation).get(app.puppet, "hit") is False


@pytest.mark.parametrize(("when", "ticks"), [("{}", 60), ('"state.progress > 0.51"', 31), ('"state.time > 0.105"', 7)])
def test_condition_sees_how_far_the_state_is(play, when, ticks):
    app = play(f'states.a = {{ clip = "slide", mode = "once", to.b = {when} }}\nstates.b = {{}}')
    assert states(app, 70) == ["a"] * ticks + ["b"] * (70 - ticks)


def test_from_any_comes_first_and_then_the_order_written(play):
    app = play(
        'parameters.x = false\nfrom_any.d = "x"\nstates = { a.to = { c = true, b = true }, b = {}, c = {}, d = {} }'
    )
    other = app.world.spawn(Model(source="puppet.gltf"), Animator(graph="graph.toml", initial={"x": True}))
    assert (run(app, 3).animator.state, other[Animator].state) == ("c", "d")


def test_transition_to_itself_restarts_a_state(play):
    app = run(play('parameters.hit = "trigger"\nstates.a = { clip = "slide", to.a = { when = "hit", fade = 0 } }'), 30)
    app.set(hit=True)
    assert place(run(app, 6))[0] == pytest.approx(0.1)


def test_sync_carries_the_phase_over(play):
    change = '{ when = "state.time > 0.49", sync = true, fade = 0 }'
    app = play(f'states.a = {{ clip = "slide", to.b = {change} }}\nstates.b.clip = "slow"')
    assert place(run(app, 60)) == pytest.approx([0.75, 2, 0])


def test_setting_the_state_starts_in_it_or_fades_to_it(play):
    app = play('states = { a.clip = "a", b = { clip = "b", scripted = true } }', 'state = "b", fade = 0.1')
    assert place(app).tolist() == [0, 1, 0]
    app.animator.state = "a"
    assert place(run(app, 3)) == pytest.approx([0.5, 0.5, 0]) and app.animator.state == "a"


@pytest.mark.parametrize(
    ("mask", "shares"), [('"chest"', [1, 1, 0]), ("{ hips = 0.5, chest = 0, hand = 1 }", [0, 1, 0.5])]
)
def test_layer_moves_only_what_is_under_its_mask(play, mask, shares):
    app = run(play(f'states.a.clip = "a"\n[layers.top]\nmask = {mask}\nweight = "0.4 * 2"\nstates.b.clip = "b"'))
    expected = np.array([[1 - 0.8 * share, 0.8 * share, 0] for share in shares])
    assert np.array([place(app, node) for node in ("chest", "hand", "leg")]) == pytest.approx(expected)


def test_layer_fades_in_from_an_empty_state(play):
    app = play("""
        parameters.wave = false
        states.a.clip = "a"
        layers.top.states = { off.to.on = "wave", on.clip = "b" }
    """)
    assert place(run(app)).tolist() == [1, 0, 0]
    app.set(wave=True)
    assert place(run(app, 3)) == pytest.approx([0.75, 0.25, 0])
    assert [app.get(Animation).state(app.puppet, layer) for layer in ("base", "top")] == ["a", "on"]


@pytest.mark.parametrize(("more", "degrees"), [("", 45), ("weight = 0.5", 22.5), ('reference = "a"', 75)])
def test_additive_layer_turns_a_joint_in_its_own_space(play, more, degrees):
    app = run(play(f'states.a.clip = "lean"\n[layers.top]\nadditive = true\nstates.b.clip = "twist"\n{more}'), 30)
    assert chest(app) == pytest.approx(rotation_matrix(about("x", 40)) @ rotation_matrix(about("y", degrees)), abs=1e-5)


def test_additive_layer_adds_the_travel_since_the_first_frame(play):
    app = play('states.a.clip = "c"\n[layers.top]\nadditive = true\nweight = 0.5\nstates.b.clip = "slow"')
    assert place(run(app, 60)) == pytest.approx([0.25, 0, 1], abs=1e-5)


def test_workers_do_not_change_a_crowd(play):
    def crowd(workers):
        many = '[entities.many]\nrepeat = 600\nModel.source = "puppet.gltf"\nAnimator.graph = "graph.toml"'
        app = play(LINE, more=many, overrides={"subsystems.jobs.workers": workers})
        app.get(Animation).set([app.world.entity(f"many[{i}]") for i in range(600)], x=np.arange(600) / 600)
        assert run(app, 3).world.entity("many[450]/hand")[Transform].position == pytest.approx([0.25, 0.75, 0])
        return app.stats()["state_hash"]

    assert crowd(0) == crowd(3)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"goo": 1}, "no parameter `goo`; did you mean `go`"),
        ({"hit": 1}, "`hit` must be true or false, not `1`"),
        ({"go": np.nan}, "`go` must be a finite number"),
        ({"go": [1, 2]}, "2 values for 1 entities"),
    ],
)
def test_bad_parameter_is_refused_and_nothing_is_set(play, values, message):
    app = play(THREE)
    with pytest.raises(EcsError, match=message):
        app.set(**{"go": 2, "hit": True} | values)
    assert states(app, 1) == ["a"]


def test_system_needs_access_to_set_parameters(play, write):
    write("cinder.toml", 'kind = "project"\nschedule = "schedule.toml"')
    write("logic.py", "def steer(ctx):\n    ctx.animation.set(ctx.world.entity('puppet'), go=2)")
    schedule = (
        'kind = "schedule"\nextends = "cinder:schedule"\n[systems.steer]\nrun = "logic:steer"\nstage = "fixed_update"'
    )
    write("schedule.toml", schedule)
    with pytest.raises(AccessError, match="mut Animator"):
        run(play(THREE))
    write("schedule.toml", schedule + '\naccess = "mut Animator"')
    assert states(play(THREE), 1) == ["c"]


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e30, 1e30])
def test_wild_numbers_leave_the_pose_finite(play, value):
    app = run(play(LINE.replace('"x"', '"0 / x"') + '    speed = "1 / x"'))
    ((animator,),) = app.world.query("mut Animator")
    animator.speed[:] = animator.time[:] = animator.fade[:] = animator.stored_layers[:, :7] = value
    animator.stored_layers[:, 8:] = value
    assert place(run(app, 3)).tolist() == [1, 0, 0]


def test_replacing_the_animator_restores_the_parameters(play):
    app = play(LINE.replace("x = 0", "x = 1"))
    run(app).set(x=4)
    app.world.add(app.puppet, Animator(graph="graph.toml"))
    assert place(run(app)).tolist() == [0, 1, 0]


def test_animators_coming_and_going_disturb_no_other(play):
    quiet, busy = play(THREE), play(THREE)
    for tick in range(12):
        for app in (quiet, busy):
            app.set(go=tick // 2 % 3)
        other = busy.world.spawn(Model(source="puppet.gltf"), Animator(graph="graph.toml"))
        assert place(run(busy)).tolist() == place(run(quiet)).tolist()
        busy.world.despawn(other if tick % 2 else [])


def test_trigger_set_as_a_graph_is_swapped_in_is_not_lost(play, write):
    app = run(play(THREE))
    write("other.toml", 'kind = "animation"\nparameters.go = "trigger"\nstates = { d.to.e = "go", e = {} }')
    app.animator.graph = "other.toml"
    app.set(go=True)
    assert states(app, 2) == ["d", "e"] and not [each for each in app.log.records if "Animator" in each.message]
