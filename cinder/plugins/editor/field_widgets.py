"""A widget for each type of field. Each returns the new value, within the field's range, or None."""

from contextlib import suppress
from typing import Any

import numpy as np
from imgui_bundle import ImVec2, imgui

from cinder import fields
from cinder.extend import Array, Field, Weights, math3d
from cinder.plugins.editor.spelling import angles_of, nearest_hex, plain
from cinder.plugins.overlay import theme, widgets

_LARGEST = 3.4e38
_INT32, _INT64 = 2**31 - 1, 2**63 - 1
_WIDEST_SLIDER = 360
_AXES = (theme.RED, theme.GREEN, theme.BLUE, theme.DIM)
_ANGLES = ("pitch", "yaw", "roll")
_CLAMPED = imgui.SliderFlags_.always_clamp
_SWATCH = imgui.ColorEditFlags_.no_inputs | imgui.ColorEditFlags_.alpha_bar | imgui.ColorEditFlags_.alpha_preview_half


class FieldWidgets:
    def __init__(self) -> None:
        self._angles: dict[str, list[float]] = {}  # by field: many angles give one rotation, so the last ones stay
        self._typed = ""

    def edit(self, field: Field, value: Array, written: Any) -> Any:
        """`written` is how the scene's file gives the field, if it does."""
        id = f"##{field.label}"
        imgui.set_next_item_width(-1)
        match field:
            case fields.Bool():
                return _changed(imgui.checkbox(id, bool(value)))
            case fields.Enum():
                return _choice(id, field, str(value))
            case fields.Asset():
                path = self._once_typed(id, value.item(), "none")
                return path and path.strip()
            case fields.String() if "\n" in value.item():
                return _changed(imgui.input_text_multiline(id, _typeable(value.item()), ImVec2(-1, 58)))
            case fields.String():
                return self._once_typed(id, value.item(), "")
            case fields.Int():
                return self._whole(id, field, int(value))
            case fields.Float():
                return _number(id, field, float(value))
            case fields.Quat():
                return self._rotation(id, field, value, written)
            case fields.Color():
                return _color(id, field, value)
            case fields.Vec2() | fields.Vec3() | fields.Vec4():
                return _numbers(id, field, plain(field, value), "xyzw")
            case fields.Array():
                return self._items(id, field, value)
            case Weights():
                return _weights(id, field, value)
        show(field, value)
        return None

    def _items(self, id: str, field: fields.Array, value: Array) -> list[Any] | None:
        new = None
        imgui.align_text_to_frame_padding()
        if imgui.tree_node_ex(f"{len(value)} items{id}", imgui.TreeNodeFlags_.no_tree_push_on_open):
            for at in range(len(value)):
                imgui.push_id(at)
                if (item := self.edit(field.item, value[at, ...], None)) is not None:
                    new = [*value[:at], item, *value[at + 1 :]]
                imgui.pop_id()
        return new

    def _once_typed(self, id: str, text: str, hint: str) -> str | None:
        """Half a path, or half the name of a layer or a clip, must not reach the game."""
        changed, typed = imgui.input_text_with_hint(id, hint, _typeable(text))
        if changed or imgui.is_item_activated():
            self._typed = typed
        if not imgui.is_item_active():
            widgets.tip(text)
        return self._typed if imgui.is_item_deactivated_after_edit() else None

    def _whole(self, id: str, field: fields.Int, value: int) -> int | None:
        low, high = (
            edge if bound is None else int(bound) for bound, edge in ((field.min, -_INT64), (field.max, _INT64))
        )
        if abs(value) < _INT32:
            new = _changed(imgui.drag_int(id, value, 0.2))
        else:  # more than ImGui's widget holds
            new = None
            with suppress(ValueError):
                new = int(self._once_typed(id, str(value), "") or "")
        return None if new is None else min(max(int(new), low), high)

    def _rotation(self, id: str, field: fields.Quat, value: Array, written: Any) -> list[float] | None:
        known = (each for each in (self._angles.get(id), written) if _gives(each, value))
        angles = [float(angle) for angle in next(known, None) or np.round(angles_of(value), 3) + 0.0]
        if new := _numbers(id, field, angles, _ANGLES, speed=0.5, unit="\u00b0"):
            self._angles[id] = new
        return new


def show(field: Field, value: Array) -> None:
    """Read-only."""
    imgui.align_text_to_frame_padding()
    if value.dtype.kind != "f":
        widgets.note(str(value))
        return
    rows = np.atleast_2d(angles_of(value) if isinstance(field, fields.Quat) else value).round(3) + 0.0
    widgets.note("\n".join("   ".join(f"{number:g}" for number in row) for row in rows.tolist()))


def _gives(angles: Any, rotation: Array) -> bool:
    is_angles = isinstance(angles, list) and len(angles) == 3 and str not in map(type, angles)
    return is_angles and np.allclose(math3d.quat_from_euler(angles), rotation, rtol=0, atol=1e-6)


def _changed(result: tuple[bool, Any]) -> Any:
    return result[1] if result[0] else None


def _typeable(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\0", "?")


def _choice(id: str, field: fields.Enum, word: str) -> str | None:
    chosen = None
    if imgui.begin_combo(id, widgets.label(word)):
        for number, choice in enumerate(field.choices):
            chosen = choice if imgui.selectable(widgets.label(choice, number), choice == word)[0] else chosen
        imgui.end_combo()
    return chosen


def _within(field: Any, number: float) -> float:
    """ImGui's numbers are float32, in which a bound such as 0.01 is a little out of range."""
    low, high = -_LARGEST if field.min is None else field.min, _LARGEST if field.max is None else field.max
    return float(min(max(float(str(np.nan_to_num(np.float32(number)))), low), high))


def _drag(id: str, field: Any, value: float, speed: float | None = None, form: str = "%g") -> float | None:
    low, high = _within(field, -_LARGEST), _within(field, _LARGEST)
    speed = speed or (0.01 if abs(value) < 20 else 0.1 if abs(value) < 200 else 1.0)
    form = "%.1e" if form == "%g" and 0 < abs(value) < 1e-4 else form  # or a resting body's velocity would not fit
    new = _changed(imgui.drag_float(id, value, speed, low, high, form, _CLAMPED))
    return None if new is None else _within(field, new)


def _number(id: str, field: fields.Float, value: float) -> float | None:
    if field.min is None or field.max is None or field.max - field.min > _WIDEST_SLIDER:
        return _drag(id, field, value)
    new = _changed(imgui.slider_float(id, value, field.min, field.max, "%.4g", _CLAMPED))
    return None if new is None else _within(field, new)


def _numbers(
    id: str, field: Field, values: list[float], names: Any, *, speed: float | None = None, unit: str = ""
) -> list[float] | None:
    """Side by side, each with a stripe in its axis's colour."""
    gap, new = 3, None
    width = (imgui.get_content_region_avail().x - gap * (len(values) - 1)) / len(values)
    for number, value in enumerate(values):
        if number:
            imgui.same_line(0, gap)
        imgui.set_next_item_width(max(width, 1))
        own = f"{id}.{names[number]}"
        digits = 6 if imgui.get_id(own) == imgui.internal.get_active_id() else 5 if len(values) < 4 else 3
        if (item := _drag(own, field, value, speed, f"%.{digits}g{unit}")) is not None:
            new = [item if at == number else _within(field, other) for at, other in enumerate(values)]
        corner, bottom = imgui.get_item_rect_min(), imgui.get_item_rect_max().y
        stripe = imgui.get_color_u32(theme.faded(_AXES[number], 0.8))
        imgui.get_window_draw_list().add_rect_filled(corner, ImVec2(corner.x + 2, bottom), stripe)
    return new


def _color(id: str, field: fields.Color, value: Array) -> Any:
    """The swatch picks an sRGB code. The numbers are linear, and may pass 1."""
    picked = _changed(
        imgui.color_edit4(id, [*math3d.linear_to_srgb(value[:3]).tolist(), min(float(value[3]), 1)], _SWATCH)
    )
    imgui.same_line(0, 3)
    typed = _numbers(id, field, plain(field, value), "rgba", speed=0.005)
    return typed if picked is None else nearest_hex(np.array([*picked]))


def _weights(id: str, field: Weights, value: Array) -> list[float] | None:
    values, new = plain(field, value), None
    imgui.align_text_to_frame_padding()
    if imgui.tree_node_ex(f"{len(values)} weights{id}", imgui.TreeNodeFlags_.no_tree_push_on_open):
        for first in range(0, len(values), 4):
            if row := _numbers(id, field, values[first : first + 4], range(first, first + 4)):
                new = [*values[:first], *row, *values[first + 4 :]]
    return new
