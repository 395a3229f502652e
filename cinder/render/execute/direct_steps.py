"""Geometry steps that draw something other than the world's instances: debug lines, or many of one mesh."""

from typing import Any

from cinder.assets.material import Look
from cinder.assets.mesh import MeshData
from cinder.assets.shapes import shape_mesh
from cinder.gfx.commands import Commands
from cinder.render.execute.geometry import DEBUG_LINES, Bound, GeometryStep
from cinder.render.execute.shot import Shot
from cinder.render.execute.steps import IDLE, Drawn, Recording
from cinder.render.execute.variant import Variant


class _DirectStep(GeometryStep):
    def _record(self, shot: Shot) -> Recording:
        self._seen: object = None
        return IDLE

    def _current(self, shot: Shot) -> Recording:
        (count, inputs), step = self._what(shot), self.step
        views = {"sun": shot.cascades[: step.extent.layers], "camera": [shot.view], "lights": []}[step.declared.view]
        if self._seen != (seen := (count, inputs, self._gpu_scene.batches.revision, len(views), shot.cascades)):
            self._seen, commands = seen, Commands()
            for layer, view in enumerate(views):
                row = shot.outputs.row(step.extent, 0, layer, view=None if view is shot.view else "sun")
                shot.outputs.aim(row, view.matrix)
                self._begin(commands, shot, 0, layer)
                if count:
                    self._bind(commands, shot, row)
                    commands.set_vertex_buffer(0, self._gpu_scene.line_instance)
                    self._draw(commands, count)
                commands.end()
            meshes = count * len(views) * (step.declared.mesh is not None)
            self._recorded = Recording(commands, Drawn(len(views) * (count > 0), meshes))
        return self._recorded

    def _what(self, shot: Shot) -> tuple[int, Any]:
        """How many it draws, and what else its commands depend on."""
        raise NotImplementedError

    def _draw(self, commands: Commands, count: int) -> None:
        raise NotImplementedError


class DebugLinesStep(_DirectStep):
    def _what(self, shot: Shot) -> tuple[int, Any]:
        return len(shot.frame.lines) * shot.shows_untagged, self._gpu_scene.lines.buffer

    def _draw(self, commands: Commands, count: int) -> None:
        commands.set_pipeline(self._pipeline(DEBUG_LINES, False))
        commands.set_bind_group(2, self._gpu_scene.batches.group_for(Look(), DEBUG_LINES))
        commands.set_vertex_buffer(1, self._gpu_scene.lines.buffer)
        commands.draw(count)


class MeshStep(_DirectStep):
    _data: MeshData | None

    def _what(self, shot: Shot) -> tuple[int, Any]:
        declared = self.step.declared
        self._data = shape_mesh(declared.mesh) if isinstance(declared.mesh, str) else shot.frame.given(declared.mesh)
        if self._data is None or not (shot.shows_untagged or declared.view != "camera"):
            return 0, None
        count = self._count() if declared.counted_by else self.step.choice.instances
        return count, self._gpu_scene.batches.mesh_of(self._data)

    def _draw(self, commands: Commands, count: int) -> None:
        assert self._data is not None
        batches, variant = self._gpu_scene.batches, Variant.of(Look(), self._data)
        mesh, group = batches.mesh_of(self._data), batches.group_for(Look(), variant)
        Bound(self._pipeline(variant, False), group, mesh.page, mesh.page.indices).set_after(Bound(), commands)
        commands.draw_indexed(mesh.index_counts[0], count, mesh.first_index, 0)
