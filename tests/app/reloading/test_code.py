import sys

import pytest

from tests.support import run

WALKER = """
class Walker(Component):
    speed = fields.Float(1.0)
    steps = fields.Int()
def walk(ctx, walker: Walker):
    walker.steps += 1
"""
WALK = 'walk = { run = "logic:walk", query = "mut Walker" }'


@pytest.fixture
def walking(game):
    app = run(game("a.Walker = {}\nb.Walker.speed = 2.5", WALKER, WALK), 10)
    app.kind = sys.modules["logic"].Walker
    app.a, app.b = (app.world.entity(name)[app.kind] for name in "ab")
    return app


def test_component_is_the_same_class_with_the_same_data(walking, edit):
    walking.a.steps = 1000
    edit(walking, "logic.py", "+= 1", "-= 1")
    assert sys.modules["logic"].Walker is walking.kind and 990 < walking.a.steps < 1010
    assert walking.a.steps - run(walking, 3).a.steps == 3


def test_added_field_has_its_default_and_the_others_keep_their_values(walking, edit):
    edit(walking, "logic.py", "    steps =", '    mood = fields.Enum(["calm", "cross"], "cross")\n    steps =')
    assert (walking.b.mood, walking.b.speed, walking.b.steps) == ("cross", 2.5, 14)


def test_changed_default_reaches_the_scenes_entities_that_relied_on_it(walking, edit):
    edit(walking, "logic.py", "Float(1.0)", "Float(4.0)")
    assert (walking.a.speed, walking.b.speed) == (4, 2.5)


def test_field_of_a_new_type_keeps_what_fits_and_says_what_does_not(walking, edit, capsys):
    edit(walking, "logic.py", "fields.Int()", "fields.Float()")
    assert walking.a.steps == 14.0 and not capsys.readouterr().err
    edit(walking, "logic.py", "fields.Float()", "fields.Vec2()")
    assert walking.a.steps.max() <= 4 and "`Walker.steps` had values that do not fit" in capsys.readouterr().err


def test_renamed_field_waits_for_the_scene_that_uses_it(walking, edit, shown, capsys):
    edit(walking, "logic.py", "speed", "pace")
    assert "scene.toml:4" in shown(walking) and walking.b.speed == 2.5 and walking.b.steps == 14
    edit(walking, "scene.toml", "speed", "pace")
    assert walking.b.pace == 2.5 and not shown(walking) and "`Walker.speed` are dropped" in capsys.readouterr().err


def test_import_that_fails_halfway_leaves_the_classes_as_they_were(walking, edit, shown):
    module = sys.modules["logic"]
    edit(walking, "logic.py", "    steps = fields.Int()", "1 / 0")
    assert "ZeroDivisionError" in shown(walking) and walking.a.steps == 14 and sys.modules["logic"] is module


def test_component_cannot_become_a_resource(game, edit, shown):
    app = edit(game("", "class Tag(Component): pass"), "logic.py", "Component", "Resource")
    assert "`Tag` has become another kind of class" in shown(app)
    assert not shown(edit(app, "logic.py", "Resource", "Component"))


def test_living_objects_get_the_new_methods_and_keep_their_attributes(game, edit):
    logic = """
        import dataclasses, enum
        class Mode(enum.Enum):
            ON = 1
        @dataclasses.dataclass
        class Tally:
            count: int = 0
            def add(self): self.count += 1
        class Mine(Game):
            def start(self, app): self.tally, self.mode = Tally(), Mode.ON
            def update(self, app, dt):
                super().update(app, dt)
                assert isinstance(self.tally, Tally) and self.mode is Mode.ON
                self.tally.add()
    """
    app = edit(game("", logic, project='game = "logic:Mine"'), "logic.py", "+= 1", "+= 0")
    assert 0 < app.game.tally.count == run(app, 3).game.tally.count


def test_only_the_edited_module_and_its_importers_run_again(game, edit, write):
    write("pack/__init__.py", "")
    write("pack/steady.py", "SEEN = []")
    write("pack/late.py", "VALUE = 1")
    write(
        "pack/work.py",
        "from . import steady\ndef work(ctx):\n    from . import late\n    steady.SEEN.append(late.VALUE)",
    )
    app = run(game(systems='work.run = "pack.work:work"'))
    seen = sys.modules["pack.steady"].SEEN
    edit(app, "pack/late.py", "1", "2")
    assert (seen[0], seen[-1]) == (1, 2) and sys.modules["pack.steady"].SEEN is seen


def test_module_that_is_imported_before_it_exists_is_found_once_it_does(walking, edit, write, notice, shown):
    edit(walking, "logic.py", "def walk(ctx, walker: Walker):\n    walker.steps += 1", "from moves import walk")
    assert "No module named 'moves'" in shown(walking)
    write("moves.py", "def walk(ctx, walker):\n    walker.steps[:] = -1")
    assert notice(walking).a.steps == -1 and edit(walking, "moves.py", "-1", "-2").a.steps == -2


def test_reload_wakes_no_system_that_waits_for_added_entities(game, edit):
    app = run(
        game(
            "a = { Walker = {}, Transform = {} }",
            WALKER.replace(": Walker)", ", _)"),
            WALK.replace("mut Walker", "mut Walker, added Transform"),
        )
    )
    edit(app, "logic.py", "+= 1", "+= 10")
    assert app.world.entity("a")[sys.modules["logic"].Walker].steps == 1


def test_ui_reads_a_field_through_a_code_reload_and_holds_back_its_removal(game, edit, write, shown):
    write("ui.toml", 'kind = "ui"\nelements.note = { type = "text", text = "{a.Walker.speed}" }')
    app = game("a.Walker = {}", WALKER, project='ui = "ui.toml"')
    assert edit(app, "logic.py", "Float(1.0)", 'String("fast")').ui.text("note") == "fast"
    assert edit(app, "logic.py", "speed", "pace").ui.text("note") == "fast" and "ui.toml:2" in shown(app)
    assert edit(app, "ui.toml", "speed}", "pace}!").ui.text("note") == "fast!" and not shown(app)


def test_only_the_kernel_whose_meaning_changed_is_compiled_again(game, edit):
    logic = WALKER.replace("def walk", "STRIDE = 1\n@kernel\ndef walk").replace(
        "walker.steps += 1", "walker.steps[0] += STRIDE"
    )
    app = game("a.Walker = {}", logic, WALK)
    (compiled,), walker = (
        sys.modules["logic"].walk.versions.values(),
        app.world.entity("a")[sys.modules["logic"].Walker],
    )
    edit(app, "logic.py", "STRIDE = 1", "OTHER = 5\nSTRIDE = 1")
    assert sys.modules["logic"].OTHER == 5 and [*sys.modules["logic"].walk.versions.values()] == [compiled]
    assert edit(app, "logic.py", "STRIDE = 1", "STRIDE = 1000") and walker.steps > 1000


def test_kernel_follows_edits_of_another_modules_table_and_ufunc(game, edit, write):
    write("tables.py", "import numba, numpy\nSTRIDES = numpy.array([1])\nscaled = numba.vectorize(lambda x: x * 1)")
    logic = WALKER.replace("def walk", "import tables\n@kernel\ndef walk")
    app = game("a.Walker = {}", logic.replace("steps += 1", "steps[0] = tables.scaled(tables.STRIDES[0])"), WALK)
    walker = app.world.entity("a")[sys.modules["logic"].Walker]
    assert run(edit(app, "tables.py", "[1]", "[30]")) and walker.steps == 30
    assert run(edit(app, "tables.py", "x * 1", "x * 200")) and walker.steps == 6000


def test_kernel_follows_a_fields_new_type(game, edit):
    logic = WALKER.replace("def walk", "@kernel\ndef walk").replace("steps += 1", "steps[0] += walker.speed[0]")
    app = run(game("a.Walker.speed = 2.5", logic, WALK), 4)
    walker = app.world.entity("a")[sys.modules["logic"].Walker]
    assert walker.steps == 8
    before = edit(app, "logic.py", "fields.Int()", "fields.Float()") and walker.steps
    assert run(app, 3) and walker.steps == before + 7.5


def test_a_class_that_takes_or_gives_up_a_builtins_name_changes_the_scene(game, edit, shown):
    app, own = game("a.Camera = {}", "# here\n"), "class Camera(Component):\n    zoom = fields.Float(2)"
    builtin = sys.modules["logic"].Camera
    assert app.world.query("Camera").count == 1
    edit(app, "logic.py", "# here", own)
    assert app.world.entity("a")[sys.modules["logic"].Camera].zoom == 2 and builtin not in app.world.entity("a")
    assert (app.world.query("Camera").count, app.world.query("cinder:Camera").count) == (1, 0)
    edit(app, "logic.py", own, "")
    assert builtin in app.world.entity("a") and app.world.query("Camera").count == 1 and not shown(app)


def test_reloading_leaves_pythons_class_statement_alone(walking, edit):
    edit(walking, "logic.py", "class Walker", "build = __build_class__\nclass Walker")
    assert sys.modules["logic"].build is __build_class__ and sys.modules["logic"].Walker is walking.kind


def test_array_of_another_length_keeps_the_items_that_fit(game, edit):
    app = game("it.Bag = {}", "class Bag(Component):\n    counts = fields.Array(fields.Int(), 3)")

    def bag():
        return app.world.entity("it")[app.world.registry.get("Bag")]

    bag().counts = [1, 2, 3]
    edit(app, "logic.py", "Int(), 3", "Int(), 4")
    assert bag().counts.tolist() == [1, 2, 3, 0]
    edit(app, "logic.py", "Int(), 4", "Float(), 2")
    assert bag().counts.tolist() == [1, 2]


def test_field_that_a_material_reads_is_not_lost_to_a_typo(game, write, edit, shown):
    write("m.toml", 'kind = "material"\nshader = "m.wgsl"\ninstance = "Blade.phase"')
    write("m.wgsl", "fn surface(in: Fragment, s: Surface) -> Surface { return s; }")
    logic = "class Blade(Component):\n    phase = fields.Float()"
    app = game('grass = { Mesh = {}, Material.source = "m.toml", Blade = {} }', logic)
    blade = app.world.entity("grass")[app.world.registry.get("Blade")]
    blade.phase = 7
    assert "no field `phase`" in shown(edit(app, "logic.py", "phase", "phaze"))
    assert not shown(edit(app, "logic.py", "phaze", "phase")) and blade.phase == 7
    edit(app, "logic.py", "phase", "sway")
    assert not shown(edit(app, "m.toml", "phase", "sway")) and blade.sway == 0
