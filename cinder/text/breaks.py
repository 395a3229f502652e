"""Where a text may be cut: between characters as a reader counts them, and between lines."""

import re
from functools import lru_cache

_LETTER = "0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0391-\u03c9\u0410-\u044f"
_AFTER_A_SPACE = re.compile(f"[{_LETTER}][.,;:!?]? +([{_LETTER}]+)$")
_CONTEXT = 12  # characters to each side that the rules are shown. The library takes 0.1 ms for each


def clusters(text: str) -> list[str]:
    """A letter with its accents is one, and so is an emoji of several code points."""
    if max(text, default="") < "\u0300":
        return list(text)
    from uniseg.graphemecluster import grapheme_clusters

    return list(grapheme_clusters(text))


def last_cluster_end(text: str, limit: int) -> int:
    """The greatest that is not past the limit, or else the first."""
    parts, end = clusters(text[: limit + 4 * _CONTEXT]), 0
    for part in parts:
        if end and end + len(part) > limit:
            break
        end += len(part)
    return end


def last_break(text: str, limit: int) -> int:
    """The last place, up to the limit, where Unicode's rules let a new line start; or 0."""
    if plain := _AFTER_A_SPACE.search(text, max(limit - 4 * _CONTEXT, 0), limit + 1):
        return plain.start(1)
    for reach in (2 * _CONTEXT, limit + _CONTEXT):
        start = max(limit - reach, 0)
        places = [start + each for each in _breaks(text[start : limit + _CONTEXT])]
        if found := [each for each in places if (start and start + _CONTEXT) < each <= limit]:
            return found[-1]
        if not start:
            break
    return 0


@lru_cache(512)
def _breaks(text: str) -> tuple[int, ...]:
    if text.isascii() and text.isalnum():
        return ()
    from uniseg.linebreak import line_break_boundaries

    return tuple(line_break_boundaries(text))
