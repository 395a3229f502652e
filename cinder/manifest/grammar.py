"""What the small languages (expressions, queries, bindings) share: a lark parser and one kind of fault."""

import unicodedata
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

from lark import Lark, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from cinder.manifest.diagnostics import Code
from cinder.manifest.typos import DECIMAL, POINT

MAX_LENGTH = 4096
_KEPT_TREES = 512


class TextError(Exception):
    """A fault at `offset` within a string. `code` overrides the code that the caller would give it."""

    def __init__(self, message: str, offset: int | None = 0, hint: str = "", code: Code | None = None) -> None:
        super().__init__(message)
        self.offset = offset or 0
        self.hint = hint
        self.code = code


class Grammar:
    def __init__(self, noun: str, rules: str, example: str) -> None:
        self._noun = noun
        self._rules = rules + "\n%ignore /\\s+/\n"
        self._example = example

    @cached_property
    def _tree_of(self) -> Callable[[str], Any]:
        """Trees are only read, so every project shares those of the engine's manifests."""
        parser = Lark(self._rules, parser="lalr", propagate_positions=True, maybe_placeholders=False)
        return lru_cache(maxsize=_KEPT_TREES)(parser.parse)

    def parse(self, text: str) -> Any:
        if len(text) > MAX_LENGTH:
            raise TextError(f"the {self._noun} is longer than the limit of {MAX_LENGTH} characters", code=Code.LIMIT)
        try:
            return self._tree_of(text)
        except UnexpectedInput as error:
            if isinstance(error, UnexpectedCharacters):
                found, offset = error.char, error.pos_in_stream
            elif isinstance(error, UnexpectedToken) and error.token.type != "$END":
                found, offset = str(error.token), error.token.start_pos
            else:
                raise TextError(f"the {self._noun} ends too early", len(text), self._example) from error
            hint = POINT if DECIMAL.fullmatch(text[(offset or 0) - 1 : (offset or 0) + 2]) else self._example
            if len(found) == 1 and not (found.isascii() or found.isalpha()):
                hint = f"that is a {unicodedata.name(found, 'special character').lower()}; type it again, plainly"
            raise TextError(f"unexpected `{found}` in the {self._noun}", offset, hint) from error
