"""The query language: `mut Transform, Bob, without Frozen`."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from cinder.core.errors import suggest
from cinder.ecs.component import Component, Record, Registry, bare_name
from cinder.ecs.transform import Transform, WorldTransform
from cinder.manifest.diagnostics import Code
from cinder.manifest.grammar import Grammar, TextError

_GRAMMAR = Grammar(
    "query",
    r"""
    start: term ("," term)* ","?
    term: NAME+
    NAME: /([^\W\d][\w.]*:)?[^\W\d]\w*/
    """,
    "a query looks like `mut Transform, Bob, without Frozen`",
)
_FILTERS = ("with", "without", "changed", "added", "optional")


@dataclass(frozen=True)
class Term:
    kind: type[Record]
    mutable: bool = False
    filter: str = ""

    @property
    def carries_data(self) -> bool:
        return self.filter not in ("with", "without")

    def spelt(self, name_of: Callable[[type], str]) -> str:
        return " ".join(word for word in (self.filter, "mut" * self.mutable, name_of(self.kind)) if word)

    def __str__(self) -> str:
        return self.spelt(attrgetter("__name__"))


@dataclass(frozen=True)
class QuerySpec:
    terms: tuple[Term, ...]

    @property
    def required(self) -> tuple[type[Record], ...]:
        return tuple(term.kind for term in self.terms if term.filter not in ("without", "optional"))

    @property
    def excluded(self) -> tuple[type[Record], ...]:
        return tuple(term.kind for term in self.terms if term.filter == "without")

    @property
    def data(self) -> tuple[Term, ...]:
        return tuple(term for term in self.terms if term.carries_data)

    def is_disjoint_from(self, other: "QuerySpec") -> bool:
        """Whether no entity can match both."""
        return bool({*self.required} & {*other.excluded} or {*other.required} & {*self.excluded})

    def __str__(self) -> str:
        return ", ".join(map(str, self.terms))


@dataclass(frozen=True)
class Access:
    """What a system touches. One that is `exclusive` may touch anything, and may change the world's structure."""

    reads: frozenset[type[Record]] = frozenset()
    writes: frozenset[type[Record]] = frozenset()
    exclusive: bool = False
    reads_all: bool = False

    @staticmethod
    def of(terms: tuple[Term, ...]) -> "Access":
        reads = {Transform if term.kind is WorldTransform else term.kind for term in terms if term.carries_data}
        return Access(frozenset(reads), frozenset(term.kind for term in terms if term.mutable))

    def __or__(self, other: "Access") -> "Access":
        return Access(
            reads=self.reads | other.reads,
            writes=self.writes | other.writes,
            exclusive=self.exclusive or other.exclusive,
            reads_all=self.reads_all or other.reads_all,
        )

    def clashes(self, other: "Access") -> frozenset[type[Record]]:
        return self._seen_by(other) | other._seen_by(self)

    def _seen_by(self, other: "Access") -> frozenset[type[Record]]:
        return self.writes if other.reads_all else self.writes & other.reads

    def spelt(self, name_of: Callable[[type], str]) -> str:
        if self.exclusive:
            return "mut World"
        reads = ["World"] if self.reads_all else sorted(map(name_of, self.reads - self.writes))
        return ", ".join([*sorted(f"mut {name_of(kind)}" for kind in self.writes), *reads])


def parse_query(text: str, registry: Registry, scope: str = "") -> QuerySpec:
    """`scope` is the one in which it is written. Raises `TextError`."""
    nodes = _GRAMMAR.parse(text).children
    query = QuerySpec(tuple(_term(node.children, registry, scope, Component) for node in nodes))
    for node, term in zip(nodes, query.terms, strict=True):
        if term.filter == "without" and term.kind in query.required:
            raise TextError(f"the query both needs and excludes `{registry.name_of(term.kind)}`", node.meta.start_pos)
    return query


def parse_picking(text: str, registry: Registry, scope: str = "") -> QuerySpec:
    """A query that only picks entities. Raises `TextError`."""
    query = parse_query(text, registry, scope)
    if any(term.mutable or term.filter in ("changed", "added", "optional") for term in query.terms):
        raise TextError("this query only picks entities", 0, "use `with` and `without` terms")
    return query


def parse_access(text: str, registry: Registry, scope: str = "") -> Access:
    """An `access` list: components, resources and events, or `World` for all, each with or without `mut`.

    An `optional` class counts only where the game has it, so naming it brings no plug-in in.
    """
    terms, whole = [], Access()
    for node in _GRAMMAR.parse(text).children:
        *words, name = node.children
        if name == "World" and words in ([], ["mut"]) and (words or registry.held(name) is None):
            whole |= Access(exclusive=bool(words), reads_all=True)
        elif "optional" not in words or registry.held(name) is not None:
            terms.append(_term(node.children, registry, scope, Record))
            if terms[-1].filter not in ("", "optional"):
                raise TextError(f"`{terms[-1].filter}` belongs in a query, not in `access`", node.meta.start_pos)
        elif bare_name(name) not in map(bare_name, registry.names(Record)) and ":" not in name:
            _term(node.children, registry, scope, Record)  # a misspelt name raises
    return Access.of(tuple(terms)) | whole


def _term(words: list[Any], registry: Registry, scope: str, base: type[Record]) -> Term:
    *modifiers, name = words
    for word in modifiers:
        if word != "mut" and word not in _FILTERS:
            hint = "separate terms with commas" if registry.get(word) else suggest(word, ["mut", *_FILTERS])
            raise TextError(f"`{word}` is not a query keyword", word.start_pos, hint)
    kind = registry.get(str(name), scope)
    if kind is None or not issubclass(kind, base):
        raise TextError(
            f"unknown component `{name}`", name.start_pos, registry.hint(name, base), Code.UNKNOWN_COMPONENT
        )
    filters = [word for word in modifiers if word != "mut"]
    if len(filters) > 1:
        raise TextError(f"`{filters[0]}` and `{filters[1]}` cannot be combined", filters[1].start_pos)
    term = Term(kind, "mut" in modifiers, str(filters[0]) if filters else "")
    if term.mutable and not term.carries_data:
        raise TextError(f"`{term.filter}` gives no data, so it cannot be `mut`", modifiers[0].start_pos)
    if term.mutable and kind is WorldTransform:
        raise TextError("`WorldTransform` is derived and read-only", name.start_pos, "write `mut Transform`")
    return term
