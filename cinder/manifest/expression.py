"""The expression language: parsed by lark, type-checked, and compiled to numpy closures. It cannot reach Python."""

import math
import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from lark import Token, Tree

from cinder.core.arrays import mix
from cinder.core.errors import suggest
from cinder.manifest.diagnostics import Code
from cinder.manifest.document import MAX_DEPTH, Keys
from cinder.manifest.functions import FUNCTIONS, NUMERIC, Kind, kind_of
from cinder.manifest.grammar import Grammar, TextError
from cinder.manifest.manifest import Manifest

# Chains of one precedence are flat, so a long sum is not a deep tree.
_GRAMMAR = Grammar(
    "expression",
    r"""
    ?start: choice
    ?choice: either ("if" either "else" choice)?
    ?either: both ("or" both)*
    ?both: negation ("and" negation)*
    ?negation: comparison | "not" negation -> invert
    ?comparison: sum (COMPARE sum)*
    ?sum: product ((PLUS | MINUS) product)*
    ?product: unary (TIMES unary)*
    ?unary: power | (PLUS | MINUS) unary -> signed
    ?power: postfix (POWER unary)?
    ?postfix: atom | postfix "." NAME -> member | postfix "[" choice "]" -> item
    ?atom: NUMBER -> number | STRING -> string | NAME -> name | "(" choice ")" -> group
         | NAME "(" (choice ("," choice)*)? ")" -> call | "[" choice ("," choice)* "]" -> vector
    COMPARE: "==" | "!=" | "<=" | ">=" | "<" | ">"
    PLUS: "+"
    MINUS: "-"
    POWER.2: "**"
    TIMES: "//" | "*" | "/" | "%"
    NAME: /[^\W\d]\w*/
    NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
    STRING: /'[^']*'|"[^"]*"/
    """,
    "an expression looks like `vec3(i % 10, 0, 2.5)` or `settings.quality > 1 and not settings.retro`",
)

_OPERATORS: dict[str, Any] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "//": np.floor_divide,
    "%": np.mod,
    "**": np.power,
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}
CONSTANTS: dict[str, Any] = {"true": True, "false": False, "pi": math.pi, "tau": math.tau}
_VECTORS = {"vec2": 2, "vec3": 3, "vec4": 4}
SEED = "<seed>"
"""The key under which `random` finds its seed among the values. It also depends on `i`, where there is one."""

INPUT_PREFIX = "input."
INPUTS_READ: set[str] = set()
"""The actions' variables that any expression has been compiled with. Only these need keeping up to date."""

MAX_LETS = 10_000
_LET = re.compile(r"""\s*let\s+([^\W\d]\w*)\s*=(?!=)((?>(?:[^;'"]|'[^']*'|"[^"]*")*));""")
_PINNED = re.compile(r"\brandom_at(\s*\()\d+, i(?:, )?")

Values = Mapping[str, Any]
Choices = Callable[[str], Sequence[Any] | None]
"""Gives all the values that a variable can have, where they are known."""


class Statement(NamedTuple):
    """`let NAME = TEXT;` or, with no name, the result that ends an expression."""

    name: str
    text: str
    start: int


class _Term(NamedTuple):
    kind: Kind
    run: Callable[[Values], Any]


@dataclass(frozen=True)
class Expression:
    text: str
    kind: Kind
    names: frozenset[str]
    """The variables that it reads."""
    _run: Callable[[Values], Any] = field(compare=False, repr=False)

    def __call__(self, values: Values) -> Any:
        """The result may be infinite or NaN; the caller decides what that means."""
        if not self.computes:
            return self._run(values)
        with np.errstate(all="ignore"):
            return self._run(values)

    @cached_property
    def computes(self) -> bool:
        """False for a bare name or number, and for logic, which need no guard against numpy's warnings."""
        return re.fullmatch(r"[\w.\s'=!<>]*", self.text) is None


class Condition:
    """An expression that is worked out again only when a variable that it reads has changed."""

    def __init__(self, expression: Expression) -> None:
        self._expression, self._names = expression, sorted(expression.names)
        self._last: tuple[list[Any] | None, bool] = (None, False)

    def holds(self, variables: Values) -> bool:
        if (values := list(map(variables.__getitem__, self._names))) != self._last[0]:
            is_fixed = all(isinstance(value, str | int | float) for value in values)  # a list could change in place
            self._last = values if is_fixed else None, bool(self._expression(variables))
        return self._last[1]


def kinds_of(values: Values) -> dict[str, Kind]:
    return {name: kind for name, value in values.items() if (kind := kind_of(value))}


def constant(value: Any) -> Expression:
    kind = kind_of(value)
    assert kind is not None, f"{value!r} has no type in expressions"
    held = np.asarray(value, np.float64) if kind.width else value
    return Expression(str(value).lower() if kind is Kind.BOOL else str(value), kind, frozenset(), lambda _: held)


def compile_expression(
    text: str, variables: Mapping[str, Kind], wanted: Sequence[Kind] = (), *, choices: Choices = lambda name: None
) -> Expression:
    """Raises `TextError`. Dotted names such as `settings.fog` are keys of `variables`."""
    compiler = _Compiler(variables, choices)
    term = compiler.whole(statements(text))
    if wanted and term.kind not in wanted:
        raise TextError(f"the expression gives {term.kind.value}, not {' or '.join(kind.value for kind in wanted)}")
    INPUTS_READ.update(name for name in compiler.names if name.startswith(INPUT_PREFIX))
    return Expression(text, term.kind, frozenset(compiler.names), term.run)


def statements(text: str) -> list[Statement]:
    """Each is parsed by itself, so the limits on length and depth are for each. Raises `TextError`."""
    found: list[Statement] = []
    start = 0
    while let := _LET.match(text, start):
        if len(found) == MAX_LETS:
            raise TextError(f"the expression has more than the limit of {MAX_LETS:,} `let`s", start, code=Code.LIMIT)
        found.append(Statement(let[1], let[2], let.start(2)))
        start = let.end()
    return [*found, Statement("", text[start:], start)]


@contextmanager
def placed(statement: Statement) -> Iterator[None]:
    """Gives a fault in a statement its offset in the whole expression."""
    try:
        yield
    except TextError as error:
        error.offset += statement.start
        raise


@lru_cache(256)
def name_spans(text: str) -> tuple[slice, ...]:
    """Where one statement reads a variable or a constant, in order. Raises `TextError`."""
    starts = sorted((_start(node), len(node.children[0])) for node in _GRAMMAR.parse(text).find_data("name"))
    return tuple(slice(start, start + length) for start, length in starts)


@lru_cache(256)
def depth_of(text: str) -> int:
    """How deep one statement nests. Raises `TextError`."""
    level, depth = [_GRAMMAR.parse(text)], 0
    while level:
        level, depth = [child for node in level for child in node.children if isinstance(child, Tree)], depth + 1
    return depth


def pinned(text: str, seed: int, index: str = "i") -> str:
    """With each `random` as the `random_at` that it is under this seed, so that it draws the same numbers wherever it
    is written. Raises `TextError`."""
    calls = []
    for statement in statements(text):
        found = [node for node in _GRAMMAR.parse(statement.text).find_data("call") if node.children[0] == "random"]
        calls += [(statement.start, node) for node in sorted(found, key=lambda node: node.meta.end_pos)]
    edits = [
        (start + _start(node), f"{_stream(seed, call)}, {index}" + ", " * (len(node.children) > 1))
        for call, (start, node) in enumerate(calls, 1)
        if len(node.children) != 2
    ]
    for start, arguments in sorted(edits, reverse=True):
        name_end, opened = start + len("random"), text.index("(", start) + 1
        text = f"{text[:name_end]}_at{text[name_end:opened]}{arguments}{text[opened:]}"
    return text


def unpinned(text: str) -> str:
    """What `pinned` was given."""
    return _PINNED.sub(r"random\1", text)


def _stream(seed: int, call: int) -> int:
    return seed << 16 | call


def expression_at(
    manifest: Manifest, keys: Keys, value: Any, variables: Mapping[str, Kind], wanted: Sequence[Kind] = ()
) -> Expression | None:
    """A manifest's value, which is an expression if it is a string. Reports a fault and gives None."""
    if not isinstance(value, str):
        return constant(value)
    try:
        is_own = bool(manifest.choices) and not manifest.origin(keys).scope  # another's may speak of any game's
        return compile_expression(value, variables, wanted, choices=(manifest.choices if is_own else {}).get)
    except TextError as error:
        manifest.fault(error.code or Code.EXPRESSION, keys, str(error), error.hint, inside=error.offset)
        return None


def _start(node: Any) -> int:
    return int((node.start_pos if isinstance(node, Token) else node.meta.start_pos) or 0)


def _dotted(node: Any) -> str | None:
    parts = []
    while node.data == "member":
        parts.append(node.children[1])
        node = node.children[0]
    return ".".join([node.children[0], *reversed(parts)]) if node.data == "name" else None


def _widened(term: _Term, kind: Kind) -> Callable[[Values], Any]:
    """Gives a number or a truth value a last axis, so that it spreads over vectors of `kind`."""
    if kind.width > 1 and term.kind.width <= 1:
        return lambda values: np.asarray(term.run(values))[..., None]
    return term.run


class _Compiler:
    """One method for each rule of the grammar. Each runs a term once, or nesting would take exponential time."""

    def __init__(self, variables: Mapping[str, Kind], choices: Choices) -> None:
        self._choices = choices
        self._bound: dict[str, Kind] = {}  # by `let`
        self.names: set[str] = set()
        self._variables = variables
        self._random_calls = 0
        self._read: set[str] = set()  # by the statement in hand

    def whole(self, parts: Sequence[Statement]) -> _Term:
        bound = self._bound
        last_use: dict[str, int] = {}
        outer, terms = self._variables, []
        self._variables = ChainMap(bound, outer) if parts[1:] else outer  # type: ignore[arg-type]
        for number, statement in enumerate(parts):
            self._read = set()
            with placed(statement):
                if statement.name == "i":
                    raise TextError("`i` is the repeat's index, so a `let` needs another name")
                terms.append(self.term(_GRAMMAR.parse(statement.text), 0))
            self.names |= {name for name in self._read if name not in bound}
            last_use |= dict.fromkeys([*self._read, statement.name], number)
            bound[statement.name] = terms[-1].kind
        if len(terms) == 1:
            return terms[0]
        spent: list[list[str]] = [[] for _ in parts]  # a long chain over many repeats must not keep every column
        for name in bound.keys() - {""}:
            spent[last_use[name]].append(name)

        def run(values: Values) -> Any:
            held: dict[str, Any] = {}
            scope = ChainMap(held, values)  # type: ignore[arg-type]
            for statement, term, names in zip(parts, terms, spent, strict=True):
                held[statement.name] = term.run(scope)
                for name in names:
                    del held[name]
            return held[""]

        return _Term(terms[-1].kind, run)

    def term(self, node: Tree[Token], depth: int) -> _Term:
        if depth > MAX_DEPTH:
            message = f"the expression is nested deeper than the limit of {MAX_DEPTH} levels"
            raise TextError(message, _start(node), code=Code.LIMIT)
        rule: Callable[[Any, int], _Term] = getattr(self, f"_{node.data}")
        return rule(node, depth + 1)

    def _typed(self, node: Any, depth: int, allowed: Sequence[Kind]) -> _Term:
        term = self.term(node, depth)
        if term.kind not in allowed:
            wanted = "a number or a vector" if allowed == NUMERIC else "a vector" if allowed[1:] else allowed[0].value
            raise TextError(f"expected {wanted}, not {term.kind.value}", _start(node))
        return term

    def _numbers(self, nodes: Sequence[Any], depth: int, allowed: Sequence[Kind] = NUMERIC) -> tuple[Kind, list[Any]]:
        terms = [self._typed(node, depth, allowed) for node in nodes]
        kind = max((term.kind for term in terms), key=lambda kind: kind.width)
        for node, term in zip(nodes, terms, strict=True):
            if term.kind not in (kind, Kind.NUMBER):
                raise TextError(f"{term.kind.value} cannot be combined with {kind.value}", _start(node))
        return kind, [_widened(term, kind) for term in terms]

    def _number(self, node: Any, depth: int) -> _Term:
        value = np.float64(node.children[0])
        return _Term(Kind.NUMBER, lambda _: value)

    def _string(self, node: Any, depth: int) -> _Term:
        text = str(node.children[0][1:-1])
        return _Term(Kind.STRING, lambda _: text)

    def _group(self, node: Any, depth: int) -> _Term:
        return self.term(node.children[0], depth)

    def _name(self, node: Any, depth: int) -> _Term:
        name = str(_dotted(node))
        if name in self._variables:
            self._read.add(name)
            kind = self._variables[name]
            if kind.width:
                return _Term(kind, lambda values: np.asarray(values[name], np.float64))
            return _Term(kind, lambda values: values[name])
        if name in CONSTANTS:
            literal = constant(CONSTANTS[name])
            return _Term(literal.kind, literal)
        raise TextError(f"unknown name `{name}`", _start(node), suggest(name, [*self._variables, *CONSTANTS]))

    def _member(self, node: Any, depth: int) -> _Term:
        name, member = _dotted(node), node.children[1]
        parts = name.split(".") if name else []
        if name in self._variables or (name and not any(".".join(parts[:n]) in self._variables for n in range(1, 9))):
            return self._name(node, depth)
        index = max("xyzw".find(member), "rgba".find(member)) if len(member) == 1 else -1
        return self._component(node, index, member, _start(member), depth)

    def _item(self, node: Any, depth: int) -> _Term:
        at = node.children[1]
        literal = at.children[1] if at.data == "signed" else at
        if literal.data == "number":
            text = "".join([*at.children[:-1], literal.children[0]])
            return self._component(node, int(text) if text.isdigit() else -1, text, _start(at), depth)
        vector, index = self._typed(node.children[0], depth, NUMERIC[1:]), self._typed(at, depth, [Kind.NUMBER])

        def run(values: Values) -> Any:
            items, wanted = vector.run(values), index.run(values)
            places = range(vector.kind.width)
            return np.select([np.equal(wanted, n) for n in places], [items[..., n] for n in places], np.nan)[()]

        return _Term(Kind.NUMBER, run)

    def _component(self, node: Any, index: int, written: str, offset: int, depth: int) -> _Term:
        vector = self._typed(node.children[0], depth, NUMERIC[1:])
        if not 0 <= index < vector.kind.width:
            raise TextError(f"{vector.kind.value} has no component `{written}`", offset)
        return _Term(Kind.NUMBER, lambda values: vector.run(values)[..., index])

    def _signed(self, node: Any, depth: int) -> _Term:
        term = self._typed(node.children[1], depth, NUMERIC)
        return term if node.children[0] == "+" else _Term(term.kind, lambda values: -term.run(values))

    def _sum(self, node: Any, depth: int) -> _Term:
        kind, runs = self._numbers(node.children[::2], depth)
        steps = [(_OPERATORS[symbol], run) for symbol, run in zip(node.children[1::2], runs[1:], strict=True)]
        return _Term(kind, lambda values: reduce(lambda a, step: step[0](a, step[1](values)), steps, runs[0](values)))

    _product = _power = _sum

    def _comparison(self, node: Any, depth: int) -> _Term:
        terms = [self.term(child, depth) for child in node.children[::2]]
        symbols = node.children[1::2]
        for left, symbol, right in zip(terms, symbols, terms[1:], strict=False):
            if left.kind is not right.kind or (symbol not in ("==", "!=") and left.kind is not Kind.NUMBER):
                raise TextError(f"`{symbol}` cannot compare {left.kind.value} with {right.kind.value}", _start(symbol))
        for pair in pairwise(node.children[::2]):
            self._check_choice(*pair)
            self._check_choice(*reversed(pair))
        steps = list(zip(symbols, terms[1:], strict=True))

        def run(values: Values) -> Any:
            holds, left = None, terms[0].run(values)
            for symbol, term in steps:
                result = _OPERATORS[symbol](left, right := term.run(values))
                if term.kind.width > 1:
                    result = result.all(axis=-1) if symbol == "==" else result.any(axis=-1)
                holds, left = result if holds is None else holds & result, right
            return holds

        return _Term(Kind.BOOL, run)

    def _check_choice(self, variable: Any, literal: Any) -> None:
        if literal.data == "string" and (name := _dotted(variable)) and name not in self._bound:
            text, known = str(literal.children[0][1:-1]), self._choices(name)
            if known and text not in known:
                hint = suggest(text, map(str, known))
                raise TextError(f"`{name}` is never '{text[:60]}'", _start(literal), hint, Code.CHOICE)

    def _both(self, node: Any, depth: int) -> _Term:
        terms = [self._typed(child, depth, [Kind.BOOL]) for child in node.children]
        join = np.logical_and if node.data == "both" else np.logical_or
        return _Term(Kind.BOOL, lambda values: reduce(join, (term.run(values) for term in terms)))

    _either = _both

    def _invert(self, node: Any, depth: int) -> _Term:
        term = self._typed(node.children[0], depth, [Kind.BOOL])
        return _Term(Kind.BOOL, lambda values: np.logical_not(term.run(values)))

    def _choice(self, node: Any, depth: int) -> _Term:
        chosen = self.term(node.children[0], depth)
        condition = _widened(self._typed(node.children[1], depth, [Kind.BOOL]), chosen.kind)
        other = self._typed(node.children[2], depth, [chosen.kind])
        return _Term(chosen.kind, lambda values: np.where(condition(values), chosen.run(values), other.run(values)))

    def _vector(self, node: Any, depth: int) -> _Term:
        return self._build_vector(node, node.children, len(node.children), depth)

    def _build_vector(self, node: Any, arguments: Sequence[Any], width: int, depth: int) -> _Term:
        terms = [self._typed(argument, depth, NUMERIC) for argument in arguments]
        copies = width if len(terms) == 1 and terms[0].kind is Kind.NUMBER else 1
        given = copies * sum(term.kind.width for term in terms)
        if given != width or not 2 <= width <= 4:
            wanted = width if 2 <= width <= 4 else "2 to 4"
            raise TextError(f"the vector needs {wanted} components, not {given}", _start(node))

        def run(values: Values) -> Any:
            columns = []
            for term in terms:
                value = term.run(values)
                columns += list(np.moveaxis(value, -1, 0)) if term.kind.width > 1 else [value] * copies
            return np.stack(np.broadcast_arrays(*columns), axis=-1)

        return _Term(NUMERIC[width - 1], run)

    def _call(self, node: Any, depth: int) -> _Term:
        name, *arguments = node.children
        if name in _VECTORS:
            return self._build_vector(node, arguments, _VECTORS[name], depth)
        if name == "random":
            return self._random(node, arguments, depth)
        if name == "random_at":
            return self._random_at(node, arguments, depth)
        if name not in FUNCTIONS:
            known = [*FUNCTIONS, *_VECTORS, "random"]
            raise TextError(f"unknown function `{name}`", _start(node), suggest(name, known))
        function = FUNCTIONS[name]
        if not function.least <= len(arguments) <= function.most:
            wanted = function.least if function.least == function.most else f"{function.least} to {function.most}"
            raise TextError(f"`{name}` takes {wanted} argument(s), not {len(arguments)}", _start(node))
        kind, runs = self._numbers(arguments, depth, NUMERIC[1:] if function.vectors_only else NUMERIC)
        result = Kind.NUMBER if function.reduces else kind
        return _Term(result, lambda values: function.apply(*[run(values) for run in runs]))

    def _random(self, node: Any, arguments: Sequence[Any], depth: int) -> _Term:
        if len(arguments) > 2:
            raise TextError("`random` is `random()`, `random(seed)` or `random(low, high)`", _start(node))
        bounds = [self._typed(argument, depth, [Kind.NUMBER]).run for argument in arguments]
        self._random_calls += 1
        call = self._random_calls

        def run(values: Values) -> Any:
            given = [bound(values) for bound in bounds]
            if len(bounds) == 1:
                return _unit((np.asarray(given[0], np.float64) + 0.0).view(np.uint64))
            return _drawn(_stream(values.get(SEED, 0), call), values.get("i", 0), *given)

        return _Term(Kind.NUMBER, run)

    def _random_at(self, node: Any, arguments: Sequence[Any], depth: int) -> _Term:
        if len(arguments) not in (2, 4):
            raise TextError("`random_at` takes a stream and an index, and may take a low and a high", _start(node))
        runs = [self._typed(argument, depth, [Kind.NUMBER]).run for argument in arguments]
        return _Term(Kind.NUMBER, lambda values: _drawn(*[run(values) for run in runs]))


def _unit(bits: Any) -> Any:
    return (mix(bits) >> np.uint64(11)) * 2.0**-53


def _drawn(stream: Any, index: Any, *bounds: Any) -> Any:
    unit = _unit(mix(np.asarray(stream).astype(np.uint64)) ^ np.asarray(index).astype(np.uint64))
    return bounds[0] + (bounds[1] - bounds[0]) * unit if bounds else unit
