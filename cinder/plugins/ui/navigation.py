"""Where the focus goes. It follows the rows and columns, not distances, so a list's hidden rows are still reached."""

from cinder.plugins.ui.layout import Node

DIRECTIONS = {"up": ("column", -1), "down": ("column", 1), "left": ("row", -1), "right": ("row", 1)}


def _reachable(node: Node) -> list[Node]:
    return [child for child in node.children if any(each.usable for each in child.walk())]


def neighbour(start: Node, direction: str) -> Node:
    """Past the last control comes the first."""
    layout, step = DIRECTIONS[direction]
    node, outermost = start, None
    while node.parent is not None:
        if node.parent["layout"] == layout:
            siblings = _reachable(node.parent)
            place, outermost = siblings.index(node) + step, node.parent
            if 0 <= place < len(siblings):
                return _enter(siblings[place], start, layout, step)
        node = node.parent
    return _enter(outermost, start, layout, step) if outermost else start


def _enter(node: Node, start: Node, layout: str, step: int) -> Node:
    across = 0 if layout == "column" else 1
    while not node.usable:
        children = _reachable(node)
        if node["layout"] == layout:
            node = children[0 if step > 0 else -1]
        else:  # rounded, so that the first of two that are equally near wins at any size
            node = min(children, key=lambda child: round(abs(child.box.center[across] - start.box.center[across]), 3))
    return node
