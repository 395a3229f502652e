"""Compiles an animation manifest into a graph."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cinder import AssetError, FileError
from cinder.extend import (
    AssetServer,
    Code,
    Expression,
    Keys,
    Kind,
    Manifest,
    as_list,
    expression_at,
    kinds_of,
    names_a_file,
    suggest,
)
from cinder.plugins.animation.borrowing import read_clip
from cinder.plugins.animation.graph import (
    BASE,
    ONE,
    ZERO,
    Graph,
    Layer,
    Mention,
    Motion,
    Parameter,
    RootMotion,
    State,
    Transition,
)
from cinder.plugins.animation.tables import MAX_LAYERS, MAX_PARAMETERS

MAX_STATES, MAX_POINTS = 1024, 64
_FADE = 0.2
_STATE_VARIABLES = {"state.time": Kind.NUMBER, "state.progress": Kind.NUMBER, "state.finished": Kind.BOOL}
_RESERVED = ("state", "true", "false", "pi", "tau", "and", "or", "not", "if", "else")

Table = Mapping[str, Any]


def read_graph(assets: AssetServer, path: Path) -> Graph:
    """Raises `ManifestError`."""
    return assets.manifest("animation", path, lambda manifest: _Compiler(manifest, assets).graph())


class _Compiler:
    def __init__(self, manifest: Manifest, assets: AssetServer) -> None:
        self._manifest, self._assets = manifest, assets
        self._mentions: list[Mention] = []
        self._parameters = self._declared()
        self._kinds = kinds_of({name: each.default for name, each in self._parameters.items()}) | _STATE_VARIABLES

    def graph(self) -> Graph:
        manifest, data, assets = self._manifest, self._manifest.data, self._assets
        layers = [self._layer((), BASE, data)]
        for name, table in data.get("layers", {}).items():
            if name == BASE:
                manifest.fault(Code.DUPLICATE, ("layers", name), f"`{BASE}` is the top level's own name", at_key=True)
            layers.append(self._layer(("layers", name), name, table))
        self._limit(("layers",), len(layers), MAX_LAYERS, "layers, with the base")
        events = dict(self._events(*each) for each in data.get("events", {}).items())
        root = None
        if "root_motion" in data and manifest.require(("root_motion",), "joint"):
            root = RootMotion(data["root_motion"]["joint"], data["root_motion"].get("yaw", True))
            self._mentions.append(Mention("joint", root.joint, ("root_motion", "joint")))
        graph = Graph(tuple(layers), self._parameters, events, root, tuple(self._mentions), manifest)
        if "model" in data and (path := manifest.file(("model",), data["model"])):
            try:
                manifest.report.add(*graph.faults_with(assets.model(path), path.name, assets))
            except (AssetError, FileError) as error:
                manifest.fault(Code.ASSET, ("model",), str(error))
        return graph

    def _limit(self, keys: Keys, count: int, most: int, what: str) -> bool:
        if count > most:
            self._manifest.fault(Code.LIMIT, keys, f"there are {count} {what}; the limit is {most}", at_key=True)
        return count <= most

    def _conflict(self, keys: Keys, message: str) -> None:
        self._manifest.fault(Code.CONFLICT, keys, message, at_key=True)

    def _declared(self) -> dict[str, Parameter]:
        manifest, parameters = self._manifest, {}
        for name, given in manifest.data.get("parameters", {}).items():
            keys = ("parameters", name)
            if name in _RESERVED or not name.isidentifier():
                hint = f"a name is letters, digits and `_`, and none of {', '.join(_RESERVED)}"
                manifest.fault(Code.TYPE, keys, f"a parameter cannot be called `{name}`", hint, at_key=True)
            if isinstance(given, dict):
                parameters[name] = Parameter(given.get("default", 0), smoothing=given.get("smoothing", 0))
            else:
                parameters[name] = Parameter(False, trigger=True) if given == "trigger" else Parameter(given)
        self._limit(("parameters",), len(parameters), MAX_PARAMETERS, "parameters")
        return parameters

    def _expression(self, keys: Keys, value: Any, kind: Kind = Kind.NUMBER) -> Expression:
        if any(self._is_lost(("parameters",), self._parameters, word) for word in re.findall(r"\w+", str(value))):
            return ONE
        return expression_at(self._manifest, keys, value, self._kinds, [kind]) or ONE

    def _is_lost(self, keys: Keys, known: Table, name: str) -> bool:
        """Whether a name may be missing from the table at `keys` through a fault that has been reported."""
        return name not in known and self._manifest.has_fault((*keys, name) if known else keys)

    def _layer(self, keys: Keys, name: str, table: Table) -> Layer:
        manifest, tables = self._manifest, table.get("states", {})
        if not tables and not manifest.has_fault((*keys, "states")):
            hint = f'declare one, as in `[{".".join(map(str, (*keys, "states")))}.idle]` with `clip = "Idle"`'
            manifest.fault(Code.MISSING_KEY, keys, f"the {name} layer has no states", hint, at_key=True)
        if not self._limit((*keys, "states"), len(tables), MAX_STATES, "states"):
            return Layer(name, {}, "")
        states = {each: self._state(keys, each, table) for each in tables}
        start = table.get("start", next(iter(states), ""))
        if states and start not in states:
            self._unknown_state(keys, (*keys, "start"), start, states, at_key=False)
        layer = Layer(name, states, start, tuple(self._transitions(keys, (*keys, "from_any"), table, table)))
        self._check_reach(keys, layer, tables)
        return self._overlay(keys, layer, table) if keys else layer

    def _overlay(self, keys: Keys, layer: Layer, table: Table) -> Layer:
        """Adds what only the layers above the base have."""
        mask = table.get("mask")
        if isinstance(mask, dict):
            self._mentions += [Mention("joint", joint, (*keys, "mask", joint), at_key=True) for joint in mask]
        elif mask is not None:
            self._mentions += [Mention("joint", joint, at) for at, joint in _items((*keys, "mask"), mask)]
            mask = dict.fromkeys(as_list(mask), 1.0)
        additive, reference = table.get("additive", False), table.get("reference")
        if reference is not None:
            reference = self._clip((*keys, "reference"), reference)
            if not additive and not self._manifest.has_fault((*keys, "additive")):
                self._conflict((*keys, "reference"), "`reference` is for a layer with `additive = true`")
        weight = self._expression((*keys, "weight"), table.get("weight", 1))
        return replace(layer, weight=weight, mask=mask, additive=additive, reference=reference)

    def _state(self, layer_keys: Keys, name: str, layer: Table) -> State:
        keys, table = (*layer_keys, "states", name), layer["states"][name]
        if not name:
            self._manifest.fault(Code.TYPE, keys, "a state's name cannot be empty", at_key=True)
        if "root_motion" in table and not (
            self._manifest.has_fault(("root_motion",)) or "root_motion" in self._manifest.data
        ):
            self._conflict((*keys, "root_motion"), "the manifest has no `[root_motion]` for this to switch")
        if "scripted" in table and layer_keys:
            self._conflict((*keys, "scripted"), "`Animator.state` sets only the states of the base layer")
        return State(
            self._motion(keys, table),
            table.get("mode", "loop"),
            self._expression((*keys, "speed"), table.get("speed", 1)),
            table.get("root_motion", True),
            tuple(self._transitions(layer_keys, (*keys, "to"), table, layer)),
        )

    def _motion(self, keys: Keys, table: Table) -> Motion | None:
        manifest = self._manifest
        if "clip" in table:
            for other in {"blend", "points"} & table.keys():
                self._conflict((*keys, other), f"this has a `clip`, so it cannot also have `{other}`")
            return Motion(self._clip((*keys, "clip"), table["clip"]))
        if not {"blend", "points"} & table.keys() or not self._has(keys, table, "blend", "points"):
            return None
        axes = [self._expression(at, text) for at, text in _items((*keys, "blend"), table["blend"])]
        points: dict[tuple[float, float], Motion] = {}
        if self._limit((*keys, "points"), len(table["points"]), MAX_POINTS, "points"):
            for at, given in _items((*keys, "points"), table["points"]):
                if point := self._point(at, given, len(axes)):
                    if point.at in points:
                        manifest.fault(Code.DUPLICATE, (*at, "at"), "another point of the blend is at the same place")
                    points[point.at] = point
        return Motion(None, tuple(points.values()), axes[0], [*axes, ZERO][1])

    def _point(self, keys: Keys, table: Table, axes: int) -> Motion | None:
        motion = self._motion(keys, table)
        if not self._has(keys, table, "at", *([] if {"blend", "points"} & table.keys() else ["clip"])):
            return None
        place, speed = as_list(table["at"]), table.get("speed", 1)
        if len(place) != axes:
            wanted = "one number, since `blend` is one expression" if axes == 1 else "two numbers, like `blend`"
            self._manifest.fault(Code.TYPE, (*keys, "at"), f"`at` must be {wanted}")
            return None
        if abs(speed) < 1e-3:
            self._manifest.fault(Code.RANGE, (*keys, "speed"), "a point's `speed` cannot be within 0.001 of 0")
        return motion and replace(motion, at=(place[0], [*place, 0][1]), speed=speed)

    def _has(self, keys: Keys, table: Table, *names: str) -> bool:
        missing = [name for name in names if name not in table]
        for name in missing if not self._manifest.has_fault(keys) else ():
            subject = "the point" if isinstance(keys[-1], int) else f"`{keys[-1]}`"
            self._manifest.fault(Code.MISSING_KEY, keys, f"{subject} needs the key `{name}`", at_key=True)
        return not missing

    def _transitions(self, layer_keys: Keys, keys: Keys, owner: Table, layer: Table) -> Iterator[Transition]:
        fade: Any = layer.get("fade", self._manifest.data.get("fade", _FADE))
        for target, given in owner.get(str(keys[-1]), {}).items():
            at = (*keys, target, "when") if isinstance(given, dict) else (*keys, target)
            table = given if isinstance(given, dict) else {"when": given}
            when = self._expression(at, table.get("when", "state.finished"), Kind.BOOL)
            if target in layer.get("states", {}):
                options = table.get("fade", fade), table.get("interruptible", True), table.get("sync", False)
                yield Transition(target, when, *options)
            else:
                self._unknown_state(layer_keys, (*keys, target), target, layer.get("states", {}), at_key=True)

    def _unknown_state(self, layer_keys: Keys, keys: Keys, name: str, known: Table, *, at_key: bool) -> None:
        if not self._is_lost((*layer_keys, "states"), known, name):
            self._manifest.fault(
                Code.UNKNOWN_NAME, keys, f"unknown state `{name}`", suggest(name, known), at_key=at_key
            )

    def _check_reach(self, keys: Keys, layer: Layer, tables: Table) -> None:
        def targets(transitions: tuple[Transition, ...]) -> list[str]:
            return [each.target for each in transitions if each.when.names or each.when({})]

        if self._manifest.report.count("error") or not self._manifest.complete:  # the fault may be the cause
            return
        reached = set()
        pending = [layer.start, *targets(layer.from_any), *(name for name in tables if tables[name].get("scripted"))]
        while pending:
            if (name := pending.pop()) not in reached:
                reached.add(name)
                pending += targets(layer.states[name].transitions)
        for name in layer.states.keys() - reached:
            hint = f"give another state a `to.{name}`" + ("" if keys else ", or this one `scripted = true`")
            message = f"state `{name}` cannot be reached from `{layer.start}`"
            self._manifest.fault(Code.UNREACHABLE, (*keys, "states", name), message, hint, at_key=True)

    def _clip(self, keys: Keys, name: str, *, at_key: bool = False) -> str:
        """One of another file is known by its path from the project."""
        if names_a_file(name):
            if (path := self._manifest.file(keys, name)) is None:
                return name
            try:
                read_clip(self._assets, path)
            except (AssetError, FileError) as error:
                self._manifest.fault(Code.ASSET, keys, str(error), at_key=at_key)
                return name
            name = self._assets.reference_to(path)
        self._mentions.append(Mention("clip", name, keys, at_key))
        return name

    def _events(self, written: str, table: Table) -> tuple[str, tuple[tuple[float, str], ...]]:
        clip, events = self._clip(("events", written), written, at_key=True), set()
        for name, times in table.items():
            for keys, time in _items(("events", written, name), times):
                self._mentions.append(Mention("event", clip, keys, time=time))
                events.add((time, name))
        return clip, tuple(sorted(events))


def _items(keys: Keys, value: Any) -> list[tuple[Keys, Any]]:
    """The items of a list, or one bare item, each with its keys."""
    return [((*keys, index), item) for index, item in enumerate(value)] if isinstance(value, list) else [(keys, value)]
