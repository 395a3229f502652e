"""Compiles a playtest manifest against its scene's project."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from cinder.core.errors import suggest
from cinder.core.files import display_path
from cinder.input.language import WIDTHS, unknown_control
from cinder.manifest.diagnostics import Code, Location, ManifestError
from cinder.manifest.document import Keys
from cinder.manifest.expression import kinds_of
from cinder.manifest.functions import NUMERIC, Kind, kind_of
from cinder.manifest.grammar import TextError
from cinder.manifest.manifest import Manifest, as_list
from cinder.manifest.settings import flattened
from cinder.platform.events import Value
from cinder.playtest.checks import Check, compile_check
from cinder.playtest.random_play import RandomInput
from cinder.playtest.steering import Steering, Target, usable_bindings
from cinder.project.mentions import Mentions
from cinder.project.overrides import setting_overrides
from cinder.project.references import names_element
from cinder.project.workspace import Workspace

QUITTING = "quitting"
"""The variable that says whether the game has asked to quit."""
FAILURE, DIFFERENCE = "failure.png", "difference.png"
"""The pictures that a failure leaves among the screenshots."""
Held = tuple[int, str]
"""A player and a control."""
_WITHIN = 600
_NEEDS = {"within": ("until", "go_to"), "radius": ("go_to",), "steer": ("go_to",), "tolerance": ("compare",)}
_NEEDS |= {"avoid": ("random",)}


@dataclass(frozen=True)
class Step:
    keys: Keys
    restart: Path | None
    player: int | None
    steer: str | None
    hold: Mapping[Held, Value]
    press: Mapping[Held, Value]
    random: RandomInput | None
    text: str
    click: str | None
    drag: tuple[str, ...]
    point_at: Target | None
    ticks: int
    """The least that it lasts."""
    timed: bool
    """Whether `ticks` was given, and so is also the most."""
    until: Check | None
    route: tuple[Target, ...]
    radius: float
    within: int
    always: tuple[Check, ...]
    expect: tuple[Check, ...]
    screenshot: str | None
    compare: Path | None
    tolerance: float


@dataclass(frozen=True)
class Playtest:
    name: str
    scene: Path
    root: Path
    """The project's folder."""
    options: Mapping[str, Any]
    """For the App."""
    tick_rate: int
    steering: Steering
    steps: tuple[Step, ...]
    locate: Callable[[Keys], Location]


def compile_playtest(manifest: Manifest, project_of: Callable[[Path], Workspace]) -> Playtest | None:
    """Faults go to the manifest's report. `project_of` gives a scene's project."""
    data = manifest.data
    scene = manifest.file(("scene",), data["scene"]) if "scene" in data else None
    if scene is None:
        return None
    compiler = _Compiler(manifest, scene, project_of)
    always = compiler.checks(("always",), data.get("always", []))
    # The schema drops the whole list for one bad step; the others are then checked once that is mended.
    steps = tuple(compiler.step(("steps", index), table, always) for index, table in enumerate(data.get("steps", [])))
    steering = Steering(**data.get("steering", {}))
    if steered := next((step for step in steps if step.route), None):
        entity = next((steering.entity for step in steps if step.route and not step.steer), steered.steer)
        compiler.check_steering(replace(steering, entity=str(entity)), (*steered.keys, "go_to"))
    options = {"seed": 0, "width": 640, "height": 360}
    options = {key: int(data.get(key, default)) for key, default in options.items()}
    name = data.get("name", display_path(manifest.layers[-1].path))
    return Playtest(
        name=name,
        scene=scene,
        root=project_of(scene).project.root,
        options=options | {"overrides": setting_overrides(manifest, project_of(scene).settings)},
        tick_rate=project_of(scene).project.tick_rate,
        steering=steering,
        steps=steps,
        locate=manifest.locate,
    )


class _Compiler:
    def __init__(self, manifest: Manifest, scene: Path, project_of: Callable[[Path], Workspace]) -> None:
        self._manifest, self._scene, self._project_of = manifest, scene, project_of
        self._workspace = project_of(scene)
        self._mentions = Mentions(self._root, self._workspace.project.code, also=[scene])
        self._variables = kinds_of(self._workspace.variables) | {QUITTING: Kind.BOOL}
        self._elements: list[str] | None = []
        self._menu_controls: tuple[str, ...] = ()
        self._pictures = {FAILURE, DIFFERENCE}
        self._variables |= kinds_of({"menu": "", "focus": ""})
        if "cinder:ui" in self._workspace.project.plugins.loaded:
            self._read_ui()

    def _read_ui(self) -> None:
        from cinder.plugins.ui.library import chosen_ui

        try:
            if ui := chosen_ui(self._workspace.content):
                self._elements, self._menu_controls = list(ui.elements), tuple(ui.controls)
                self._variables |= kinds_of({f"ui.{name}": value for name, value in ui.values.items()})
        except ManifestError:  # reported with the project
            self._elements = None

    def step(self, keys: Keys, table: Mapping[str, Any], always: tuple[Check, ...]) -> Step:
        self._check_keys(keys, table)
        player = int(table["player"]) if "player" in table else None
        tables = [
            (keys, table),
            *(((*keys, "also", number), each) for number, each in enumerate(table.get("also", ()))),
        ]
        hold, press = (
            {
                (int(own.get("player", 0)), control): value
                for place, own in tables
                for control, value in self._controls((*place, key), own.get(key, [])).items()
            }
            for key in ("hold", "press")
        )
        until = self.checks((*keys, "until"), table.get("until", []))
        if "steer" in table and (hint := self._name_hint(table["steer"])):
            self._manifest.fault(Code.UNKNOWN_NAME, (*keys, "steer"), f"unknown entity `{table['steer']}`", hint)
        return Step(
            keys=keys,
            restart=self._restart((*keys, "restart"), table.get("restart", False)),
            player=player,
            steer=table.get("steer"),
            hold=hold,
            press=press,
            random=self._random(keys, table) if "random" in table else None,
            text=table.get("type", ""),
            click=table.get("click"),
            drag=tuple(table.get("drag", ())),
            point_at=self._point((*keys, "point_at"), table["point_at"]) if "point_at" in table else None,
            ticks=int(table.get("ticks", bool(hold or press or table.keys() & {"type", "click", "drag", "point_at"}))),
            timed="ticks" in table,
            until=until[0] if until else None,
            route=self._route((*keys, "go_to"), table.get("go_to", [])),
            radius=table.get("radius", 0.5),
            within=int(table.get("within", _WITHIN)),
            always=always + self.checks((*keys, "always"), table.get("always", [])),
            expect=self.checks((*keys, "expect"), table.get("expect", [])),
            screenshot=self._screenshot((*keys, "screenshot"), table.get("screenshot")),
            compare=self._picture((*keys, "compare"), table["compare"]) if "compare" in table else None,
            tolerance=table.get("tolerance", 0.01),
        )

    def checks(self, keys: Keys, given: str | list[str]) -> tuple[Check, ...]:
        checks, project = [], self._workspace.project
        compile = partial(
            compile_check,
            registry=project.registry,
            variables=self._variables,
            check_name=self._name_hint,
            elements=self._elements,
            choices={
                **project.manifest.choices,
                "menu": (elements := ["", *self._elements] if self._elements else []),
                "focus": elements * ("]" not in str(given)),
            },
        )
        for index, text in enumerate(as_list(given)):
            try:
                checks.append(compile(text))
            except TextError as error:
                if self._elements is None and re.search(r"\bui\.", text):
                    continue
                if project.code.complete or error.code is not Code.UNKNOWN_COMPONENT:
                    where = (*keys, index) if isinstance(given, list) else keys
                    self._manifest.fault(
                        error.code or Code.EXPRESSION, where, str(error), error.hint, inside=error.offset
                    )
        return tuple(checks)

    def check_steering(self, steering: Steering, first_use: Keys) -> None:
        def fault(key: str, message: str, hint: str) -> None:
            given = key in self._manifest.data.get("steering", {})
            hint = hint if given else f"set `steering.{key}`; {hint}"
            self._manifest.fault(Code.UNKNOWN_NAME, ("steering", key) if given else first_use, message, hint)

        for key, name in {"entity": steering.entity, "camera": steering.camera}.items():
            if isinstance(name, str) and (hint := self._name_hint(name)):
                fault(key, f"unknown entity `{name}`, which `go_to` needs", hint)
        input_map = self._workspace.project.input_map
        bindings = [each for slot, own in input_map.bindings.items() if slot[1] == steering.action for each in own]
        if input_map.widths.get(steering.action) != 2:
            hint = suggest(steering.action, [action for action, width in input_map.widths.items() if width == 2])
            fault("action", f"`go_to` needs an action of two axes, and `{steering.action}` is not one", hint)
        elif not usable_bindings(bindings, steering.device):
            fault("device", f"`{steering.action}` has no binding to steer with", "it takes a stick or a `dpad`")

    def _check_keys(self, keys: Keys, table: Mapping[str, Any]) -> None:
        fault = self._manifest.fault
        if not table:
            fault(Code.MISSING_KEY, keys, "the step is empty", "write `{ ticks = 1 }` to let a tick pass")
        for key, needs in _NEEDS.items():
            if key in table and not any(need in table for need in needs):
                fault(Code.CONFLICT, (*keys, key), f"`{key}` needs `{'` or `'.join(needs)}`", at_key=True)
        if "random" in table and not table.keys() & {"ticks", "until", "go_to"}:
            fault(Code.CONFLICT, (*keys, "random"), "`random` needs `ticks`, `until` or `go_to`", at_key=True)
        for key in ("click", "drag") if self._elements is not None else ():
            for name in as_list(table.get(key, [])):
                if not names_element(name, self._elements or ()):
                    self._manifest.unknown((*keys, key), "UI element", name, self._elements)
        if "ticks" in table and ("until" in table or ("within" in table and "go_to" in table)):
            hint = "`ticks` is how long the step lasts, and `within` limits how long it may take"
            fault(Code.CONFLICT, (*keys, "ticks"), "`ticks` cannot go with `until` or `within`", hint, at_key=True)

    def _controls(self, keys: Keys, given: Any) -> dict[str, Value]:
        if isinstance(given, dict):
            items = [((*keys, *own), name, value) for name, own, value in flattened(given)]
        else:
            items = [((*keys, index), name, 1.0) for index, name in enumerate(as_list(given))]
        controls: dict[str, Value] = {}
        for where, name, value in items:
            where, width = keys if isinstance(given, str) else where, WIDTHS.get(name.lower())
            if width is None:
                message, hint = unknown_control(name)
                hint = (
                    "a playtest presses controls, not actions; " * (name in self._workspace.project.input_map.widths)
                    + hint
                )
                self._manifest.fault(Code.BINDING, where, message, hint, at_key=isinstance(given, dict))
            elif kind_of(value) is not NUMERIC[width - 1]:
                hint = f'write `{{ "{name}" = {"[0, 1]" if width == 2 else 1} }}`'
                self._manifest.fault(Code.TYPE, where, f"`{name}` takes {width} number(s)", hint)
            else:
                controls[name.lower()] = (value[0], value[1]) if width == 2 else value
        return controls

    def _random(self, keys: Keys, table: Mapping[str, Any]) -> RandomInput:
        avoided = self._inputs((*keys, "avoid"), table.get("avoid", []))
        if table["random"] is not True:
            return RandomInput(self._inputs((*keys, "random"), table["random"]), avoided, in_menus=())
        actions = tuple(self._workspace.project.input_map.widths)
        if not (actions or self._menu_controls):
            hint = 'list the controls to press, as in `random = ["key.left", "key.right"]`'
            self._manifest.fault(Code.CONFLICT, (*keys, "random"), "the project has no actions to play", hint)
        return RandomInput(actions, avoided, in_menus=self._menu_controls)

    def _inputs(self, keys: Keys, given: str | list[str]) -> tuple[str, ...]:
        """Actions and controls."""
        actions, names = self._workspace.project.input_map.widths, []
        for index, name in enumerate(as_list(given)):
            where = (*keys, index) if isinstance(given, list) else keys
            if name in actions or name.lower() in WIDTHS:
                names.append(name if name in actions else name.lower())
            elif "." in name:
                self._manifest.fault(Code.BINDING, where, *unknown_control(name))
            else:
                self._manifest.unknown(where, "action", name, actions)
        return tuple(names)

    def _route(self, keys: Keys, given: Any) -> tuple[Target, ...]:
        single = isinstance(given, str) or (bool(given) and kind_of(given[0]) is Kind.NUMBER)
        route: list[Target] = []
        for where, target in [(keys, given)] if single else [((*keys, n), each) for n, each in enumerate(given)]:
            if kind_of(target) is Kind.VEC3:
                route.append((target[0], target[1], target[2]))
            elif not isinstance(target, str):
                self._manifest.fault(Code.TYPE, where, "a target is an entity's name, or a point of 3 numbers")
            elif hint := self._name_hint(target):
                self._manifest.fault(Code.UNKNOWN_NAME, where, f"unknown entity `{target}`", hint)
            else:
                route.append(target)
        return tuple(route)

    def _point(self, keys: Keys, given: Any) -> Target | None:
        if not isinstance(given, str) and kind_of(given) is not Kind.VEC3:
            self._manifest.fault(Code.TYPE, keys, "`point_at` takes an entity's name, or a point of 3 numbers")
            return None
        return next(iter(self._route(keys, given)), None)

    def _restart(self, keys: Keys, given: str | bool) -> Path | None:
        if isinstance(given, bool):
            return self._scene if given else None
        if (scene := self._manifest.file(keys, given)) and self._project_of(scene).content.root != self._root:
            self._manifest.fault(Code.CONFLICT, keys, f"`{given}` belongs to another project than the first scene")
        return scene

    def _screenshot(self, keys: Keys, name: str | None) -> str | None:
        path = PurePosixPath((name or "").replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts or ":" in str(path):
            self._manifest.fault(
                Code.TYPE, keys, "a screenshot stays in the artifacts folder, so its path is a plain one"
            )
        elif name and str(path).casefold() in self._pictures:
            message = f"another step, or a failure, writes `{name}` too, so one of the two pictures would be lost"
            self._manifest.fault(Code.DUPLICATE, keys, message, "give it another name")
        self._pictures.add(str(path).casefold())
        return name and str(path)

    def _picture(self, keys: Keys, name: str) -> Path:
        """It may not exist yet."""
        return self._manifest.place(keys, name) or self._root

    @property
    def _root(self) -> Path:
        return self._workspace.content.root

    def _name_hint(self, name: str) -> str | None:
        if self._mentions.has(word := re.split(r"[/\[]", name)[0]):
            return None
        return suggest(word, filter(None, self._workspace.compile_scene(self._scene).stems))
