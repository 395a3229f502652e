"""What the editor does over the scene itself: selecting by a click, marks, the gizmo, flying and shortcuts."""

from typing import Any

import numpy as np
from imgui_bundle import ImVec2, imgui

from cinder import Transform
from cinder.extend import INDEX, Array, CameraView, Rendering
from cinder.plugins.editor import commands, icons, projection
from cinder.plugins.editor.fly_camera import WHOLE, FlyCamera
from cinder.plugins.editor.gizmo import Gizmo
from cinder.plugins.editor.notices import draw_notices
from cinder.plugins.editor.subsystem import SceneEditor
from cinder.plugins.overlay import theme
from cinder.plugins.overlay.panel import Tools

_MOST_BADGES, _BADGE = 64, 11
_BADGE_REACH = 2.5  # times the distance to what the camera turns round
_STILL = 4  # pixels that a click may slip
_MARGIN = 1.02


class Viewport:
    def __init__(self, tools: Tools) -> None:
        self.tools = tools
        self._editor, self._fly, self._gizmo = (
            tools.get(SceneEditor).editor,
            tools.shared(FlyCamera),
            tools.shared(Gizmo),
        )
        self._is_clicking = False

    def draw(self) -> None:
        editor, io, view = self._editor, imgui.get_io(), self.tools.view
        over_window = imgui.is_window_hovered(imgui.HoveredFlags_.any_window)
        has_popup = imgui.is_popup_open("", imgui.PopupFlags_.any_popup)
        inside = view[0] <= io.mouse_pos.x < view[2] and view[1] <= io.mouse_pos.y < view[3]
        is_pointed_at = inside and not (over_window or has_popup)
        self._fly.area = np.divide(view, [*io.display_size] * 2)
        self._fly.follow_mode()
        if editor.is_editing:
            self._fly.steer(is_pointed_at)
        if camera := self.tools.get(Rendering).renderer.main_camera:
            self._draw_over(camera, is_pointed_at)
        if not (imgui.is_any_item_active() or self._gizmo.is_dragged):
            editor.commit_soon()
        if not (io.want_text_input or has_popup or self._fly.is_steered or self._gizmo.is_dragged):
            self._shortcuts()
        draw_notices(self.tools)

    def rest(self) -> None:
        self._editor.commit_soon()
        self._gizmo.rest()
        self._fly.area, self._fly.is_steered, self._is_clicking = WHOLE, False, False

    def _draw_over(self, camera: CameraView, is_pointed_at: bool) -> None:
        editor, io, rendering = self._editor, imgui.get_io(), self.tools.get(Rendering)
        density, canvas = io.display_framebuffer_scale.x, imgui.get_background_draw_list()
        canvas.push_clip_rect(ImVec2(*self.tools.view[:2]), ImVec2(*self.tools.view[2:]))
        badge = self._badges(camera, density) if editor.is_editing else 0
        if editor.selected:
            self._mark(camera, density)
        canvas.pop_clip_rect()
        if self._fly.is_steered or (io.key_alt and not self._gizmo.is_dragged):
            self._gizmo.rest()
        else:
            self._gizmo.draw(camera, density)
        if imgui.is_mouse_clicked(0):
            self._is_clicking = is_pointed_at and not (self._gizmo.is_dragged or self._fly.is_steered)
        if self._is_clicking and imgui.is_mouse_released(0) and not any(imgui.get_mouse_drag_delta(0, _STILL)):
            clicked = badge or projection.entity_under(
                editor.world, rendering, camera, np.array([*io.mouse_pos]) * density
            )
            editor.selected = clicked and (badge or projection.next_inward(editor.world, clicked, editor.selected))

    def _mark(self, camera: CameraView, density: float) -> None:
        """A box round the selection or, if it draws nothing, a ring where it is."""
        world, id, canvas = self._editor.world, self._editor.selected, imgui.get_background_draw_list()
        box = projection.box_round(world, self.tools.get(Rendering), id)
        for color, width in ((theme.faded(theme.DEEP, 0.55), 4), (theme.EMBER, 1.6)):
            if box is not None:
                wider = box.mean(axis=0) + (box - box.mean(axis=0)) * _MARGIN
                for start, end in (projection.segments(camera, wider[projection.EDGES]) / density).tolist():
                    canvas.add_line(ImVec2(*start), ImVec2(*end), imgui.get_color_u32(color), width)
            elif Transform in world.entity(id):
                for spot in self._spots(camera, np.array([id]), density)[1].tolist():
                    canvas.add_circle(ImVec2(*spot), _BADGE + 3, imgui.get_color_u32(color), thickness=width)

    def _spots(self, camera: CameraView, ids: Array, density: float) -> tuple[Array, Array]:
        """The nearest of the entities that are in view, the farthest of those first, and where each appears."""
        seen = projection.in_camera(camera, self._editor.world.transforms.shown.values[ids & INDEX, :, 3])
        ids, seen = (each[seen[:, 2] < -camera.near] for each in (ids, seen))
        spots = projection.pixels(camera, seen) / density
        inside = np.flatnonzero(((spots > self.tools.view[:2]) & (spots < self.tools.view[2:])).all(axis=1))
        nearest = inside[np.argsort(seen[inside, 2])[-_MOST_BADGES:]]
        return ids[nearest], spots[nearest]

    def _badges(self, camera: CameraView, density: float) -> int:
        """Shows lights, cameras and what else has an icon. Returns the one under the pointer, or 0."""
        world, canvas, pointed_at = self._editor.world, imgui.get_background_draw_list(), 0
        unseen = icons.unseen(self.tools)
        kinds: list[Any] = list(unseen)
        having = [world.ids_with((kind, Transform), tuple(kinds[:number])) for number, kind in enumerate(kinds)]
        ids, spots = self._spots(camera, np.concatenate(having), density)
        places = world.transforms.shown.values[ids & INDEX, :, 3]
        near = np.linalg.norm(places - camera.position, axis=1) < _BADGE_REACH * self._fly.distance
        for id, (x, y) in zip(ids[near].tolist(), spots[near].tolist(), strict=True):
            icon, color = icons.of(world.place_of(id)[0].stores, unseen)
            size, pointer = imgui.calc_text_size(icon), imgui.get_io().mouse_pos
            canvas.add_circle_filled(ImVec2(x, y), _BADGE, imgui.get_color_u32(theme.faded(theme.DEEP, 0.6)))
            canvas.add_text(ImVec2(x - size.x / 2, y - size.y / 2), imgui.get_color_u32(color), icon)
            pointed_at = id if np.hypot(pointer.x - x, pointer.y - y) <= _BADGE else pointed_at
        return pointed_at

    def _shortcuts(self) -> None:
        editor, tools, key = self._editor, self.tools, imgui.Key
        ctrl, shift = key.mod_ctrl.value, key.mod_shift.value

        def pressed(which: imgui.Key, held: int = 0) -> bool:
            return imgui.is_key_chord_pressed(which.value | held)

        for is_pressed, action in (
            (pressed(key.s, ctrl), editor.save),
            (pressed(key.z, ctrl), editor.undo),
            (pressed(key.y, ctrl) or pressed(key.z, ctrl | shift), editor.redo),
            (pressed(key.f6), lambda: editor.pause(not editor.is_paused)),
        ):
            if is_pressed:
                editor.soon(action)
        for is_pressed, change in ((pressed(key.d, ctrl), editor.duplicate), (pressed(key.delete), editor.delete)):
            if is_pressed:
                commands.on_selection(editor, change)
        for which, command in ((key.f5, commands.play_or_stop), (key.f7, commands.step), (key.f, commands.frame)):
            if pressed(which):
                command(tools)
        if editor.is_editing or editor.is_paused:  # otherwise these keys are the game's
            for which, field in ((key.w, "position"), (key.e, "rotation"), (key.r, "scale")):
                self._gizmo.field = field if pressed(which) else self._gizmo.field
            if pressed(key.escape):
                editor.selected = 0
