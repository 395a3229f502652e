"""Runs a geometry pass: one instanced draw for each bucket that each of its views sees."""

from collections.abc import Container, Sequence
from typing import Any

from cinder.assets.material import Look
from cinder.assets.mesh import LINES, TRIANGLES
from cinder.gfx.draws import DrawTable
from cinder.render.execute import kernels
from cinder.render.execute.drawlists import DrawList
from cinder.render.execute.gpu_scene import GpuScene
from cinder.render.execute.memory import Resource
from cinder.render.execute.shot import Shot
from cinder.render.execute.steps import ReadyStep
from cinder.render.execute.variant import Variant
from cinder.render.execute.views import View
from cinder.render.graph.plan import Step

_DEBUG_LINES = Variant(LINES, colored=True, alpha="blend", unlit=True)


class GeometryStep(ReadyStep):
    def __init__(self, step: Step, resources: Sequence[Resource], gpu_scene: GpuScene) -> None:
        super().__init__(step, resources, gpu_scene)
        self._depth_only = (
            not step.colors and "discard" not in step.declared.words and "vertex" not in step.declared.hooks
        )
        declared = step.declared
        self._draws_hulls = self._depth_only and not declared.wireframe
        self._from_outside = self._draws_hulls and declared.view == "sun" and declared.cull == "none"
        self._pipelines: dict[tuple[Variant, bool], Any] = {}
        self._table, self._revision = DrawTable(), gpu_scene.batches.revision

    def _encode(self, encoder: Any, shot: Shot) -> None:
        step = self.step
        shot.draws[step.name] += 0
        if step.declared.view == "lights":
            self._encode_tiles(encoder, shot)
            return
        from_sun = step.declared.view == "sun"
        views = shot.cascades[: step.extent.layers] if from_sun else [shot.view]
        clears = any(planned.clear for planned in step.attachments)
        for layer, view in enumerate(views):
            listed = self._list(shot, view, layer)
            if listed is None or len(listed.draws) or clears:
                render_pass = self._begin(encoder, shot, 0, layer)
                self._draw(render_pass, shot, listed, view.matrix if from_sun else shot.matrix, layer)
                render_pass.end()

    def _encode_tiles(self, encoder: Any, shot: Shot) -> None:
        """Draws the atlas's tiles or, if its texture is kept, those of them that have changed."""
        gpu_scene, step = self._gpu_scene, self.step
        assert step.depth is not None
        texture, render_pass = self._texture(step.depth.slot), None
        for tile in gpu_scene.atlas.tiles:
            selected = shot.frame.select(step.declared.query) if step.declared.query else None
            sources = (texture, tile.revision, self._inputs, step.choice, shot.lod_error, id(selected))
            if gpu_scene.kept.holds(texture) and gpu_scene.drawn.get((step.name, tile.place)) == sources:
                continue
            gpu_scene.drawn[step.name, tile.place] = sources
            render_pass = render_pass or self._begin(encoder, shot, 0, 0)
            left, top, side = tile.place
            width, height = texture.spec.size_at(0)
            render_pass.set_viewport(left * width, top * height, side * width, side * height)
            if step.declared.writes:
                gpu_scene.blitter.clear_depth(render_pass)
            self._draw(render_pass, shot, self._list(shot, tile.view, tile.place), tile.view.matrix, 0)
        if render_pass:
            render_pass.end()

    def _list(self, shot: Shot, view: View, part: object) -> DrawList | None:
        """None for debug lines, which are not instances."""
        declared = self.step.declared
        if declared.draw == "debug":
            return None
        key = (declared.view, part, declared.draw, declared.query)
        if key not in shot.lists:
            shot.lists[key] = DrawList(self._gpu_scene.device)
        lods = shot.lods if declared.view == "camera" else None
        selected = shot.frame.select(declared.query) if declared.query else None
        self._gpu_scene.culler.fill(shot.lists[key], view, declared.draw, shot.lod_error, lods, selected)
        return shot.lists[key]

    def prepare(self, variant: Variant) -> None:
        """Makes now the pipeline that it would make when it first drew the variant."""
        kinds = ("all", "transparent" if variant.alpha == "blend" else "opaque")
        if self.step.declared.draw in kinds:
            self._pipeline(variant.for_depth() if self._depth_only else variant, False)
            if self._from_outside and variant.for_depth() is not variant and not (variant.skinned or variant.morphed):
                self._pipeline(variant.for_depth()._replace(closed=True), False)

    def forget_materials(self, kept: Container[Any]) -> bool:
        """Drops the pipelines of materials whose `shader_files` are not `kept`. Returns whether there were any."""
        gone = [key for key in list(self._pipelines) if key[0].shader_files and key[0].shader_files not in kept]
        for key in gone:
            del self._pipelines[key]
        return bool(gone)

    def _pipeline(self, variant: Variant, mirrored: bool) -> Any:
        if (variant, mirrored) not in self._pipelines:
            self._pipelines[variant, mirrored] = self._gpu_scene.programs.pipeline(self.step, variant, mirrored)
        return self._pipelines[variant, mirrored]

    def _draw(self, render_pass: Any, shot: Shot, listed: DrawList | None, matrix: Any, layer: int) -> None:
        gpu_scene, step = self._gpu_scene, self.step
        render_pass.set_bind_group(0, shot.shared_group, shot.outputs.add(matrix, step.extent, 0, layer))
        render_pass.set_bind_group(1, self._group())
        if listed is None:
            self._draw_lines(render_pass, shot)
            return
        render_pass.set_vertex_buffer(0, listed.entries.buffer.raw)
        if self._revision != gpu_scene.batches.revision:
            self._table, self._revision = DrawTable(), gpu_scene.batches.revision
        while (bucket := self._table.first_unknown(listed.draws)) >= 0:
            self._define(bucket)
        self._table.encode(render_pass, listed.draws)
        shot.draws[step.name] += len(listed.draws)

    def _define(self, bucket: int) -> None:
        number, rest = divmod(bucket, kernels.BUCKETS_PER_BATCH)
        batch = self._gpu_scene.batches.items[number]
        mesh, variant = batch.mesh, batch.depth_variant if self._depth_only else batch.variant
        (first, count), indices = mesh.ranges[rest // 2], mesh.indices
        if self.step.declared.wireframe and variant.topology == TRIANGLES:
            first, count, indices = 2 * first, 2 * count, mesh.edges
        elif self._draws_hulls and variant is not batch.variant and batch.data.hull:
            first += mesh.hull_offset
            variant = variant._replace(closed=self._from_outside and batch.data.hull.is_closed)
        pipeline, group = (
            self._pipeline(variant, bool(rest % 2)),
            self._gpu_scene.batches.group(batch, self._depth_only),
        )
        skin = mesh.skin and mesh.skin.raw
        self._table.define(bucket, pipeline, group, mesh.vertices.raw, skin, indices.raw, (first, count))

    def _draw_lines(self, render_pass: Any, shot: Shot) -> None:
        if len(shot.frame.lines):
            render_pass.set_pipeline(self._pipeline(_DEBUG_LINES, False))
            render_pass.set_bind_group(2, self._gpu_scene.batches.group_for(Look(), _DEBUG_LINES))
            render_pass.set_vertex_buffer(0, self._gpu_scene.line_instance.raw)
            render_pass.set_vertex_buffer(1, self._gpu_scene.lines.buffer.raw)
            render_pass.draw(len(shot.frame.lines))
            shot.draws[self.step.name] += 1
