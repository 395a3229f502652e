"""The C expression in a `Plural-Forms` header. gettext's own reader would run it as Python."""

import operator
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from cinder.extend import Grammar, TextError

_GRAMMAR = Grammar(
    "plural rule",
    r"""
    ?start: choice
    ?choice: either ("?" choice ":" choice)?
    ?either: both | either OR both -> binary
    ?both: equality | both AND equality -> binary
    ?equality: order | equality EQUALS order -> binary
    ?order: sum | order ORDER sum -> binary
    ?sum: product | sum PLUS product -> binary
    ?product: atom | product TIMES atom -> binary
    ?atom: NUMBER -> number | "n" -> count | "!" atom -> negation | "(" choice ")"
    OR: "||"
    AND: "&&"
    EQUALS: "==" | "!="
    ORDER: "<=" | ">=" | "<" | ">"
    PLUS: "+" | "-"
    TIMES: "*" | "/" | "%"
    NUMBER: /[0-9]{1,9}/
    """,
    "a rule looks like `nplurals=2; plural=(n != 1);`",
)
_OPERATORS: dict[str, Callable[[int, int], Any]] = {
    "||": lambda a, b: bool(a or b),
    "&&": lambda a, b: bool(a and b),
    "/": lambda a, b: b and a // b,
    "%": lambda a, b: b and a % b,
    **{"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"+": operator.add, "-": operator.sub, "*": operator.mul},
}
_LONGEST = 500  # characters; the longest of any language has 150


def plural_rule(text: str) -> Callable[[int], int]:
    """Raises `TextError`."""
    if len(text) > _LONGEST:
        raise TextError(f"the plural rule is longer than the limit of {_LONGEST} characters")
    tree = _GRAMMAR.parse(text)
    return lru_cache(256)(lambda count: _value(tree, count))


def _value(node: Any, count: int) -> int:
    match node.data, node.children:
        case "number", [digits]:
            return int(digits)
        case "negation", [inner]:
            return int(not _value(inner, count))
        case "choice", [condition, chosen, other]:
            return _value(chosen if _value(condition, count) else other, count)
        case "binary", [left, symbol, right]:
            return int(_OPERATORS[symbol](_value(left, count), _value(right, count)))
    return count
