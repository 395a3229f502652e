"""Where the focus goes. It follows the rows and columns, not distances, so a list's hidden rows are still reached."""

from cinder.plugins.ui.nodes import Node

DIRECTIONS = {"up": ("column", -1), "down": ("column", 1), "left": ("row", -1), "right": ("row", 1)}


def _reachable(node: Node) -> list[Node]:
    return [child for child in node.children if any(each.usable for each in child.walk())]


def neighbour(start: Node, direction: str) -> Node:
    """Past the last control comes the first."""
    layout, step = DIRECTIONS[direction]
    node, outermost = start, None
    while node.parent is not None:
        if node.parent["layout"] == "grid" and node in node.parent.flowing:
            if found := _in_grid(node, node.parent, layout, step):
                return _enter(found, start, layout, step)
        elif node.parent["layout"] == layout:
            siblings = _reachable(node.parent)
            place, outermost = siblings.index(node) + step, node.parent
            if 0 <= place < len(siblings):
                return _enter(siblings[place], start, layout, step)
        node = node.parent
    return _enter(outermost, start, layout, step) if outermost else start


def _in_grid(node: Node, grid: Node, layout: str, step: int) -> Node | None:
    """Down from over a short last row goes to that row's end."""
    cells, columns, at = grid.flowing, int(grid["columns"]), node.position
    start = at - at % columns
    if layout == "row":
        ahead = cells[at + 1 : start + columns] if step > 0 else cells[start:at][::-1]
    else:
        ahead = cells[at :: step * columns][1:] or cells[start + columns :][-1:] * (step > 0)
    return next((cell for cell in ahead if any(each.usable for each in cell.walk())), None)


def _enter(node: Node, start: Node, layout: str, step: int) -> Node:
    across = 0 if layout == "column" else 1
    while not node.usable:
        children = _reachable(node)
        if node["layout"] == layout:
            node = children[0 if step > 0 else -1]
        elif node["layout"] == "grid":
            node = min(
                children, key=lambda child: (round(step * child.box[1 - across], 3), _apart(child, start, across))
            )
        else:
            node = min(children, key=lambda child: _apart(child, start, across))
    return node


def _apart(one: Node, other: Node, axis: int) -> float:
    """Rounded, so that the first of two that are equally near wins at any size."""
    return round(abs(one.box.center[axis] - other.box.center[axis]), 3)
