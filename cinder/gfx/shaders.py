"""Compiles assembled WGSL, once for each distinct text, and words wgpu's errors at the line that the user wrote."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import Any

import wgpu

from cinder.core.errors import suggest
from cinder.gfx.device import Device
from cinder.gfx.wgsl import Line, shader_fault
from cinder.manifest.diagnostics import Location, ManifestError

# naga quotes lines as `12 │ code`, and marks a part of one with carets on the line below.
_MARKED = re.compile(r"^ *(\d+) │ ([^\n]*)\n *│ ([ │]*)\^+ ?([^\n]*)", re.MULTILINE)
_PLACE = re.compile(r"┌─ [^\n]*?:(\d+):(\d+)")


class ShaderCompiler:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._modules: dict[str, Any] = {}

    def module(self, lines: Sequence[Line], blame: Location, hint: str = "") -> Any:
        """Raises `ManifestError`. A fault that shows only in a library's lines goes to `blame`, with `hint`."""
        code = "\n".join(line.code for line in lines)
        if (module := self._modules.get(code)) is None:
            try:
                module = self._modules[code] = self._device.raw.create_shader_module(code=code)
            except wgpu.GPUValidationError as error:
                raise _located(str(error.message), lines, blame, hint) from error
        return module

    def keep_only(self, modules: Container[Any]) -> None:
        self._modules = {code: module for code, module in list(self._modules.items()) if module in modules}


def _located(text: str, lines: Sequence[Line], blame: Location, blame_hint: str) -> ManifestError:
    parsing = re.search(r"parsing error: ([^\n]*)", text)
    notes = re.findall(r"^ *= (?:note: )?([^\n]+)", text, re.MULTILINE)
    message = parsing[1] if parsing else notes[-1] if notes else " ".join(text.split())[-300:]
    message = re.sub(r" ?\[\d+\]", "", message)  # naga's own numbers for expressions and types
    spots = [(int(line), int(column)) for line, column in _PLACE.findall(text)]
    marked = []
    for number, quoted, indent, _ in _MARKED.findall(text):
        gutter = len(quoted.rstrip()) - len(lines[int(number) - 1].code.expandtabs(4).rstrip())
        marked.append((int(number), max(len(indent) - gutter, 0) + 1))
    # A validation error starts at its function, and the last mark is the narrowest.
    for number, column in (spots + marked) if parsing else (marked[::-1] + spots):
        line = lines[min(number, len(lines)) - 1]
        if not line.in_library:
            where = replace(line.origin, column=min(column, len(line.code) + 1)) if line.exact else line.origin
            return shader_fault(message, where, _hint(message, lines) or (notes[-1] if parsing and notes else ""))
    return shader_fault(message, blame, _hint(message, lines) or blame_hint)


def _hint(message: str, lines: Sequence[Line]) -> str:
    unknown = re.search(r"(?:for identifier|field accessor):? [`'](\w+)", message)
    if unknown is None:
        return ""
    declared = re.findall(r"\b(\w+)(?=\s*[:=(])", "\n".join(line.code for line in lines))
    hint = suggest(unknown[1], dict.fromkeys(name for name in declared if name != unknown[1]))
    if hint.endswith("?") or "accessor" in message:
        return hint if hint.endswith("?") else ""
    return "a resource is declared only if its pass `reads` or `modifies` it"
