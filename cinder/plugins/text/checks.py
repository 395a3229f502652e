"""Checks a project's `fonts`, and that a scene's texts can be drawn."""

from contextlib import suppress

import numpy as np

from cinder import AssetError, CinderError, FileError
from cinder.extend import MOST_CHARACTERS, Code, EntityEntry, Fallbacks, ProjectSource, load_font, read_face
from cinder.plugins.text.components import Text


def choose_fallbacks(project: ProjectSource) -> Fallbacks:
    manifest, paths = project.manifest, []
    for keys, name in manifest.items("fonts"):
        if path := manifest.file(keys, name):
            try:
                read_face(path)
                paths.append(path)
            except (AssetError, FileError) as error:
                manifest.fault(Code.ASSET, keys, str(error))
    return Fallbacks(tuple(paths))


def check_entity(entry: EntityEntry) -> None:
    values = entry.values.get(Text, {})
    texts, source = np.ravel(values.get("text", [])).tolist(), np.ravel(values.get("font", ""))[0]
    if (longest := max(map(len, texts), default=0)) > MOST_CHARACTERS:
        entry.fault(Text.text, Code.LIMIT, f"`Text.text` has {longest:,} characters; the limit is {MOST_CHARACTERS:,}")
    with suppress(CinderError):  # of a font, which its reader reports
        font = load_font(entry.content, entry.assets.path_of(source) if source else None) if texts else None
        if font and (missing := [each for text in dict.fromkeys(texts) for each in font.missing(text)]):
            message = f"{font.name} has no {', '.join(f'`{each}`' for each in missing[:5])}"
            hint = 'give the project a font with them, as in `fonts = ["NotoSansJP.ttf"]`'
            entry.fault(Text.text, Code.MISSING_GLYPH, message, hint)
