"""Finds a game's pass that comes after everything that reads what it draws, and so would always be culled."""

from collections.abc import Mapping, Sequence

from cinder.manifest.diagnostics import Code
from cinder.manifest.manifest import Manifest
from cinder.render.graph.pipeline import COVERAGE, FRAME, PREVIOUS, PassDecl, ResourceDecl


def check_passes_are_seen(
    manifest: Manifest, passes: Sequence[PassDecl], resources: Mapping[str, ResourceDecl]
) -> None:
    """A resource that nothing reads at all may be meant for a capture."""
    if manifest.report.count("error"):  # a faulty pass is absent, and it may be the reader
        return
    readers: dict[str, list[int]] = {}
    for place, each in enumerate(passes):
        inputs = (*each.reads, *each.optional, *filter(None, [each.depth_test]))
        for name in inputs if COVERAGE not in each.outputs else ():  # that takes only the alpha, and for few cameras
            readers.setdefault(name, []).append(place)

    def is_late(name: str, place: int) -> bool:
        lasts = name == FRAME or resources[name].keep or resources[name].stat or PREVIOUS + name in readers
        return not lasts and name in readers and readers[name][-1] < place

    for place, each in enumerate(passes):
        keys = ("passes", each.name)
        if each.modifies and each.when.text != "false" and all(is_late(name, place) for name in each.outputs):
            later = (other for other in passes[place + 1 :] if len(other.outputs) > 1)
            if manifest.origin(keys).scope or any(set(other.modifies) & set(each.outputs) for other in later):
                continue
            name = each.modifies[0]
            reader = passes[readers[name][-1]].name
            message = f"pass `{each.name}` changes `{name}` after `{reader}`, the last to read it, so it is never seen"
            manifest.fault(Code.NEVER_SEEN, keys, message, f'give it `before = "{reader}"`', at_key=True)
