"""Stages and systems that the project and its plug-ins give one name, and where an added system runs."""

import pytest

from tests.support import faults, only_fault

CODE = """
import cinder

def first(ctx):
    ctx.settings["order"] += "{name}.first "

def second(ctx):
    ctx.settings["order"] += "{name}.second "

plugin = cinder.Plugin(schedule="schedule.toml")
"""
PULSE = 'systems.pulse = { run = "glow:first", stage = "fixed_update" }\n'
STAGE = 'stages.ai = { runs = "tick", after = "fixed_update" }\nsystems.think = { run = "glow:first", stage = "ai" }\n'


@pytest.fixture
def project(write):
    """Takes the project's schedule and, by plug-in, each fragment. Their keys start on line 3."""

    def project(own="", **fragments):
        for name, text in fragments.items():
            write(f"{name}/__init__.py", CODE.format(name=name))
            write(f"{name}/schedule.toml", f'kind = "schedule"\n\n{text}')
        write("logic.py", CODE.format(name="own").rpartition("plugin =")[0])
        write("own.toml", f'kind = "schedule"\nextends = "cinder:schedule"\n{own}')
        write("cinder.toml", f'kind = "project"\nplugins = {[*fragments]}\nsettings.order = ""\nschedule = "own.toml"')
        return write("main.toml", 'kind = "scene"')

    return project


@pytest.fixture
def order(start):
    def order(scene):
        app = start(scene, render=False)
        app.run(1)
        return app.settings["order"].split()

    return order


def names_in(app, stage):
    plan = next(each for each in app.simulation.schedule.stages if each.name == stage)
    return [system.name for wave in plan.waves for system in wave]


def test_own_system_takes_no_keys_from_a_plugins_of_its_name(project, order):
    fragment = 'systems.pulse = { run = "glow:first", stage = "late_update" }'
    assert order(project('systems.pulse.run = "logic:first"', glow=fragment)) == ["own.first", "glow.first"]


def test_a_fragment_orders_by_its_own_system(project, order):
    fragment = PULSE + 'systems.early = { run = "glow:second", stage = "fixed_update", before = "pulse" }'
    own = 'systems.pulse = { run = "logic:first", stage = "startup" }'
    assert order(project(own, glow=fragment)) == ["own.first", "glow.second", "glow.first"]


def test_a_table_with_no_run_changes_the_plugins_system(project, order):
    assert order(project("systems.pulse.when = false", glow=PULSE)) == []


def test_full_name_replaces_the_function_of_a_plugins_system(project, order):
    assert order(project('systems."glow:pulse".run = "logic:second"', glow=PULSE)) == ["own.second"]


def test_full_name_reaches_a_shadowed_system(project, order):
    own = 'systems.pulse = { run = "logic:first", stage = "fixed_update", before = "glow:pulse" }'
    assert order(project(own, glow=PULSE)) == ["own.first", "glow.first"]
    assert order(project(own + '\nsystems."glow:pulse".when = false', glow=PULSE)) == ["own.first"]


def test_an_engines_system_is_changed_key_by_key(project, order):
    assert order(project('systems.cinder_game_update.run = "logic:first"')) == ["own.first"]


def test_own_stage_keeps_its_place_and_pace_beside_a_plugins(project, start):
    own = 'stages.ai.after = "update"\nsystems.plan = { run = "logic:first", stage = "ai" }'
    app = start(project(own, glow=STAGE), render=False)
    runs = {stage.name: stage.runs for stage in app.simulation.schedule.stages}
    assert (runs["ai"], names_in(app, "ai")) == ("frame", ["plan"])
    assert (runs["glow:ai"], names_in(app, "glow:ai")) == ("tick", ["think"])


def test_a_stage_that_the_project_only_moves_is_the_plugins(project, order):
    own = 'stages.ai.before = "fixed_update"\nsystems.plan = { run = "logic:first", stage = "fixed_update" }'
    assert order(project(own, glow=STAGE)) == ["glow.first", "own.first"]


@pytest.mark.parametrize(("fragment", "what"), [(PULSE, "system `pulse`"), (STAGE, "stage `ai`")])
def test_two_plugins_clash_over_a_name(project, fragment, what):
    project(glow=fragment, haze=fragment.replace("glow", "haze").replace("think", "drift"))
    fault = only_fault()
    assert f"plug-ins `glow` and `haze` both declare the {what}" in fault.message
    assert (fault.location.path.parent.name, fault.location.line) == ("haze", 3)


def test_a_fault_in_a_shadowed_system_has_its_line(project):
    project('systems.pulse.run = "logic:first"', glow='[systems.pulse]\nrun = "glow:first"\nquery = "Nothing"')
    assert only_fault().location.line == 5


def test_a_full_name_that_names_nothing_is_refused(project):
    project('systems.own = { run = "logic:first", after = "glow:pulze" }', glow=PULSE)
    assert [each.split()[0] for each in faults()] == ["own.toml:3"]


def test_a_program_can_add_a_system_with_the_name_of_a_plugins(project, start):
    def pulse(ctx):
        ctx.settings["order"] += "added "

    app = start(project(glow=PULSE), render=False)
    app.add_system(pulse)
    app.run(1)
    assert app.settings["order"].split() == ["glow.first", "added"]


@pytest.mark.parametrize(("stage", "last"), [("render", "cinder_render"), ("end_tick", "cinder_end_tick")])
@pytest.mark.parametrize("keys", ["", ", last = true"])
def test_added_systems_come_before_the_engines_last(project, start, stage, last, keys):
    entry = 'systems.{0} = {{ run = "{0}:first", stage = "{1}"{2} }}'
    app = start(project(entry.format("logic", stage, keys), glow=entry.format("glow", stage, keys)), render=False)
    names = names_in(app, stage)
    assert names[-1] == last and {"logic", "glow"} <= {*names}
