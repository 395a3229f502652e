"""A graph of how long the latest frames took."""

import numpy as np
from imgui_bundle import ImVec2, imgui

from cinder import World
from cinder.extend import Array, Loop, Rendering
from cinder.plugins.overlay import theme, widgets
from cinder.plugins.overlay.panel import OverlayPanel, Tools

_FRAMES = 240
_AXIS = 56
_SERIES = {"Frame": theme.EMBER, "CPU": theme.BLUE}


class FrameTimes(OverlayPanel):
    name, title = "frames", "Frame times"

    def __init__(self, tools: Tools) -> None:
        super().__init__(tools)
        self._frozen = False
        self._times: Array = np.zeros((0, 2))

    def draw(self) -> None:
        self._frozen = imgui.checkbox("Freeze", self._frozen)[1]
        if not self._frozen:
            self._times = 1000 * self.tools.get(Loop).timings(_FRAMES)
        if not len(times := self._times):
            return
        ordered = np.sort(times, axis=0)
        median, high, worst = (ordered[round(share * (len(times) - 1))] for share in (0.5, 0.99, 1))
        for number, (name, color) in enumerate(_SERIES.items()):
            imgui.same_line(0, 14)
            widgets.text(f"● {name}", color)
            imgui.same_line()
            widgets.text(f"{median[number]:.1f} ms")
            imgui.same_line()
            widgets.text(f"p99 {high[number]:.1f}  worst {worst[number]:.1f}", theme.DIM)
        draws = self.tools.get(Rendering).renderer.draw_counts(waits=False).draws.total()
        imgui.same_line(0, 14)
        widgets.text(f"·  {len(self.tools.get(World)):,} entities  ·  {draws:,} draws", theme.DIM)
        self._plot(times, min(worst.max() * 1.1, median.max() * 3))

    def _plot(self, times: Array, most: float) -> None:
        """A frame that took longer than the axis allows is marked at the top."""
        step = min(each for each in (1000 / 60 * 2.0**power for power in range(-4, 40)) if 4 * each >= most)
        top = step * max(np.ceil(most / step), 1)
        corner, room = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail()
        imgui.invisible_button("graph", ImVec2(max(room.x, 2 * _AXIS), max(room.y, 40)))
        far, canvas, packed = imgui.get_item_rect_max(), imgui.get_window_draw_list(), imgui.get_color_u32
        left, ceiling = corner.x + _AXIS, corner.y + 7
        canvas.add_rect_filled(ImVec2(left, ceiling), far, packed(theme.DEEP))
        for level in np.arange(step, top + step / 2, step).tolist():
            y = round(far.y - level / top * (far.y - ceiling))
            canvas.add_line(ImVec2(left, y), ImVec2(far.x, y), packed(theme.LINE))
            canvas.add_text(ImVec2(corner.x, y - 7), packed(theme.DIM), f"{widgets.milliseconds(level)} ms")
        width = (far.x - left) / _FRAMES
        xs = (far.x - width * np.arange(len(times), 0, -1)).tolist()
        for column, color in zip(times.T, _SERIES.values(), strict=True):
            fill = packed(theme.faded(color, 0.8))
            for x, y in zip(xs, (far.y - np.minimum(column / top, 1) * (far.y - ceiling)).tolist(), strict=True):
                canvas.add_rect_filled(ImVec2(x, y), ImVec2(x + max(width - 1, 1), far.y), fill)
        for number in np.flatnonzero(times[:, 0] > top).tolist():
            canvas.add_circle_filled(ImVec2(xs[number] + width / 2, ceiling), 3, packed(theme.RED))
        age = int((far.x - imgui.get_mouse_pos().x) // width) if imgui.is_item_hovered() else -1
        if 0 <= age < len(times):
            x, (wall, cpu) = xs[-1 - age], times[-1 - age]
            canvas.add_rect_filled(ImVec2(x, ceiling), ImVec2(x + width, far.y), packed(theme.faded(theme.TEXT, 0.3)))
            imgui.set_tooltip(f"{wall:.2f} ms, with {cpu:.2f} ms of CPU")
