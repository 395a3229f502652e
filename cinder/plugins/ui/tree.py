"""A UI's nodes for one size of frame. It follows the game's values, and notes what must be painted again."""

import math
from collections.abc import Callable, Iterator, Mapping
from operator import attrgetter
from typing import Any

import numpy as np

from cinder import Camera, Transform
from cinder.extend import INDEX, Array, Bound, GameValues, Reading, Source, camera_of_player, rect_of, view_of
from cinder.plugins.ui.instances import Focus, Instance, Repeat, UiReading
from cinder.plugins.ui.layout import Demand, Placer, demand_of
from cinder.plugins.ui.nodes import Box, Node
from cinder.plugins.ui.plan import INHERITED, Element, Grasp, Key, Share, UiPlan
from cinder.plugins.ui.tracking import Tracker

_ROOT_MARGIN = 24.0
GLIDING = frozenset({"value", "opacity", "color", "accent", "background", "border", "tint"})
_ONLY_PAINTED = GLIDING | {"min", "max", "shadow", "backdrop", "radius", "border_width", "caption", "prompt", "enabled"}
_ONLY_PAINTED |= {"labels", "tooltip", "skin", "slice", "slide"}
_OF_PINS = {"pin", "pin_offset"}


def _viewport(game: GameValues, player: int, size: tuple[int, int]) -> tuple[int, ...]:
    if (camera := camera_of_player(game.world, player)) is None:
        return 0, 0, *size
    return rect_of(game.world.gather(camera, Camera.viewport)[0], np.zeros(2), size)


class Tree:
    def __init__(
        self,
        plan: UiPlan,
        game: GameValues,
        size: tuple[int, int],
        *,
        focus_of: Focus,
        scroll_of: Callable[[GameValues, Key], float],
    ) -> None:
        self.plan, self.game, self.size, self.scroll_of, self._focus_of = plan, game, size, scroll_of, focus_of
        self.scale = max(min(size[0] / plan.size[0], size[1] / plan.size[1]), 1e-6)
        """Pixels of the frame in one of the design's."""
        self.tracker = Tracker(game)
        self.roots: list[Node] = []
        self.count = 0
        self.now = -math.inf
        """Real seconds. What is there from the start has no transition."""
        self.repaints: dict[Node, None] = {}
        self.revision = 0
        """It rises when nodes come, go or change their order."""
        self.entering: dict[Node, float] = {}
        self.leaving: dict[Node, float] = {}
        """Those with a transition, each with when it began."""
        self._parts = [self._part(element, None, {}) for element in plan.roots]
        self.due: dict[Any, None] = dict.fromkeys(self._parts)
        self._placer = Placer(self.repaints)
        self._refits: dict[Node, Demand | None] = {}
        self._restructured: dict[Node | None, None] = {}
        self._pins: dict[int | None, tuple[Array, Array, Array]] | None = None

    def _part(self, element: Element, parent: Node | None, bound: Mapping[str, Bound]) -> Instance | Repeat:
        return (Repeat if element.each else Instance)(self, element, parent, bound)

    def reading(self, fetch: Callable[[Source], Any], bound: Mapping[str, Bound], player: int | None) -> Reading:
        values = UiReading(self.game, fetch, bound, player)
        values.focus = self._focus_of
        return values

    def update(self, now: float) -> "Tree":
        self.now = now if self.revision else -math.inf
        self.due |= self.tracker.changed()
        if not self.due:
            return self
        while self.due:
            due, self.due = sorted(self.due, key=attrgetter("depth")), {}
            for part in due:
                part.refresh() if part.is_alive else None
        self.tracker.settle()
        if self._restructured or not self.revision:
            self._gather_children()
        refits, self._refits = self._refits, {}
        self._placer.refit(
            {node: before for node, before in refits.items() if node.instance.node is node and node.instance.is_alive}
        )
        return self

    # For instances

    def warn(self, message: str) -> None:
        self.game.ctx.log.once(message)

    def frame_root(self, look: dict[str, Any], element: Element, values: Reading) -> None:
        """Gives an element with no parent its part of the frame."""
        rect = (0, 0, *self.size) if look["player"] is None else values.fetch((_viewport, look["player"], self.size))
        look["area"] = Box(*(each / self.scale for each in rect))
        fills = [isinstance(look.get(key), Share) and look[key].fraction >= 1 for key in ("width", "height")]
        look.setdefault("margin", tuple(0.0 if each or "pin" in look else _ROOT_MARGIN for each in fills))
        look.setdefault("anchor", "bottom" if "pin" in look else "center" if element.type == "menu" else "top_left")

    def new_node(self, instance: Instance, look: dict[str, Any]) -> Node:
        node = Node(instance, look)
        node.parts = [self._part(element, node, instance.bound) for element in instance.element.children]
        self.count += 1
        for part in node.parts:
            part.refresh()
        self.restructure(node.parent)
        self._refits[node] = None
        if "transition" in look and self.now > -math.inf:
            self.entering[node] = self.now
        return node

    def drop_node(self, node: Node) -> None:
        self.count -= 1
        for part in node.parts:
            part.dispose()
        self.repaints.pop(node, None)
        self.entering.pop(node, None)
        self.restructure(node.parent)
        if "transition" in node.look:
            self.leaving = {
                each: since for each, since in self.leaving.items() if self.now - since < each["transition"]
            }
            self.leaving[node] = self.now

    def restructure(self, parent: Node | None) -> None:
        self._restructured[parent] = None

    def restyle(self, node: Node, look: dict[str, Any]) -> None:
        if not (changed := {key for key, value in look.items() if node.look[key] != value}):
            return
        if not changed <= _ONLY_PAINTED | _OF_PINS or bool(look.get("caption")) != bool(node.look.get("caption")):
            self._refits.setdefault(node, demand_of(node))
        if "transition" in look:
            keys = changed & GLIDING - (set() if node.type == "bar" else {"value"})
            node.glides |= {key: (glided(node, key, self.now), self.now) for key in keys}
        node.look, self.repaints[node] = look, None
        if changed & _OF_PINS:
            self._pins = None
        if "opacity" in changed:
            self.repaints |= dict.fromkeys(node.walk())
        for part in () if changed.isdisjoint(INHERITED) else node.parts:
            self.due |= dict.fromkeys(part.instances if isinstance(part, Repeat) else [part])

    def _gather_children(self) -> None:
        parents, self._restructured, self._pins = self._restructured, {}, None
        self.revision += 1
        for parent in parents:
            nodes = [node for part in (parent.parts if parent else self._parts) for node in part.nodes]
            if parent is None:
                self.roots = nodes
                continue
            parent.children, flowing = nodes, [node for node in nodes if "anchor" not in node.look]
            if flowing != parent.flowing:
                parent.flowing = flowing
                self._refits[parent] = None
                for number, node in enumerate(flowing):
                    node.position = number

    # Finding nodes

    def find(self, key: Key | None) -> Node | None:
        """None unless it is shown."""
        if key is None or key[0] not in self.plan.routes:
            return None
        route, numbers, parts, node = [*self.plan.routes[key[0]]], [*key[1]], self._parts, None
        for step in route:
            if isinstance(part := parts[step], Repeat):
                if not (numbers and 0 <= numbers[0] < len(part.instances)):
                    return None
                part = part.instances[numbers.pop(0)]
            if (node := part.node) is None:
                return None
            parts = node.parts
            if numbers and "items" in node.look and node.element.name == key[0]:
                route.append(-1)
        return None if numbers else node

    def grasped(self, grasp: Grasp | None) -> Node | None:
        if grasp is None or ((node := self.find(grasp.key)) and node.grasp == grasp):
            return grasp and node
        alike = (node for node in self.walk() if node.element.name == grasp.key[0])
        return next((node for node in alike if node.grasp.labels == grasp.labels), None)

    def walk(self) -> Iterator[Node]:
        for root in self.roots:
            yield from root.walk()

    def shifts(self) -> Array:
        """For each root, how far it is drawn from where it is laid out: 0 unless it is pinned, and NaN out of view."""
        if self._pins is None:
            rows: dict[int | None, list[int]] = {}
            for row, root in enumerate(self.roots):
                rows.setdefault(root["player"], []).append(row) if "pin" in root.look else None
            self._pins = {
                player: (
                    np.array(own),
                    np.array([self.roots[row]["pin"] for row in own]),
                    np.array([self.roots[row].look.get("pin_offset", (0, 0, 0)) for row in own], float),
                )
                for player, own in rows.items()
            }
        shifts, world = np.zeros((len(self.roots), 2)), self.game.world
        for player, (own_rows, ids, offsets) in self._pins.items():
            view = view_of(world, self.size, None if player is None else camera_of_player(world, player))
            has = world.has(ids, Transform)
            places = view.project(world.transforms.current().values[ids * has & INDEX, :, 3] + offsets)
            shifts[own_rows] = np.where((has & (places[:, 2] > 0))[:, None], places[:, :2] / self.scale, np.nan)
        return shifts

    @property
    def has_pins(self) -> bool:
        if self._pins is None:
            self.shifts()
        return bool(self._pins)

    def box_of(self, node: Node) -> Box:
        """Where it is on the frame."""
        if "pin" not in (root := node.root).look:
            return node.box
        x, y = self.shifts()[self.roots.index(root)].tolist()
        return node.box._replace(x=node.box.x + x, y=node.box.y + y)

    def under(self, point: tuple[float, float], roots: Callable[[Node], bool]) -> list[Node]:
        """The topmost first."""
        found: list[Node] = []
        for root, (x, y) in zip(self.roots, self.shifts().tolist(), strict=True):
            if roots(root) and root["area"].holds(*point):
                own = point[0] - x, point[1] - y
                found += [node for node in root.walk() if node.box.holds(*own) and node.clip.holds(*own)]
        return found[::-1]


def progress(node: Node, since: float, now: float) -> float:
    """How far one of its transitions has got, from 0 to 1."""
    share = min(max((now - since) / node["transition"], 0.0), 1.0) if since > -math.inf else 1.0
    return float(share * share * (3 - 2 * share))


def glided(node: Node, key: str, now: float) -> Any:
    """The value that is shown, on its way to the node's own."""
    if key not in node.glides:
        return node[key]
    start, since = node.glides[key]
    value = np.add(start, np.subtract(node[key], start) * progress(node, since, now)).tolist()
    return tuple(value) if isinstance(value, list) else value
