"""The loaded assets: their state, who holds them, their memory and a preview."""

import dataclasses
from contextlib import suppress
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from imgui_bundle import ImVec2, ImVec4, imgui

from cinder import Assets
from cinder.extend import PROJECT_PREFIX, SUFFIXES, AssetServer, Entry, Image, ModelData, Rendering, ToolBox
from cinder.plugins.overlay import theme, widgets
from cinder.plugins.overlay.model_view import ModelView
from cinder.plugins.overlay.panel import OverlayPanel, Tools
from cinder.plugins.overlay.texture_view import TextureView

_COLUMNS = {"Asset": -1, "Kind": 64, "State": 48, "Refs": 30, "Memory": 62}
_KINDS = {"color": "texture", "data": "texture", "normals": "texture"}
_MOST_TEXT, _MOST_PARTS = 8000, 100_000


class Measured(NamedTuple):
    successes: int
    name: str
    bytes: int


class AssetBrowser(OverlayPanel):
    name, title = "assets", "Assets"

    def __init__(self, tools: Tools) -> None:
        super().__init__(tools)
        self._filter = ""
        self._selected: Entry | None = None
        self._measured: WeakKeyDictionary[Entry, Measured] = WeakKeyDictionary()
        self._listing, self._listed = widgets.Every(), (0, 0, "")
        self._rows: list[Entry] = []
        self._users: dict[Entry, list[Entry]] = {}
        self._source: tuple[object, str] = (None, "")
        self._texture, self._model = TextureView(tools), ModelView(tools)

    def draw(self) -> None:
        server = self.tools.get(AssetServer)
        state = (len(server.entries), server.arrivals + server.departures, self._filter)
        if self._listing.due() or state != self._listed:
            self._listed = state
            self._refresh(server)
        selected = self._selected
        if imgui.begin_child("list", ImVec2(imgui.get_content_region_avail().x * (0.5 if selected else 1), 0)):
            self._filter = widgets.search("Filter", self._filter, 200)
            imgui.same_line()
            total = sum(self._measured[entry].bytes for entry in self._rows)
            widgets.text(f"{len(self._rows)} assets  ·  {widgets.size(total)}", theme.DIM)
            with widgets.table("assets", _COLUMNS) as visible:
                for number in widgets.in_view(len(self._rows) * visible):
                    self._row(self._rows[number])
        imgui.end_child()
        if selected:
            panes = {
                "details": (imgui.get_content_region_avail().x * 0.25, self._details),
                "preview": (0, self._preview),
            }
            for name, (width, draw) in panes.items():
                imgui.same_line()
                if imgui.begin_child(name, ImVec2(width, 0)):
                    draw(selected)
                imgui.end_child()

    def _refresh(self, server: AssetServer) -> None:
        entries = list(server.entries.values())
        self._users = {entry: [] for entry in entries}
        for entry in entries:
            successes, needs = (entry.latest.successes, [*entry.latest.needs]) if entry.latest else (0, [])
            for need in needs:
                self._users.setdefault(need, []).append(entry)
            if entry not in self._measured or self._measured[entry].successes != successes:
                name = server.folders.reference_to(entry.path).removeprefix(PROJECT_PREFIX)
                self._measured[entry] = Measured(successes, name, bytes_of(_value(entry), [*map(_value, needs)]))
        sought = self._filter.casefold()
        found = [e for e in entries if sought in f"{self._measured[e].name} {_kind(e)} {_state(e)[0]}".casefold()]
        self._rows = sorted(found, key=lambda entry: self._measured[entry].name)
        self._selected = self._selected if self._selected in entries else None

    def _row(self, entry: Entry) -> None:
        measured = self._measured[entry]
        imgui.table_next_row()
        imgui.table_next_column()
        if widgets.row(measured.name, entry is self._selected, id(entry)):
            self._selected = None if entry is self._selected else entry
        imgui.table_next_column()
        widgets.text(_kind(entry), theme.DIM)
        imgui.table_next_column()
        widgets.text(*_state(entry))
        imgui.table_next_column()
        widgets.number(str(len(entry.handles) + len(self._users[entry]) + entry.kept))
        imgui.table_next_column()
        widgets.number(widgets.size(measured.bytes) if measured.bytes else "")

    def _details(self, entry: Entry) -> None:
        assets, attempt = self.tools.find(Assets), entry.latest
        imgui.begin_disabled(assets is None or entry.pending)
        if imgui.button("Reload") and assets:
            self.tools.later(lambda: assets.read_again(entry))
        imgui.end_disabled()
        imgui.same_line()
        with widgets.font(self.tools.bold):
            widgets.text(entry.path.name)
        if attempt and attempt.error:
            widgets.note(str(attempt.error), theme.RED)
        for name, value in {**_facts(_value(entry)), **self.tools.get(ToolBox).preview(_value(entry)).facts}.items():
            widgets.fact(str(name), str(value))
        widgets.fact("Version", str(attempt.successes if attempt else 0))
        count = len(entry.handles)
        holders = [f"{count} handle{'s' * (count > 1)}"] * bool(count) + ["the engine"] * entry.kept
        widgets.fact("Held by", ", ".join(holders))
        for heading, others in {"Used by": self._users[entry], "Needs": [*attempt.needs] if attempt else []}.items():
            for number, other in enumerate(others):
                widgets.text("" if number else heading, theme.DIM)
                imgui.same_line(76)
                if (
                    imgui.text_link(widgets.label(f"{other.path.name} ({_kind(other)})", id(other)))
                    and other in self._measured
                ):
                    self._selected = other

    def _preview(self, entry: Entry) -> None:
        value = _value(entry)
        if isinstance(value, Image):
            texture = self.tools.get(Rendering).renderer.gpu_scene.textures.of(value)
            self._texture.controls(entry, texture, fit=False, colors="RGBA")
            self._texture.picture(texture)
        elif isinstance(value, ModelData):
            self._model.draw(value)
        elif (wave := self.tools.get(ToolBox).preview(value).wave) is not None and len(wave):
            _draw_wave(wave)
        elif entry.path.suffix in SUFFIXES:
            if self._source[0] is not entry.latest:
                self._source = (entry.latest, "")
                with suppress(OSError), entry.path.open(encoding="utf-8-sig", errors="replace") as file:
                    self._source = (entry.latest, file.read(_MOST_TEXT))
            with widgets.font(self.tools.mono):
                widgets.note(self._source[1])

    def rest(self) -> None:
        self._texture.rest()
        self._model.rest()
        self._rows, self._users, self._listed, self._source = [], {}, (-1, 0, ""), (None, "")


def bytes_of(value: Any, others: list[Any]) -> int:
    """Of the arrays and bytes in it, less those in `others`, which are assets of their own."""
    seen, waiting, total = set(map(id, others)), [value], 0
    while waiting and len(seen) < _MOST_PARTS:
        if id(part := waiting.pop()) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, np.ndarray | bytes):
            total += len(part) if isinstance(part, bytes) else part.nbytes
        elif isinstance(part, dict | list | tuple):
            waiting += part.values() if isinstance(part, dict) else part
        elif dataclasses.is_dataclass(part):
            waiting += [getattr(part, field.name, None) for field in dataclasses.fields(part)]
    return total


def _value(entry: Entry) -> Any:
    attempt = entry.shown or entry.latest
    return attempt.value if attempt else None


def _kind(entry: Entry) -> str:
    return _KINDS.get(entry.kind, entry.kind.rsplit("@", 1)[0])


def _state(entry: Entry) -> tuple[str, ImVec4]:
    if entry.pending or entry.latest is None:
        return "loading", theme.BLUE
    if entry.latest.error:
        return ("stale", theme.YELLOW) if entry.latest.successes else ("failed", theme.RED)
    return "ready", theme.GREEN


def _facts(value: Any) -> dict[str, str]:
    if isinstance(value, Image):
        return {"Size": f"{value.width} x {value.height}", "Format": value.format}
    if isinstance(value, ModelData):
        clips = ", ".join(clip.name for clip in value.clips)
        return {"Triangles": f"{value.triangles(instanced=False):,}", "Nodes": f"{len(value.nodes):,}", "Clips": clips}
    return {}


def _draw_wave(samples: Any) -> None:
    corner, room, canvas = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail(), imgui.get_window_draw_list()
    size = ImVec2(max(room.x, 1), min(max(room.y, 40), 120))
    imgui.dummy(size)
    canvas.add_rect_filled(corner, corner + size, imgui.get_color_u32(theme.DEEP), 3)
    starts = np.linspace(0, len(samples), int(size.x), endpoint=False).astype(int)
    peaks = np.maximum.reduceat(np.abs(samples), starts).clip(0, 1) * (size.y / 2 - 1) + 0.5
    middle, color = corner.y + size.y / 2, imgui.get_color_u32(theme.GREEN)
    for x, peak in enumerate(peaks.tolist(), int(corner.x)):
        canvas.add_rect_filled(ImVec2(x, middle - peak), ImVec2(x + 1, middle + peak), color)
