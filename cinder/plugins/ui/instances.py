"""Works out elements' looks and repetitions from the game's values. Each part does so again only when it must."""

from collections.abc import Callable, Mapping, Sequence
from itertools import compress, count
from operator import ne
from typing import Any, Protocol

import numpy as np

from cinder import CinderError, fields
from cinder.extend import MOST_CHARACTERS, Absent, Bound, GameValues, Reading, Source, bound_value, shown
from cinder.plugins.ui.nodes import Node
from cinder.plugins.ui.plan import INHERITED, MOST_NODES, Element, Key, Slot, UiPlan
from cinder.plugins.ui.tracking import Reader, Tracker

_INDEX = fields.Int()
Focus = Callable[[GameValues, int | None], str]


def _caption(game: GameValues, slot: Slot, player: int | None) -> str:
    return game.ctx.input.caption(*slot, player)


def _layouts(game: GameValues, query: Any) -> list[int]:
    return [game.world.changes_of(term.kind).layout for term in query.terms]


class UiReading(Reading):
    """With the names that only a UI has."""

    focus: Focus

    def read(self, name: Any) -> Any:
        if isinstance(name, Slot):
            return self.fetch((_caption, name, self.player))
        if name == "focus":
            return self.fetch((self.focus, self.player))
        if name.startswith("bindings.") and not self.path(name):
            return self.read(Slot(name.removeprefix("bindings."), -1))
        return super().read(name)


class Host(Protocol):
    """What parts need of their tree."""

    plan: UiPlan
    game: GameValues
    tracker: Tracker
    count: int
    due: dict[Any, None]
    scroll_of: Callable[[GameValues, Key], float]

    def warn(self, message: str) -> None: ...
    def reading(self, fetch: Callable[[Source], Any], bound: Mapping[str, Bound], player: int | None) -> Reading: ...
    def frame_root(self, look: dict[str, Any], element: Element, values: Reading) -> None: ...
    def new_node(self, instance: "Instance", look: dict[str, Any]) -> Node: ...
    def drop_node(self, node: Node) -> None: ...
    def restructure(self, parent: Node | None) -> None: ...
    def restyle(self, node: Node, look: dict[str, Any]) -> None: ...


class _Part(Reader):
    def __init__(self, tree: Host, element: Element, parent: Node | None, bound: Mapping[str, Bound]) -> None:
        super().__init__()
        self.tree, self.element, self.parent, self.bound = tree, element, parent, bound
        self.depth: int = parent.instance.depth + 2 if parent else 0
        self.is_alive = True

    @property
    def player(self) -> int | None:
        player: int | None = self.element.fixed.get("player", self.parent and self.parent["player"])
        return player

    def refresh(self) -> None:
        before, self.sources = self.sources, set()
        self._work(self.tree.tracker.fetcher(self))
        self.tree.tracker.release(self, before - self.sources)

    def dispose(self) -> None:
        self.is_alive = False
        self.tree.tracker.release(self, self.sources)

    def _work(self, fetch: Callable[[Source], Any]) -> None:
        raise NotImplementedError


class Instance(_Part):
    """One showing of an element. It has a node while its `when` holds."""

    node: Node | None = None
    index: int | None = None
    label: Any = None
    """Its number in its `Repeat`, and what that knows it by."""

    @property
    def key(self) -> Key:
        outer = self.parent.key[1] if self.parent else ()
        return self.element.name, outer if self.index is None else (*outer, self.index)

    @property
    def nodes(self) -> list[Node]:
        return [self.node] if self.node else []

    def _work(self, fetch: Callable[[Source], Any]) -> None:
        values, look = self.tree.reading(fetch, self.bound, self.player), None
        try:
            look = self._look(values) if values.holds(self.element.when) else None
        except (Absent, CinderError) as error:
            self.tree.warn(f"the UI hides `{self.element.name}` while {error}")
        if self.node and look:
            self.tree.restyle(self.node, look)
        elif self.node or look:
            self._hide()
            self.node = self.tree.new_node(self, look) if look else None

    def _look(self, values: Reading) -> dict[str, Any] | None:
        element, above = self.element, self.parent.look if self.parent else self.tree.plan.theme
        look = {key: above[key] for key in INHERITED}
        look.update(element.fixed)
        for key, formula in element.formulas.items():
            look[key] = formula(values)
        look["enabled"] &= above["enabled"]
        if element.type == "slider" and "caption" not in look:
            look["caption"] = shown(look["value"], ".0%" if (look["min"], look["max"]) == (0, 1) else "")
        elif element.type == "choice":
            pairs = zip(look["labels"], look["options"], strict=True)
            look["caption"] = next((label for label, each in pairs if each == look["value"]), shown(look["value"]))
        elif element.type == "field":
            look["caption"] = look["value"]
        elif element.type == "list":
            look["scrolled"] = values.fetch((self.tree.scroll_of, self.key))
            look["layout"] = "grid" if look["layout"] == "grid" else "column"
        if len(look.get("text", "")) > MOST_CHARACTERS:
            self.tree.warn(f"the UI's `{element.name}` shows only the limit of {MOST_CHARACTERS:,} characters")
        if self.parent is None:
            self.tree.frame_root(look, element, values)
        return None if look.get("source", True) is None or look.get("pin") == 0 else look

    def _hide(self) -> None:
        if self.node:
            self.tree.drop_node(self.node)

    def dispose(self) -> None:
        super().dispose()
        self._hide()


class Repeat(_Part):
    """An instance for each entity, row or item. That of an entity or a row is kept when others come and go."""

    def __init__(self, tree: Host, element: Element, parent: Node | None, bound: Mapping[str, Bound]) -> None:
        super().__init__(tree, element, parent, bound)
        self.instances: list[Instance] = []
        self._items: Sequence[Any] = ()
        self._place: tuple[Any, ...] | None = None

    @property
    def nodes(self) -> list[Node]:
        return [each.node for each in self.instances if each.node]

    def _work(self, fetch: Callable[[Source], Any]) -> None:
        each = self.element.each
        assert each is not None
        try:
            items, place = self._find(self.tree.reading(fetch, self.bound, self.player))
        except (Absent, CinderError) as error:
            items, place = (), None
            self.tree.warn(f"the UI hides `{self.element.name}` while {error}")
        if len(items) > (room := MOST_NODES - self.tree.count + len(self.instances)):
            self.tree.warn(
                f"the UI leaves out repeats of `{self.element.name}` past the limit of {MOST_NODES:,} elements"
            )
            items = items[: max(room, 0)]
        is_placed = each.over in ("array", "strings")
        if is_placed and not each.sort and (place, len(items)) == (self._place, len(self._items)):
            for number in compress(count(), map(ne, items, self._items)):
                self._set(self.instances[number].bound["it"], items[number])
        else:
            labels = [(place, number) for number in range(len(items))] if is_placed else items
            self._match(fetch, dict(zip(labels, items, strict=True)), place)
        self._items, self._place = items, place

    def _find(self, values: Reading) -> tuple[Sequence[Any], tuple[Any, ...] | None]:
        assert self.element.each is not None
        over, source, _, _ = self.element.each
        if over == "query":
            values.fetch((_layouts, source))
            return np.sort(self.tree.game.world.ids_with(source.required, source.excluded)).tolist(), None
        if over == "array":
            if (path := values.path(source)) is None:
                raise Absent(f"there is no `{source}`")
            return values.follow(path, len(path.steps)), None if path.steps[-1].table else values.place(source)[:3]
        found = values.fetch((GameValues.table if over == "table" else GameValues.shared_value, source))
        return [*found] if over == "table" else found, None

    def _match(self, fetch: Callable[[Source], Any], items: dict[Any, Any], place: tuple[Any, ...] | None) -> None:
        known = {instance.label: instance for instance in self.instances}
        for label in known.keys() - items.keys():
            known.pop(label).dispose()
        instances = [known.get(label) or self._new(label, item, place) for label, item in items.items()]
        for instance, item in zip(instances, items.values(), strict=True):
            self._set(instance.bound["it"], item)
        if self.element.each and (sort := self.element.each.sort):
            instances.sort(key=lambda each: self._rank(sort, self.tree.reading(fetch, each.bound, self.player)))
        if instances != self.instances:
            self.tree.restructure(self.parent)
        self.instances = instances
        for number, instance in enumerate(instances):
            if instance.index != number:
                instance.index = number
                self._set(instance.bound["index"], number)
            if instance.label not in known:
                instance.refresh()

    @staticmethod
    def _rank(sort: Any, values: Reading) -> tuple[bool, Any]:
        try:
            return False, sort(values)
        except Absent:
            return True, 0

    def _new(self, label: Any, item: Any, place: tuple[Any, ...] | None) -> Instance:
        assert self.element.each is not None
        own = {"it": Bound(self.element.each.item, item, place and (*place, label[1])), "index": Bound(_INDEX, 0)}
        outer = {"outer": self.bound["it"]} if "it" in self.bound else {}
        instance = Instance(self.tree, self.element, self.parent, {**self.bound, **own, **outer})
        instance.depth, instance.label = self.depth + 1, label
        return instance

    def _set(self, bound: Bound, value: Any) -> None:
        if bound.value != value:
            bound.value = value
            self.tree.due |= self.tree.tracker.renew((bound_value, bound))

    def dispose(self) -> None:
        super().dispose()
        for instance in self.instances:
            instance.dispose()
