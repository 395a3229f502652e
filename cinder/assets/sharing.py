"""Assets that one server has read, for others to start with."""

from collections.abc import Mapping
from pathlib import Path

from cinder.assets.handles import Attempt, Entry

SharedAssets = Mapping[tuple[str, Path], Attempt]


def shared_assets(entries: Mapping[tuple[str, Path], Entry]) -> SharedAssets:
    """Each stands alone: it lists the files of whatever it needed, so it is read again when one of those changes."""
    found = {}
    for key, entry in entries.items():
        whole = [entry]
        for each in whole:
            whole += [need for need in each.latest.needs if need not in whole] if each.latest else []
        attempts = [each.latest for each in whole if each.shareable and each.latest and not each.latest.error]
        if len(attempts) == len(whole):
            files = {path: stamp for attempt in attempts for path, stamp in attempt.files.items()}
            found[key] = Attempt(attempts[0].value, 1, None, files, {})
    return found
