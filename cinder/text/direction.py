"""Which way each part of a line runs, by Unicode's bidirectional algorithm."""

import re
import unicodedata
from itertools import accumulate, groupby
from typing import TypeVar

T = TypeVar("T")

_RIGHT_TO_LEFT = frozenset(["R", "AL", "AN", "RLE", "RLO", "RLI"])
_MARKS = "\u200e\u200f"  # left to right, and right to left


def _is_mixed(text: str) -> bool:
    return not text.isascii() and not _RIGHT_TO_LEFT.isdisjoint(map(unicodedata.bidirectional, set(text)))


def levels_of(line: str) -> list[int]:
    """For each character. An odd level runs from right to left."""
    if not _is_mixed(line):
        return [0] * len(line)
    from bidi import get_display

    # The library gives its levels only in this report, one for each byte.
    report = str(get_display(line, debug=True)).partition("\n    levels: [")[2].partition("\n    paragraphs:")[0]
    levels = re.findall(r"\d+", report)
    return [int(levels[end - 1]) for end in accumulate(len(each.encode()) for each in line)]


def in_visual_order(runs: list[tuple[int, T]]) -> list[tuple[int, T]]:
    """From runs with their levels, in the order of reading, to the order from left to right."""
    for level in range(max((own for own, _ in runs), default=0), 0, -1):
        parts = [(is_turned, list(part)) for is_turned, part in groupby(runs, lambda run: run[0] >= level)]  # noqa: B023
        runs = [run for is_turned, part in parts for run in (part[::-1] if is_turned else part)]
    return runs


def as_part_of(paragraph: str, lines: list[str]) -> list[str]:
    """With an invisible mark before each line that by itself would run the other way."""
    if len(lines) < 2 or not _is_mixed(paragraph):
        return lines
    from bidi import get_base_level

    level = get_base_level(paragraph)
    return [_MARKS[level] + line if line and get_base_level(line) != level else line for line in lines]
