"""Compiles a project's `locales`. A translation may use only the placeholders of its original."""

from collections.abc import Iterator, Sequence
from typing import Any

from cinder import ManifestError
from cinder.extend import (
    Catalog,
    Catalogs,
    Code,
    Diagnostic,
    Kind,
    ProjectSource,
    TextError,
    constant,
    expression_at,
    is_format_for,
    kinds_of,
    language_key,
    placeholders,
    suggest,
)
from cinder.plugins.locales.files import PoFile, as_forms, files_in
from cinder.plugins.locales.plurals import plural_rule


def compile_catalogs(project: ProjectSource) -> Catalogs | None:
    manifest, data = project.manifest, project.manifest.data
    for key, other in (("locales", "language"), ("language", "locales")):
        if key in data and other not in data and not manifest.has_fault((other,)):
            hint = 'as in `locales = "locales"` and `language = "settings.language"`'
            manifest.fault(Code.MISSING_KEY, (key,), f"`{key}` needs the key `{other}`", hint, at_key=True)
    if not {"locales", "language"} <= data.keys() or not (folder := manifest.place(("locales",), data["locales"])):
        return None
    language = expression_at(manifest, ("language",), data["language"], kinds_of(project.variables), [Kind.STRING])
    found: dict[str, Catalog] = {}
    if not folder.is_dir():
        message = f"there is no folder `{data['locales']}`, so nothing is translated"
        manifest.fault(Code.UNTRANSLATED, ("locales",), message, "`cinder locales --add de` makes it")
    for path in files_in(folder) if folder.is_dir() else ():
        try:
            manifest.name_file(path)
            found[language_key(path.stem)] = _catalog(PoFile(path), manifest.report)
        except ManifestError as error:
            manifest.report.add(*error.diagnostics)
    return Catalogs(found, language or constant(""), folder)


def _catalog(file: PoFile, report: Any) -> Catalog:
    try:
        form_of = plural_rule(file.catalog.plural_expr)
    except TextError as error:
        raise file.fault(file.line_with("Plural-Forms"), Code.SYNTAX, str(error), error.hint) from None
    messages = {}
    for message in file.catalog:
        originals, forms = as_forms(message.id), as_forms(message.string)
        if message.context is not None and any(forms):
            where = file.locate(file.line_of_context(message.lineno))
            hint = "remove the `msgctxt` line; two meanings need two wordings in the game"
            report.add(Diagnostic(Code.UNTRANSLATED, "an entry with a `msgctxt` is never shown", where, hint))
        elif originals[0] and all(forms) and not message.fuzzy:
            report.add(*(faults := [*_faults(file, message.lineno, originals, forms)]))
            if not any(each.severity == "error" for each in faults):
                messages[originals[0]] = forms
    return Catalog(messages, form_of, file.path)


def _faults(file: PoFile, line: int | None, originals: Sequence[str], forms: Sequence[str]) -> Iterator[Diagnostic]:
    try:
        given = {piece.name: piece for piece in placeholders(*originals)}
    except TextError:  # no template, such as a sign's words
        return
    used = set()
    for number, form in enumerate(forms):
        where = file.locate(file.line_with(f"msgstr[{number}]" if originals[1:] else "msgstr", line))
        try:
            for piece in placeholders(form):
                used.add(piece.name)
                if piece.name not in given:
                    hint = suggest(piece.name, given) if given else "the original has none; a brace itself is `{{`"
                    raise TextError(f"the original has no `{{{piece.text}}}`", 0, hint)
                if not is_format_for(piece.spec, given[piece.name].spec):
                    raise TextError(f"`{piece.spec[:20]}` is not the original's format for `{{{piece.text}}}`")
        except TextError as error:
            yield Diagnostic(Code.PLACEHOLDER, str(error), where, error.hint)
            return
    for name in sorted(given.keys() - used):
        yield Diagnostic(Code.UNTRANSLATED, f"the translation leaves out `{{{given[name].text}}}`", where)
