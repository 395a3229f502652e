"""A project's compiled plans, described for `cinder graph`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from cinder.authoring.owners import Owners
from cinder.core.log import Log
from cinder.core.subsystems import start_order
from cinder.ecs.world import World
from cinder.project.pipelines import drawing_of
from cinder.project.workspace import Workspace
from cinder.render.components import Camera
from cinder.render.extract.extractor import supplied_variables
from cinder.render.extract.lights import Lights
from cinder.render.graph.choices import choose, size_variables
from cinder.render.graph.plan import FramePlan, Step
from cinder.render.graph.planner import make_plan
from cinder.scene.models import Models
from cinder.scene.spawn import spawn_scene
from cinder.scene.table import SpawnTable


@dataclass(frozen=True)
class Graph:
    data: Mapping[str, Any]
    """For programs."""
    tables: Mapping[str, Sequence[Sequence[str]]]
    """For people: rows of cells, under titles."""
    groups: Mapping[str, Sequence[str]]
    """The nodes, by the box that they are drawn in; "" is none."""
    edges: Sequence[tuple[str, str]]
    idle: Collection[str]
    """The nodes that do not run."""


def frame_graph(workspace: Workspace, table: SpawnTable, size: tuple[int, int]) -> Graph:
    """The plan for the scene as it starts."""
    assert workspace.project.pipeline is not None
    from cinder.render.survey import survey_meshes  # it imports wgpu, which the other graphs can do without

    world = World(workspace.project.registry)
    spawn_scene(table, world, models := Models(world, workspace.content, Log()))
    world.transforms.update_shown()
    lighting = Lights(world, workspace.content, Log()).current()
    pipeline, drawings = workspace.project.pipeline, [*map(drawing_of, list(workspace.project.plugins))]
    extracted = {each.plugin: each.preview(world, workspace.content, size) for each in drawings}
    variables = {**workspace.variables, **pipeline.scene, **lighting.variables, **size_variables(*size)}
    variables |= survey_meshes(world, models, workspace.content)
    cameras = world.read_columns(Camera, world.ids_with((Camera,)))
    variables["camera.auto_exposure"] = bool((cameras["auto_exposure"] & cameras["active"]).any())
    surfaces = {name for each in drawings for kind in each.extractors for name in kind.surfaces_in(world)}
    variables |= {f"scene.{name}_surfaces": True for name in surfaces}
    variables["scene.blended_surfaces"] |= "flat" in surfaces
    plan = make_plan(pipeline, choose(pipeline, variables | supplied_variables(pipeline, extracted)))
    owners, manifest = Owners(workspace.project), workspace.project.manifests["pipeline"]
    assert manifest is not None
    steps = [_described(step) | {"owner": owners.of_entry(manifest, ("passes", step.name))} for step in plan.steps]
    resources = _lifetimes(plan)
    used, saved = _megabytes(plan.bytes), _megabytes(plan.bytes_saved)
    tables: dict[str, Sequence[Sequence[str]]] = {
        f"Passes, in order, at {size[0]}x{size[1]}": [
            [step["name"], step["type"], _flow(step["reads"], step["writes"]), owners.in_a_table(step["owner"])]
            for step in steps
        ],
        "Culled": list(plan.culled.items()),
        "Resources": [
            [each["name"], each["description"], f"slot {each['slot']}", _megabytes(each["bytes"]), _span(each)]
            for each in resources
        ],
        f"Memory: {used} in {len(plan.slots)} slots; aliasing saves {saved}": [],
    }
    if own := sorted({*cameras["pipeline"].tolist()} - {""}):
        tables["Cameras have these pipelines in its place, which --pipeline shows"] = [[each] for each in own]
    data = {"size": size, "passes": plan.passes, "steps": steps, "culled": plan.culled, "resources": resources}
    return Graph(
        data | {"bytes": plan.bytes, "bytes_saved_by_aliasing": plan.bytes_saved},
        tables,
        {"": [*plan.passes, *plan.culled]},
        [(need, step.name) for step in plan.steps if not step.inserted for need in step.needs],
        plan.culled,
    )


def _described(step: Step) -> dict[str, Any]:
    reads = [each.name for each in step.bindings if not each.writable]
    reads += [each.name for each in step.attachments if not each.clear]
    writes = [each.name for each in (step.attachments if step.writes_depth else step.colors)]
    return {
        "name": step.name,
        "type": "inserted" if step.inserted else step.declared.type,
        "reads": list(dict.fromkeys(reads)),
        "writes": writes + [each.name for each in step.bindings if each.writable],
        "needs": step.needs,
    }


def _lifetimes(plan: FramePlan) -> list[dict[str, Any]]:
    names = [*(step.name for step in plan.steps), "the frame's end"]
    return [
        {"name": name, "description": str(slot.spec), "bytes": slot.spec.bytes, "slot": number}
        | {"lifetime": slot.lifetime, "first": names[first], "last": names[last]}
        for number, slot in enumerate(plan.slots)
        for name, first, last in slot.tenants
    ]


def _flow(reads: Sequence[str], writes: Sequence[str]) -> str:
    return f"{', '.join(reads)} -> {', '.join(writes)}".strip()


def _span(resource: Mapping[str, Any]) -> str:
    if resource["lifetime"] == "transient":
        return f"lives from {resource['first']} to {resource['last']}"
    return "last frame's copy" if resource["lifetime"] == "history" else "kept between frames"


def _megabytes(count: int) -> str:
    return f"{count / 2**20:.2f} MB"


def job_graph(workspace: Workspace) -> Graph:
    stages, tables, groups = [], {}, {}
    edges: list[tuple[str, str]] = []
    owners, manifest = Owners(workspace.project), workspace.project.manifests["schedule"]
    assert manifest is not None
    schedule, name_of = owners.whole_schedule(), workspace.project.registry.name_of
    for stage in schedule.stages:
        systems: list[dict[str, Any]] = [
            {"name": each.name, "wave": number, "kernel": each.is_kernel, "query": str(each.query or "")}
            | {"when": each.when.text, "needs": each.needs, "access": each.other_access.spelt(name_of)}
            | {"owner": owners.of_entry(manifest, ("systems", each.name))}
            for number, wave in enumerate(stage.waves, 1)
            for each in wave
        ]
        stages.append({"name": stage.name, "runs": stage.runs, "systems": systems})
        tables[f"{stage.name} ({'once' if stage.runs == 'once' else f'every {stage.runs}'})"] = [
            [
                *(
                    f"wave {each['wave']}",
                    each["name"],
                    "kernel" if each["kernel"] else "python",
                ),
                each["query"],
                f"after {', '.join(each['needs'])}" * bool(each["needs"]),
                f"when {each['when']}" * (each["when"] != "true"),
                owners.in_a_table(each["owner"]),
                f"touches {each['access']}" * bool(each["access"]),
            ]
            for each in systems
        ]
        if systems:
            groups[stage.name] = [each["name"] for each in systems]
            edges += [(need, each["name"]) for each in systems for need in each["needs"]]
    edges += [(earlier[-1], later[0]) for earlier, later in pairwise(groups.values())]
    idle = [each.name for s in schedule.stages for wave in s.waves for each in wave if each.when.text == "false"]
    return Graph({"stages": stages}, tables, groups, edges, idle)


def subsystem_graph(workspace: Workspace) -> Graph:
    owners = Owners(workspace.project)
    workspace.project.plugins.load_all()
    needs = {name: list(kind.dependencies) for name, kind in workspace.project.subsystems.items()}
    order = start_order(needs, disabled=workspace.project.disabled)
    off = {name: "switched off" if name in workspace.project.disabled else "needs one that is off" for name in needs}
    off = {name: reason for name, reason in off.items() if name not in order}
    owner = {name: owners.of_subsystem(name) for name in needs}
    rows = [
        [name, f"needs {', '.join(needs[name])}" * bool(needs[name]), owners.in_a_table(owner[name])] for name in order
    ]
    tables = {"Start order; they stop in reverse": rows} | (
        {"Not started": [[*each] for each in off.items()]} if off else {}
    )
    edges = [(need, name) for name in needs for need in needs[name]]
    data = {"order": order, "dependencies": needs, "not_started": off, "owners": owner}
    return Graph(data, tables, {"": [*order, *off]}, edges, off)
