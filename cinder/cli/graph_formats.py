"""A graph as text, JSON, Graphviz DOT or Mermaid. Names stay text in all of them."""

import json
from collections.abc import Callable

from cinder.authoring.graphs import Graph
from cinder.manifest.diagnostics import printable


def _text(graph: Graph) -> str:
    blocks = []
    for title, rows in graph.tables.items():
        cells = [[printable(cell) for cell in row] for row in rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ("  ".join(["", *map(str.ljust, row, widths)]).rstrip() for row in cells)
        blocks.append("\n".join([printable(title), *lines]))
    return "\n\n".join(blocks)


def _dot(graph: Graph) -> str:
    def quoted(text: str) -> str:
        return '"' + printable(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'

    lines = ["digraph {", "  rankdir=LR;", "  node [shape=box];"]
    for number, (group, nodes) in enumerate(graph.groups.items()):
        members = [f"  {quoted(name)}{' [style=dashed]' * (name in graph.idle)};" for name in nodes]
        lines += [f"  subgraph cluster_{number} {{", f"  label={quoted(group)};", *members, "  }"] if group else members
    lines += [f"  {quoted(first)} -> {quoted(second)};" for first, second in graph.edges]
    return "\n".join([*lines, "}"])


def _mermaid(graph: Graph) -> str:
    def label(text: str) -> str:
        return '["' + "".join(char if char.isalnum() or char in " _" else f"#{ord(char)};" for char in text) + '"]'

    ids = {name: f"n{number}" for number, name in enumerate(n for nodes in graph.groups.values() for n in nodes)}
    lines = ["flowchart LR", "  classDef idle stroke-dasharray: 4 4"]
    for number, (group, nodes) in enumerate(graph.groups.items()):
        members = [f"  {ids[name]}{label(name)}{':::idle' * (name in graph.idle)}" for name in nodes]
        lines += [f"  subgraph g{number}{label(group)}", *members, "  end"] if group else members
    return "\n".join([*lines, *(f"  {ids[first]} --> {ids[second]}" for first, second in graph.edges)])


FORMATS: dict[str, Callable[[Graph], str]] = {
    "text": _text,
    "json": lambda graph: json.dumps(graph.data, indent=2),
    "dot": _dot,
    "mermaid": _mermaid,
}
