"""A project's `plugins`: their order, their fragments and their faults."""

import pytest

from tests.support import faults, only_fault

SYSTEM = """
import cinder

def note(ctx):
    ctx.settings["order"] += "{name} "

plugin = cinder.Plugin({arguments})
"""
FRAGMENT = 'kind = "schedule"\n[systems.{name}_note]\nrun = "{name}:note"\nstage = "{stage}"\naccess = "mut World"\n'


@pytest.fixture
def project(write):
    """Each keyword is a plug-in, with the arguments of its `Plugin`. The list is on line 3 and below, a name a line."""

    def project(listed, more="", **plugins):
        for name, arguments in plugins.items():
            write(f"{name}/__init__.py", SYSTEM.format(name=name, arguments=arguments))
            write(f"{name}/schedule.toml", FRAGMENT.format(name=name, stage="update"))
        names = "".join(f'"{name}",\n' for name in listed)
        write("cinder.toml", f'kind = "project"\nplugins = [\n{names}]\nsettings.order = ""\n{more}')
        return write("main.toml", 'kind = "scene"')

    return project


def order_of(app):
    app.run(1)
    return app.settings["order"].split()


@pytest.mark.parametrize("listed", [["rain", "wind"], ["wind", "rain"]])
def test_fragments_are_merged_in_the_order_of_the_list(project, start, listed):
    scene = project(listed, rain='schedule="schedule.toml"', wind='schedule="schedule.toml"')
    assert order_of(start(scene, render=False)) == listed


def test_a_required_plugin_comes_first_and_need_not_be_listed(project, start):
    scene = project(["rain"], rain='schedule="schedule.toml", requires=["wind"]', wind='schedule="schedule.toml"')
    assert order_of(start(scene, render=False)) == ["wind", "rain"]


def test_the_projects_keys_go_over_a_fragment(project, write, start):
    write("s.toml", 'kind = "schedule"\nextends = "cinder:schedule"\nsystems.rain_note.when = "false"')
    both = {"rain": 'schedule="schedule.toml"', "wind": 'schedule="schedule.toml"'}
    assert order_of(start(project(["rain", "wind"], 'schedule = "s.toml"', **both), render=False)) == ["wind"]


def test_a_plugin_can_be_one_module(project, write, start):
    write("lone.py", SYSTEM.format(name="lone", arguments='schedule="lone.toml"'))
    write("lone.toml", FRAGMENT.format(name="lone", stage="update"))
    assert order_of(start(project(["lone"]), render=False)) == ["lone"]


def test_a_plugin_can_require_a_builtin_one(project, start):
    app = start(project(["rain"], rain='requires=["physics"]'), render=False)
    assert "physics" in app.simulation.subsystems.running


def test_a_missing_plugin_is_located_with_the_nearest_name(project):
    project(["wind", "raim"], rain="", wind="")
    fault = only_fault()
    assert (str(fault.code), fault.location.line, fault.hint) == ("E307", 4, "did you mean `rain`?")


def test_a_missing_requirement_names_who_asked(project):
    project(["rain"], rain='requires=["clouds"]')
    fault = only_fault()
    assert (str(fault.code), fault.location.line) == ("E307", 3) and "`clouds`, which `rain` requires" in fault.message


@pytest.mark.parametrize("text", ["", "plugin = 3", "import cinder\nplugin = cinder.Plugin"])
def test_a_module_needs_a_plugin(project, write, text):
    write("rain.py", text)
    project(["rain"])
    assert faults() == ["cinder.toml:3 E307"]


@pytest.mark.parametrize("line", ["1 / 0", "def f(:", "import no_such_library", "cinder.Plugin(component=[])"])
def test_a_fault_in_its_python_is_located_there(project, write, line):
    write("rain.py", f"import cinder\n{line}")
    project(["rain"])
    assert [fault.partition(" ")[0] for fault in faults()] == ["rain.py:2"]


@pytest.mark.parametrize(
    "arguments",
    [
        "components=[int]",
        "components=cinder.Camera",
        'requires="wind"',
        "schedule=3",
        'kinds=["dialogue"]',
        "subsystems=[cinder.Subsystem]",
        "compile=3",
        "panels=[note]",
    ],
)
def test_a_wrong_argument_is_named(project, arguments):
    project(["rain"], rain=arguments)
    fault = only_fault()
    assert (str(fault.code), fault.location.line) == ("E307", 3) and f"`{arguments.partition('=')[0]}`" in fault.message


def test_a_missing_fragment_is_located(project):
    project(["rain"], rain='schedule="shedule.toml"')
    fault = only_fault()
    assert fault.location.line == 3 and "schedule.toml" in fault.hint


def test_a_fault_in_a_fragment_is_located_in_it(project, write):
    project(["rain"], rain='schedule="schedule.toml"')
    write("rain/schedule.toml", FRAGMENT.format(name="rain", stage="updte"))
    fault = only_fault()
    assert (fault.location.path.name, fault.location.line, fault.hint) == ("schedule.toml", 4, "did you mean `update`?")


def test_a_fragment_cannot_extend(project, write):
    project(["rain"], rain='schedule="schedule.toml"')
    write("rain/schedule.toml", 'kind = "schedule"\nextends = "cinder:schedule"')
    assert only_fault().location.line == 2


def test_an_exception_in_compile_is_located_in_the_plugin(project):
    project(["rain"], rain="compile=lambda project: 1 / 0")
    fault = only_fault()
    assert (fault.location.path.name, fault.location.line) == ("__init__.py", 6) and "`rain`" in fault.message


def test_a_cycle_is_spelled_out(project):
    project(["rain"], rain='requires=["wind"]', wind='requires=["sun"]', sun='requires=["rain"]')
    fault = only_fault()
    assert fault.location.line == 3 and "rain -> wind -> sun -> rain" in fault.message


@pytest.mark.parametrize(
    "arguments",
    [
        'components=[type("Drop", (cinder.Component,), {"__module__": __name__})]',
        'subsystems=[type("Sky", (cinder.Subsystem,), {"id": "sky"})]',
    ],
)
def test_a_clash_names_both_plugins(project, arguments):
    project(["rain", "wind"], rain=arguments, wind=arguments)
    fault = only_fault()
    assert fault.location.line == 4 and "`rain` and `wind`" in fault.message


def test_a_missing_plugin_does_not_make_its_components_faults_too(project, write):
    project(["rain"])
    write("main.toml", 'kind = "scene"\nentities.cloud.Rain = {}')
    assert faults() == ["cinder.toml:3 E307"]
