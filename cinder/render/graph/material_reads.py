"""Materials run in every geometry pass, so the passes that write what they read go before all of those."""

from collections.abc import Collection, Iterable, Sequence

from cinder.render.graph.pipeline import OUTPUTS, PassDecl


def _named(each: PassDecl) -> set[str]:
    return {*each.reads, *each.optional, *each.outputs, *filter(None, [each.depth_test])}


def leading_to(passes: Sequence[PassDecl], name: str) -> set[PassDecl]:
    """The passes that must move for a resource to be ready first. None can, if they need what a camera draws."""
    found: set[PassDecl] = set()
    written, read = set[str](), {name}
    for each in reversed(passes):
        if not (read.isdisjoint(each.outputs) and written.isdisjoint(_named(each))):
            found.add(each)
            written.update(each.outputs)
            read |= _named(each)
    return set() if any(each.draws_world for each in found) or not read.isdisjoint(OUTPUTS) else found


def in_order(passes: Sequence[PassDecl], names: Iterable[str]) -> list[int]:
    """The positions of the passes, in the order that they run."""
    early: Collection[PassDecl] = set().union(*(leading_to(passes, name) for name in names))
    return sorted(range(len(passes)), key=lambda position: passes[position] not in early)


def comes_too_late(passes: Sequence[PassDecl], name: str) -> bool:
    """Whether the world has been drawn by the time that the resource is written."""
    drawing = [position for position, each in enumerate(passes) if each.draws_world]
    lit = [position for position in drawing if "hdr" in passes[position].outputs] or drawing
    first = next((position for position, each in enumerate(passes) if name in each.outputs), -1)
    return bool(lit) and first > lit[-1] and not leading_to(passes, name)
