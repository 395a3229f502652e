"""What a pack can do without: the built-in plug-ins that its game never names, and the sources of cooked assets."""

import re
from pathlib import Path

import cinder
from cinder.assets.cooked_model import contents_of
from cinder.assets.importer import MODEL
from cinder.manifest.loader import BINARY, SUFFIXES
from cinder.pack.contents import Contents
from cinder.pack.staging import cooked_form
from cinder.plugins import BUILTIN
from cinder.scene.levels import COLLIDING

_TEXTS = (*SUFFIXES, ".py", ".json")


def unused_plugins(contents: Contents, *, hot_reload: bool) -> set[str]:
    """By folder. With `hot_reload` a file may come to name any, and a binary scene is not searched."""
    suffixes = {file.suffix.lower() for file in contents.files}
    if hot_reload or BINARY in suffixes:
        return set()
    texts = b"\n".join(file.read_bytes() for file in contents.files if file.suffix.lower() in _TEXTS)
    words = {word.decode().lower() for word in re.findall(rb"[A-Za-z]+", texts)}
    for job in (each for each in contents.jobs if each.kind == MODEL and "level" in words):
        for name, *_, properties in contents_of(job.path.name, cooked_form(job).parts[0])[0]["nodes"]:
            words.update(
                re.findall(r"[a-z]+", " ".join(properties).lower()), ["collider"] * bool(COLLIDING.fullmatch(name))
            )
    takes_all = re.search(rb"from\s+cinder\s+import\s+\*", texts)
    exported: list[str] = cinder.__all__  # type: ignore[attr-defined]
    for name in (each for each in exported if takes_all or each.lower() in words):
        words.update(getattr(getattr(cinder, name), "__module__", "").split("."))  # importing it imports its plug-in
    unused = set()
    for entry in (each for each in BUILTIN if not (each.tool or each.supplies)):  # a setting can call for supplies
        folder = entry.module.rpartition(".")[2]
        names = {folder, *entry.words, *entry.subsystems, *entry.kinds, *(end[1:] for end in entry.endings)}
        if words.isdisjoint(map(str.lower, names)) and suffixes.isdisjoint(entry.endings):
            unused.add(folder)
    return unused


def cooked_sources(contents: Contents, *, hot_reload: bool) -> set[Path]:
    """The files that the game reads only in their cooked form. Any that code or `pack.include` may name is not one."""
    if hot_reload:
        return set()
    cooked = {(job.kind, job.path.resolve()) for job in contents.jobs}
    entries = contents.workspace.content.assets.entries.values()
    uses = {(entry.kind.partition(" ")[0], entry.path.resolve()) for entry in entries}
    kept = {path for _, path in uses - cooked}
    kept |= {path.resolve() for path in (*contents.named_by_code, *contents.selection.included)}
    project = contents.workspace.project.manifest
    kept |= {project.find(("icon",), project.data["icon"]).resolve()} if "icon" in project.data else set()
    spared: set[Path] = set()
    for job in contents.jobs:  # a model may have several files, and is cooked again only if it has them all
        sources = {path.resolve() for path in cooked_form(job).sources}
        (spared if kept.isdisjoint(sources) else kept).update(sources)
    spared -= kept
    return {file for file in contents.own_files if file.resolve() in spared}
