"""The overlay's panel for playing, scrubbing and skipping timelines."""

from functools import partial

import numpy as np

from cinder import Panel
from cinder.extend import RunInputs, printable
from cinder.plugins.timelines.components import Timeline
from cinder.plugins.timelines.subsystem import Timelines

_MOST_SHOWN = 50


class TimelinesPanel(Panel):
    name, title, subsystem = "timelines", "Timelines", Timelines.id

    def draw(self) -> None:
        from imgui_bundle import imgui

        ids, timelines = np.sort(self.world.ids_with((Timeline,))), self.tools.get(Timelines)
        if not 0 < len(ids) <= _MOST_SHOWN:
            imgui.text_disabled(
                f"The first {_MOST_SHOWN} of {len(ids):,}." if len(ids) else "No entity has a Timeline."
            )
        imgui.begin_disabled(self.tools.get(RunInputs).must_repeat)
        for id in ids[:_MOST_SHOWN].tolist():
            entity = self.world.entity(id)
            own, plan = entity[Timeline], timelines.plan_of(entity[Timeline].source)
            imgui.push_id(str(id))
            if imgui.button("Pause###play" if own.playing else "Play###play", (60, 0)):
                self.tools.later(partial(self._set, id, playing=not own.playing))
            imgui.same_line()
            if imgui.button("Skip"):
                self.tools.later(partial(self._set, id, skip=True))
            imgui.same_line()
            imgui.set_next_item_width(0.55 * imgui.get_content_region_avail().x)
            is_moved, time = imgui.slider_float("##time", own.time, 0, plan.length if plan else 0, "%.2f s")
            if is_moved:
                self.tools.later(partial(self._set, id, playing=False, time=time))
            imgui.same_line()
            imgui.text_unformatted(printable(f"{entity.name or id}  {own.source}"))
            imgui.pop_id()
        imgui.end_disabled()

    def _set(self, id: int, time: float | None = None, **values: bool) -> None:
        if self.world.has(id, Timeline)[0]:
            for name, value in values.items():
                setattr(self.world.entity(id)[Timeline], name, value)
            if time is not None:
                self.tools.get(Timelines).scrub(id, time)
