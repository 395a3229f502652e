"""Arithmetic on a scene's values, some of which are expressions that cannot be evaluated until the scene loads."""

import hashlib
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from cinder.manifest.document import MAX_DEPTH
from cinder.manifest.expression import Expression, compile_expression, depth_of, kinds_of, name_spans, statements
from cinder.manifest.functions import Kind, kind_of
from cinder.manifest.grammar import MAX_LENGTH, TextError

_LONGEST = 300  # a longer term gets a `let`


@dataclass(frozen=True)
class Formula:
    """One statement over named inputs, which are plain values or formulas. An input that is read twice is held once,
    so a chain of steps makes a formula that grows in proportion."""

    digest: bytes
    """Equal for equal formulas."""
    text: str = field(compare=False)
    inputs: Mapping[str, Any] = field(compare=False, repr=False)
    kind: Kind | None = field(compare=False)
    variables: frozenset[str] = field(compare=False)
    """Those of `i`, `count` and the settings that it depends on."""

    def parts(self) -> list["Formula"]:
        """Each formula in it, after its own inputs."""
        done: dict[Formula, None] = {}
        waiting = [self]
        while waiting:  # a chain can be deeper than Python's stack
            inputs = [each for each in waiting[-1].inputs.values() if isinstance(each, Formula) and each not in done]
            if inputs:
                waiting += inputs
            else:
                done[waiting.pop()] = None
        return list(done)


INDEX, COUNT = (Formula(name.encode(), name, {}, Kind.NUMBER, frozenset([name])) for name in ("i", "count"))


def kind_in(value: Any) -> Kind | None:
    return value.kind if isinstance(value, Formula) else kind_of(value)


class Formulas:
    """Each method gives a plain value where the result depends on no variable, and raises `TextError`."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = kinds_of(settings)
        self._compiled = lru_cache(1024)(self._compile)
        self.parsed = lru_cache(1024)(self._parse)

    def _compile(self, text: str, kinds: tuple[tuple[str, Kind], ...]) -> Expression:
        return compile_expression(text, self._settings | dict(kinds))

    def _parse(self, text: str) -> Any:
        """An expression of a scene."""
        return self.computed(text, {"i": INDEX, "count": COUNT})

    def computed(self, text: str, inputs: Mapping[str, Any]) -> Any:
        *lets, result = statements(text)
        inputs = dict(inputs)
        for let in lets:
            inputs[let.name] = self._statement(let.text, inputs)
        return self._statement(result.text, inputs)

    def _statement(self, text: str, inputs: Mapping[str, Any]) -> Any:
        text = text.strip()
        if text in inputs:  # a copy is exact, even of what no 64-bit float holds
            return inputs[text]
        read = {text[span]: inputs[text[span]] for span in name_spans(text) if text[span] in inputs}
        kinds = {name: kind_in(each) for name, each in read.items()}
        if unreadable := [name for name, kind in kinds.items() if kind is None]:
            raise TextError(f"`{unreadable[0]}` is not a number, a vector, a truth value or a string")
        expression = self._compiled(text, tuple(kinds.items()))
        variables = expression.names.difference(read).union(
            *(each.variables for each in read.values() if isinstance(each, Formula))
        )
        if variables:
            terms = [each.digest if isinstance(each, Formula) else _literal(each) for each in read.values()]
            digest = hashlib.blake2b(repr([text, *terms]).encode(), digest_size=16).digest()
            return Formula(digest, text, read, expression.kind, variables)
        return _tidy(np.asarray(expression(read)).tolist(), _is_whole(read.values()))

    def substituted(self, formula: Formula, index: Any, count: int) -> Any:
        """With `index`, a number or a formula, in place of `i`, and with this `count`."""
        new: dict[Formula, Any] = {INDEX: index, COUNT: count}
        for part in formula.parts():
            if part not in new:
                inputs = {name: new[each] if isinstance(each, Formula) else each for name, each in part.inputs.items()}
                new[part] = self._statement(part.text, inputs)
        return new[formula]

    def over(self, formula: Formula, columns: Mapping[Formula, list[Any]]) -> list[Any]:
        """Its value in each row, with these columns for its variables."""
        found = dict(columns)
        for part in (part for part in formula.parts() if part not in found):
            expression = self._compiled(part.text, tuple((name, kind_in(each)) for name, each in part.inputs.items()))
            read = {name: found[each] if isinstance(each, Formula) else each for name, each in part.inputs.items()}
            result = expression({name: np.asarray(each) for name, each in read.items()})
            found[part] = _tidy(result.tolist(), _is_whole(read.values()))
        return found[formula]

    def each(self, formula: Formula, count: int) -> list[Any]:
        """Its value for each of so many repeats. It must read no setting."""
        expression = self._compiled(text_of(formula), (("i", Kind.NUMBER), ("count", Kind.NUMBER)))
        values: list[Any] = np.broadcast_to(expression({"i": np.arange(count), "count": count}), count).tolist()
        return values


def text_of(formula: Formula) -> str:
    """As a scene holds it. Terms are written in place while that keeps it short and shallow."""
    parts = formula.parts()
    lets: list[str] = []
    terms: dict[Formula, tuple[str, int]] = {INDEX: ("i", 0), COUNT: ("count", 0)}  # each with its depth
    text = formula.text
    for part in (part for part in parts if part not in (INDEX, COUNT)):
        text, room, deepest = part.text, MAX_DEPTH - 4 - depth_of(part.text), 0
        longest = min(_LONGEST, (MAX_LENGTH - len(text)) // max(len(name_spans(text)), 1))
        for span in reversed(name_spans(part.text)):
            if (name := part.text[span]) not in part.inputs:
                continue
            if isinstance(value := part.inputs[name], Formula):
                term, depth = terms[value]
                if depth and (depth > room or len(term) > longest):
                    lets.append(f"let v{len(lets) + 1} = {term[1:-1]}; ")
                    term, depth = terms[value] = f"v{len(lets)}", 0
                deepest = max(deepest, depth)
            else:
                term = _literal(value)
            text = text[: span.start] + term + text[span.stop :]
        terms[part] = f"({text})", depth_of(part.text) + deepest + 1
    return "".join(lets) + text


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, str):
        if "'" in value and '"' in value:
            raise TextError("an expression cannot hold a text that has both kinds of quotation mark")
        return f'"{value}"' if "'" in value else f"'{value}'"
    text = str(value).lower().replace("inf", "1e999").replace("nan", "(0 / 0)")
    return f"({text})" if text.startswith("-") else text


def _is_whole(values: Iterable[Any]) -> bool:
    return all(_is_whole(each) if isinstance(each, list) else type(each) is not float for each in values)


def _tidy(value: Any, whole: bool) -> Any:
    """Whole numbers stay whole, and 0.1 * 3 is written as 0.3."""
    if isinstance(value, list):
        return [_tidy(item, whole) for item in value]
    if not isinstance(value, float) or not math.isfinite(value):
        return value
    if value.is_integer():
        return int(value) if whole and abs(value) < 2**63 else value
    return float(f"{value:.15g}")
