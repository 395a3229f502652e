"""What geometry steps share: the pipeline of each kind of mesh, and drawing from a list that the GPU has made."""

from collections.abc import Callable, Container, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

import numpy as np

from cinder.assets.mesh import LINES
from cinder.core.arrays import Array
from cinder.gfx.commands import Commands
from cinder.gfx.resources import Buffer
from cinder.render.execute.atlas import Place
from cinder.render.execute.batches import Batch
from cinder.render.execute.bindings import reads_alike
from cinder.render.execute.candidates import Wanted
from cinder.render.execute.codegen import draws_layers
from cinder.render.execute.draw_lists import DrawLists
from cinder.render.execute.fitting import fitted
from cinder.render.execute.gpu_scene import GpuScene
from cinder.render.execute.memory import Resource
from cinder.render.execute.mesh_pages import Page
from cinder.render.execute.shot import Shot
from cinder.render.execute.steps import ReadyStep
from cinder.render.execute.variant import Variant
from cinder.render.execute.views import View
from cinder.render.graph.plan import Step

T = TypeVar("T")

DEBUG_LINES = Variant(LINES, colored=True, alpha="blend", unlit=True)


def _is_depth_only(step: Step) -> bool:
    return not step.colors and "discard" not in step.declared.words and "vertex" not in step.declared.hooks


def _draws_hulls(step: Step) -> bool:
    """A camera's passes share lists, and so indices."""
    return _is_depth_only(step) and not step.declared.wireframe and step.declared.view != "camera"


def _is_from_outside(step: Step) -> bool:
    return _draws_hulls(step) and step.declared.view == "sun" and step.declared.cull == "none"


def variants_drawn(step: Step, variant: Variant) -> Iterator[Variant]:
    """What a geometry step needs pipelines for, if it is to draw meshes of this variant."""
    casts_none = variant.is_drawn_by("flat") or (variant.is_blended and bool(variant.reads))
    if casts_none and step.declared.view != "camera":
        return
    if step.declared.draws_world and variant.is_drawn_by(step.declared.draw):
        yield variant.for_depth() if _is_depth_only(step) else variant
        if _is_from_outside(step) and variant.for_depth() is not variant and not (variant.skinned or variant.morphed):
            yield variant.for_depth()._replace(closed=True)


class Bound(NamedTuple):
    """What a batch's draws bind."""

    pipeline: Any = None
    group: Any = None
    page: Page | None = None
    indices: Buffer | None = None
    reads: Any = None
    inputs: Any = None
    """The pass's own group, of which a material with many textures has a smaller one."""

    def set_after(self, last: "Bound", commands: Commands) -> None:
        assert self.page is not None and self.indices is not None
        if self.pipeline is not last.pipeline:
            commands.set_pipeline(self.pipeline)
        if self.inputs is not None and self.inputs is not last.inputs:
            commands.set_bind_group(1, self.inputs)
        if self.group is not last.group:
            commands.set_bind_group(2, self.group)
        if self.reads is not None and self.reads is not last.reads:
            commands.set_bind_group(3, self.reads)
        if self.page is not last.page:
            for slot, buffer in enumerate(filter(None, (self.page.vertices, self.page.skin)), 1):
                commands.set_vertex_buffer(slot, buffer)
        if self.indices is not last.indices:
            commands.set_index_buffer(self.indices)


class GeometryStep(ReadyStep):
    follows_frames = True

    def __init__(self, step: Step, resources: Sequence[Resource], gpu_scene: GpuScene) -> None:
        super().__init__(step, resources, gpu_scene)
        declared = step.declared
        indices: Any = "edges" if declared.wireframe else "hulls" if _draws_hulls(step) else "surfaces"
        indices = "layers" if draws_layers(step) else indices
        self._wanted = Wanted(declared.draw, (), declared.view != "camera", indices)
        self._read_groups: dict[Any, Any] = {}
        self._depth_only = _is_depth_only(step)
        self._clears = any(planned.clear for planned in step.attachments)
        self._tests = step.culling is None or step.culling.tests
        self._is_occluder = step.culling is not None and step.culling.occluder == step.name
        self._pipelines: dict[tuple[Variant, bool], Any] = {}
        self._runs: tuple[object, list[tuple[Bound, list[int]]]] = (None, [])

    def begin(self, shot: Shot) -> None:
        """A camera's query leaves shadows alone: what it does not show still stands in the light."""
        declared = self.step.declared
        queries = (declared.query, shot.query if declared.view == "camera" else None)
        self._wanted = self._wanted._replace(queries=tuple(filter(None, queries)))
        super().begin(shot)

    def forget_groups(self) -> None:
        super().forget_groups()
        self._read_groups, self._runs = {}, (None, [])

    def _reads_of(self, variant: Variant) -> Any:
        """Bind group 3."""
        if (key := (variant.reads, variant.displaces)) not in self._read_groups:
            givens, resources = self._gpu_scene.givens, []
            planned = {each.name: each for each in self.step.for_materials}
            for name, spec in variant.reads:
                fits = name in planned and reads_alike(planned[name].spec, spec)
                resources += givens.bound(self._resources[planned[name].slot] if fits else givens.blank(spec), spec)
            layout = self._gpu_scene.programs.reads_layout(variant)
            self._read_groups[key] = self._gpu_scene.device.bind_group(layout, resources)
        return self._read_groups[key]

    def forget_materials(self, kept: Container[Any]) -> None:
        """Drops the pipelines of materials whose `shader_files` are not `kept`."""
        for key in [key for key in self._pipelines if key[0].shader_files and key[0].shader_files not in kept]:
            del self._pipelines[key]
        self._runs = (None, [])

    def _pipeline(self, variant: Variant, mirrored: bool) -> Any:
        if (variant, mirrored) not in self._pipelines:
            self._pipelines[variant, mirrored] = self._gpu_scene.programs.pipeline(self.step, variant, mirrored)
        return self._pipelines[variant, mirrored]

    def _selected(self, shot: Shot) -> Array | None:
        return shot.frame.select(self._wanted.queries)

    def _shared(self, shot: Shot, key: tuple[Any, ...], make: Callable[[], T]) -> T:
        """The same one in each of the camera's plans."""
        if key not in shot.kept:
            shot.kept[key] = make()
        found: T = shot.kept[key]
        return found

    def _lists(self, shot: Shot, key: object) -> DrawLists:
        gpu_scene, wanted = self._gpu_scene, self._wanted
        return self._shared(
            shot, (key, wanted), lambda: DrawLists(gpu_scene.candidates(wanted), gpu_scene, shot.memory)
        )

    def _bound_for(self, batch: Batch, mirrored: bool) -> Bound:
        variant = batch.depth_variant if self._depth_only else batch.variant
        if self._wanted.uses_hull(batch) and batch.data.hull and batch.data.hull.is_closed:
            variant = variant._replace(closed=_is_from_outside(self.step))
        step, fitting = fitted(self.step, variant)
        group = self._gpu_scene.batches.group(batch, self._depth_only, is_packed=fitting.is_packed)
        indices, reads = self._wanted.indices_of(batch)[0], self._reads_of(variant) if variant.reads else None
        return Bound(self._pipeline(variant, mirrored), group, batch.mesh.page, indices, reads, self._inputs_of(step))

    def _inputs_of(self, step: Step) -> Any:
        """Bind group 1, for this step or for it with fewer bindings."""
        if step is self.step:
            return self._group()
        if step.bindings not in self._read_groups:
            self._read_groups[step.bindings] = self._new_group(step)
        return self._read_groups[step.bindings]

    def _draw_list(self, commands: Commands, lists: DrawLists, number: int, place: int) -> tuple[Buffer, int, int]:
        """Neighbours that bind the same are one command. Returns the draws, as `Drawn.indirect` has them."""
        candidates, last = lists.candidates, Bound()
        if self._runs[0] is not candidates.members:
            bound = [self._bound_for(*member) for member in candidates.members]
            runs = groupby(range(len(bound)), bound.__getitem__)
            self._runs = candidates.members, [(each, list(groups)) for each, groups in runs]
        first_byte, first_draw = 4 * place * candidates.entry_count, number * candidates.draw_count
        starts = [*candidates.groups["first_draw"].tolist(), candidates.draw_count]
        commands.set_vertex_buffer(0, lists.entries.buffer, first_byte)
        for each, groups in self._runs[1]:
            each.set_after(last, commands)
            last, start = each, starts[groups[0]]
            if "indirect-first-instance" in self._gpu_scene.device.features:
                commands.draw_indirect(lists.draws.buffer, first_draw + start, starts[groups[-1] + 1] - start)
                continue
            for group in candidates.groups[groups]:  # each draw starts at instance 0, so the list moves to meet it
                for level in range(group["levels"] * (group["first_item"] < group["end_item"])):
                    commands.set_vertex_buffer(
                        0, lists.entries.buffer, first_byte + 4 * int(group["first_entries"][level])
                    )
                    commands.draw_indirect(lists.draws.buffer, first_draw + int(group["first_draw"]) + level, 1)
        return lists.draws.buffer, first_draw, candidates.draw_count

    def _due_tiles(self, shot: Shot) -> dict[Place, View]:
        """The atlas's tiles or, if its texture is kept, those of them that have changed."""
        gpu_scene, step, atlas = self._gpu_scene, self.step, self._gpu_scene.atlas
        if step.depth is None or self._resources[step.depth.slot] not in self._kept:
            return atlas.views_of(atlas.tiles)
        shared = (self._kept, self._inputs, step.choice, step.culling, shot.lod_error, id(self._selected(shot)))
        if gpu_scene.drawn.get(key := (step.name, "tiles"), (None,))[0] != shared:
            gpu_scene.drawn[key] = shared, np.zeros_like(atlas.revisions)
        revisions = gpu_scene.drawn[key][1]
        due = atlas.tiles[revisions[atlas.tiles] != atlas.revisions[atlas.tiles]]
        revisions[due] = atlas.revisions[due]
        return atlas.views_of(due)

    def _begin_tile(self, commands: Commands, place: Place) -> None:
        (left, top, side), (width, height) = place, self.step.extent.size_at(0)
        commands.set_viewport(left * width, top * height, side * width, side * height)
        if self.step.declared.writes:
            self._gpu_scene.blitter.clear_depth(commands)

    def _begin_culling(self, commands: Commands) -> None:
        """For what cannot be done ahead, in the `cull` pass. Its time still goes to that."""
        assert self.step.culling is not None
        commands.begin_compute(self._gpu_scene.timers.timestamps, self.step.culling.by)
