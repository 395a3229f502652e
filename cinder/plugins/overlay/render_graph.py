"""The frame's passes: their graph, GPU times, switches and parameters."""

from collections import Counter

import numpy as np
from imgui_bundle import ImVec2, imgui

from cinder.extend import PREVIOUS, FramePlan, PassDecl, Renderer, Rendering, Settings, display_path, size_variables
from cinder.plugins.overlay import nodes, theme, widgets
from cinder.plugins.overlay.panel import OverlayPanel, Tools
from cinder.plugins.overlay.settings_panel import change_setting
from cinder.plugins.overlay.textures_panel import Previewed
from cinder.plugins.overlay.trial import retune

_COLORS = {"geometry": theme.EMBER, "fullscreen": theme.BLUE, "compute": theme.VIOLET}
_LIST, _DETAILS = 235, 260


class RenderGraph(OverlayPanel):
    name, title = "render", "Render graph"

    def __init__(self, tools: Tools) -> None:
        super().__init__(tools)
        self._selected: str | None = None
        self._revealed: str | None = None
        self._refusal = ""
        self._timing = widgets.Every()
        self._times: dict[str, float] = {}
        self._draws: Counter[str] = Counter()
        self._laid_out: tuple[FramePlan | None, list[nodes.Node]] = (None, [])

    def draw(self) -> None:
        rendering = self.tools.get(Rendering)
        renderer, passes = rendering.renderer, {each.name: each for each in rendering.pipeline.passes}
        plan = renderer.plan.plan
        if self._timing.due() or plan is not self._laid_out[0]:
            self._times, self._draws = renderer.milliseconds(), renderer.draw_counts().draws
        if plan is not self._laid_out[0]:
            steps = [step for step in plan.steps if not step.inserted]
            colors = {step.name: _COLORS.get(step.declared.type, theme.GREEN) for step in steps}
            self._laid_out = (plan, nodes.layered({step.name: step.needs for step in steps}, colors))
        self._toolbar(renderer, plan)
        self._list(renderer, passes, plan)
        imgui.same_line()
        chosen, reveal = passes.get(self._selected or ""), self._revealed != self._selected
        self._revealed = self._selected
        width = -_DETAILS if chosen else 0
        self._selected = nodes.draw_graph(self._laid_out[1], self._times, self._selected, width=width, reveal=reveal)
        if chosen:
            imgui.same_line()
            if imgui.begin_child(widgets.label(chosen.name)):
                self._details(renderer, chosen, plan)
            imgui.end_child()

    def _toolbar(self, renderer: Renderer, plan: FramePlan) -> None:
        settings = self.tools.get(Settings)
        imgui.align_text_to_frame_padding()
        for name in (name for name in settings.choices if name.rpartition(".")[2] == "debug_view"):
            widgets.text("Debug view", theme.DIM)
            imgui.same_line()
            views, current = {str(each): each for each in settings.choices[name]}, str(settings[name])
            if (view := widgets.choice(widgets.label(name), current, views, 110)) != current:
                self._refusal = change_setting(self.tools, name, views[view])
            imgui.same_line()
        imgui.begin_disabled(not (renderer.tuning.switches or renderer.tuning.params))
        if imgui.button("Reset"):
            renderer.tuning, self._refusal = renderer.tuning._replace(switches={}, params={}), ""
        imgui.end_disabled()
        widgets.tip("Goes back to the manifest's switches and parameters")
        imgui.same_line()
        time = (
            f"{widgets.milliseconds(sum(self._times.values()))} ms on the GPU" if self._times else "no GPU timestamps"
        )
        memory = f"{widgets.size(plan.bytes)}, and aliasing saves {widgets.size(plan.bytes_saved)}"
        summary = f"{len(plan.passes)} passes  ·  {self._draws.total()} draws  ·  {time}  ·  {memory}"
        widgets.text(self._refusal or summary, theme.RED if self._refusal else theme.DIM)

    def _list(self, renderer: Renderer, passes: dict[str, PassDecl], plan: FramePlan) -> None:
        longest, switches = max(self._times.values(), default=0) or 1, renderer.tuning.switches
        imgui.push_style_var(imgui.StyleVar_.frame_padding, ImVec2(0, 0))
        with widgets.table("passes", {"On": 18, "Pass": -1, "ms": 46}, _LIST) as visible:
            for name, declared in passes.items() if visible else ():
                imgui.table_next_column()
                on = not plan.culled.get(name, "").startswith("`when")
                if imgui.checkbox(f"##run {widgets.label(name)}", on)[0]:
                    others = {each: state for each, state in switches.items() if each is not declared}
                    changed = others if declared in switches else others | {declared: not on}
                    self._refusal = retune(self.tools, renderer.tuning._replace(switches=changed))
                imgui.table_next_column()
                color = theme.YELLOW if declared in switches else theme.DIM if name in plan.culled else theme.TEXT
                if widgets.row(name, name == self._selected, color=color):
                    self._selected = None if name == self._selected else name
                imgui.table_next_column()
                widgets.bar(self._times.get(name, 0) / longest, widgets.milliseconds(self._times.get(name)))
        imgui.pop_style_var()

    def _details(self, renderer: Renderer, declared: PassDecl, plan: FramePlan) -> None:
        with widgets.font(self.tools.bold):
            widgets.text(declared.name)
        imgui.same_line()
        widgets.text(declared.type, _COLORS.get(declared.type, theme.GREEN))
        if declared in renderer.tuning.switches:
            widgets.note(f"Switched {'on' if renderer.tuning.switches[declared] else 'off'} here", theme.YELLOW)
        elif declared.name in plan.culled:
            widgets.note(f"Culled: {plan.culled[declared.name]}")
        self._params(renderer, declared)
        reads = [*declared.reads, *declared.optional, *filter(None, [declared.depth_test])]
        for heading, names in {"Reads": reads, "Modifies": declared.modifies, "Writes": declared.writes}.items():
            for number, name in enumerate(names):
                widgets.text("" if number else heading, theme.DIM)
                imgui.same_line(76)
                if imgui.text_link(widgets.label(name, f"{heading} {name}")):
                    self.tools.shared(Previewed).name = name.removeprefix(PREVIOUS)
                    self.tools.show("cinder:textures")
        widgets.fact("Draws", str(self._draws[declared.name] or ""))
        widgets.fact("When", declared.when.text if declared.when.names else "")
        widgets.fact("Shader", display_path(declared.shader) if declared.shader else "")

    def _params(self, renderer: Renderer, declared: PassDecl) -> None:
        tuned = renderer.tuning.params.get(declared, {})
        variables = renderer.frame_variables | size_variables(*self.tools.get(Rendering).size)
        for name, expression in declared.params.items():
            value = tuned[name] if name in tuned else np.asarray(expression(variables), float).tolist()
            imgui.align_text_to_frame_padding()
            widgets.text(name, theme.YELLOW if name in tuned else theme.TEXT)
            widgets.tip(f"In the manifest: {expression.text}")
            imgui.same_line(max(76, imgui.get_item_rect_size().x + 8))
            if (edited := widgets.numbers(name, value)) is not None:
                params = {**renderer.tuning.params, declared: {**tuned, name: edited}}
                renderer.tuning = renderer.tuning._replace(params=params)
