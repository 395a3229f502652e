"""Animators keep time however long they play, and however slowly."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from cinder import Animation, AnimationEvent, Animator, Model, Transform
from cinder.plugins.animation.tables import LAYER
from tests.plugins.animation.test_saves import GRAPH
from tests.support import run

MONTH = 30 * 86_400


def set_on(animator, **sums):
    stored = np.array(animator.stored_layers)
    for name, value in sums.items():
        stored.view(LAYER)[name][0] = value
    animator.stored_layers = stored


@pytest.mark.parametrize(("variable", "field"), [("state.time", "elapsed"), ("state.progress", "progress")])
@pytest.mark.parametrize("far", [5 * 3600, MONTH])
def test_state_that_has_lasted_long_still_ends_on_its_tick(play, variable, field, far):
    app = run(play(f'states.a = {{ clip = "slide", to.b = "{variable} > {far + 0.61}" }}\nstates.b.clip = "slide"'))
    set_on(app.animator, **{field: far})  # the clip lasts a second
    states = [run(app).animator.state for _ in range(60)]
    assert states.index("b") == 37


@pytest.mark.parametrize("speed", [1e-6, 1e-4, -1e-4])
def test_slow_clip_keeps_its_pace(play, speed):
    app = run(play(animator=f'clip = "slide", time = 0.75, speed = {speed}'), 1800)
    assert app.animator.time == pytest.approx(0.75 + 30 * speed, abs=1.1e-5)


def test_rounding_of_the_phase_does_not_add_up(play):
    app = run(play(animator='clip = "slide", time = 0.5, speed = 0.00100315'), 3000)  # it rounds the same way each tick
    assert app.animator.time == pytest.approx(0.5 + 50 * 0.00100315, abs=1.1e-5)


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 2), st.booleans(), st.sampled_from([1, -2, 1e-4])), min_size=2, max_size=8))
def test_save_at_any_tick_carries_on_with_the_same_events(play, start, script):
    def follow(app, steps):
        puppet, events = app.world.entity("puppet"), []
        for go, hit, speed in steps:
            events.append([each.name for each in run(app, 7).events.read(AnimationEvent)])
            app.get(Animation).set(puppet, go=go, hit=hit, x=go / 2)
            puppet[Animator].speed = speed
        return events, run(app).stats()["state_hash"]

    app = play(GRAPH)
    follow(app, script[: len(script) // 2])
    app.events.read(AnimationEvent)
    app.save("save.cscene")
    loaded = start("save.cscene", render=False)
    loaded.events.read(AnimationEvent)
    assert follow(loaded, script[len(script) // 2 :]) == follow(app, script[len(script) // 2 :])


def test_replaced_animator_takes_its_first_transition_on_the_same_tick_after_a_save(play, start, write):
    write("cinder.toml", 'kind = "project"\ngame = "logic:Replacing"')
    write(
        "logic.py",
        """
        import cinder

        class Replacing(cinder.Game):
            def update(self, app, dt):
                if app.ticks == 3:
                    app.world.add(app.world.entity("puppet"), cinder.Animator(graph="graph.toml", initial={"go": 2}))
        """,
    )
    app = run(play(GRAPH), 3)
    assert app.animator.time == 0
    app.save("save.cscene")
    assert run(start("save.cscene", render=False), 5).stats()["state_hash"] == run(app, 5).stats()["state_hash"]


def test_animator_saved_as_soon_as_it_is_spawned_carries_on_alike(play, start):
    app = run(play(GRAPH), 3)
    app.world.spawn(Transform(), Model(source="puppet.gltf"), Animator(graph="graph.toml", initial={"go": 2}))
    app.save("save.cscene")
    assert run(start("save.cscene", render=False), 5).stats()["state_hash"] == run(app, 5).stats()["state_hash"]
