"""Writes the template of a game's messages, and brings each language's file up to date with it."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from cinder import CinderError
from cinder.extend import MessageUse
from cinder.plugins.locales.files import PoFile, as_forms, files_in, po_bytes

TEMPLATE = "messages.pot"


class Update(NamedTuple):
    path: Path
    content: bytes
    missing: int | None
    """How many messages it has no translation of. None for the template."""


def updates(
    folder: Path, messages: Mapping[str, MessageUse], *, project: str, root: Path, new: Sequence[str]
) -> Iterator[Update]:
    """A translation whose message has gone stays at the end of its file, and comes back with the message."""
    from babel import Locale, UnknownLocaleError
    from babel.messages import Catalog

    made = PoFile(folder / TEMPLATE).catalog.creation_date if (folder / TEMPLATE).is_file() else datetime.now(UTC)
    header: dict[str, Any] = {
        "project": project,
        "version": "",
        "header_comment": f"# The messages of {project}.",
        "creation_date": made,
    }
    header |= {"last_translator": "", "language_team": "", "msgid_bugs_address": "", "fuzzy": False}
    template = Catalog(**header)
    for text, use in messages.items():
        file = use.locate().path
        place = file.relative_to(root) if file.is_relative_to(root) else Path(file.name)
        template.add(text if use.plural is None else (text, use.plural), locations=[(place.as_posix(), 1)])
    yield Update(folder / TEMPLATE, po_bytes(template), None)
    catalogs = {path: PoFile(path).catalog for path in (files_in(folder) if folder.is_dir() else ())}
    for language in new:
        try:
            catalogs.setdefault(folder / f"{language}.po", Catalog(Locale.parse(language.replace("-", "_")), **header))
        except (UnknownLocaleError, ValueError):
            raise CinderError(f"`{language}` is not a language's code, such as `de` or `pt_BR`") from None
    for path, catalog in catalogs.items():
        gone = dict(catalog.obsolete)
        for key in [key for key in gone if key in messages and key not in catalog]:
            catalog[key] = gone.pop(key)
        catalog.update(template, update_creation_date=False)
        catalog.obsolete = {key: each for key, each in (gone | catalog.obsolete).items() if any(as_forms(each.string))}
        missing = sum(each.fuzzy or not all(as_forms(each.string)) for each in catalog if each.id)
        yield Update(path, po_bytes(catalog), missing)
