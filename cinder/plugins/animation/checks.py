"""Checks of a scene's animators."""

from cinder import AssetError, EcsError, ManifestError, Model
from cinder.extend import Code, EntityEntry, fields_of, names_a_file, suggest
from cinder.plugins.animation import parameters
from cinder.plugins.animation.borrowing import borrowed
from cinder.plugins.animation.compiler import read_graph
from cinder.plugins.animation.components import Animator, parse_parameters
from cinder.plugins.animation.graph import Graph

_FIELDS = fields_of(Animator)


def check_entity(entry: EntityEntry) -> None:
    given = entry.values.get(Animator)
    if given is None or "stored_layers" in given:  # a save must open, whatever the game had put in it
        return
    clip, reference, state, initial = (str(given.get(name, "")) for name in ("clip", "graph", "state", "initial"))
    if Model not in entry.values and (clip or reference):
        message = "an Animator plays the `Model` of its own entity, and this has none"
        entry.fault(_FIELDS["graph" if reference else "clip"], Code.MISSING_KEY, message)
    if clip and reference:
        entry.fault(_FIELDS["clip"], Code.CONFLICT, "an Animator takes `clip` or `graph`, not both")
        return
    for name in ("mode",) if reference else ("state", "initial") if clip else ():
        if name in given and given[name] != _FIELDS[name].default:
            needed = "clip" if reference else "graph"
            entry.fault(_FIELDS[name], Code.CONFLICT, f"`{name}` is for an Animator with a `{needed}`")
    graph = read_graph(entry.assets, entry.assets.path_of(reference)) if reference else None
    if graph:
        _check_start(entry, graph, state, initial)
    if source := str(entry.values.get(Model, {}).get("source", "")):
        model = entry.assets.model(path := entry.assets.path_of(source))
        if names_a_file(clip):
            try:
                borrowed(entry.assets, model, clip)
            except AssetError as error:
                entry.fault(_FIELDS["clip"], Code.ASSET, str(error))
        elif clip and clip not in (names := [each.name for each in model.clips]):
            entry.fault(_FIELDS["clip"], Code.UNKNOWN_NAME, f"{path.name} has no clip `{clip}`", suggest(clip, names))
        if graph and (faults := list(graph.faults_with(model, path.name, entry.assets))):
            raise ManifestError(*faults)


def _check_start(entry: EntityEntry, graph: Graph, state: str, initial: str) -> None:
    if state and state not in (states := graph.layers[0].states):
        entry.fault(_FIELDS["state"], Code.UNKNOWN_NAME, f"the graph has no state `{state}`", suggest(state, states))
    for name, value in (parse_parameters(initial) or {}).items():
        try:
            parameters.checked(graph, name, value)
        except EcsError as error:
            code = Code.TYPE if name in graph.parameters else Code.UNKNOWN_NAME
            entry.fault(_FIELDS["initial"], code, *str(error).split("; ", 1))
