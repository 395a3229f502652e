"""MkDocs hooks, which let the manual's pages be written as plain Markdown for a repository's viewer."""

import os
import re
from pathlib import Path

from mkdocs.structure.files import File, InclusionLevel

DOCS = Path(__file__).resolve().parent
ROOT = DOCS.parent
LANGUAGES = {".py": "python", ".toml": "toml", ".yaml": "yaml", ".json": "json", ".wgsl": "wgsl", ".po": "po"}
LANGUAGES |= {".csv": "text", ".txt": "text", ".urdf": "xml"}
"""The files outside docs/ that are shown as text. Any other is copied as it is."""
UNSEARCHED = "---\nsearch:\n  exclude: true\n---\n"

_CODE_OR_LINK = re.compile(r"^```.*?^```|`[^`\n]+`|\]\((?P<target>[^)#:]+)", re.MULTILINE | re.DOTALL)


def on_config(config):
    config.mdx_configs["toc"]["slugify"] = anchor


def anchor(heading, separator="-"):
    """As GitHub makes it."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", separator)


def on_files(files, config):
    """Adds what the pages link to outside docs/, and the folders that they link to, under source/."""
    waiting, added = sorted(DOCS.glob("*.md")), set()
    for page in waiting:
        for path in sorted(linked_from(page) - added):
            if path.exists() and path.is_relative_to(ROOT) and not is_in_manual(path):
                added.add(path)
                content = shown(path)
                files.append(
                    File.generated(config, address(path), content=content, inclusion=InclusionLevel.NOT_IN_NAV)
                )
                if path.suffix == ".md":
                    waiting.append(path)
    return files


def on_page_markdown(markdown, page, config, files):
    if page.file.generated_by:
        return markdown
    markdown = re.sub(r"^```(\w+) run$", r"```\1", relinked(markdown, DOCS / page.file.src_uri), flags=re.MULTILINE)
    markdown = re.sub(r"^```(\w+) (.+)$", r'```\1 title="\2"', markdown, flags=re.MULTILINE)
    return re.sub(r"^\|.*", lambda row: _bare_bars(row[0]), markdown, flags=re.MULTILINE)


def _bare_bars(row):
    """GitHub needs a bar escaped in a table's code, where MkDocs would show the backslash."""
    return re.sub(r"`[^`]+`", lambda code: code[0].replace("\\|", "|"), row)


def linked_from(page):
    found = _CODE_OR_LINK.finditer(page.read_text("utf-8-sig"))
    return {(page.parent / each["target"]).resolve() for each in found if each["target"]}


def is_in_manual(path):
    return path.is_relative_to(DOCS) and not path.is_dir()


def address(path):
    """Where a file or a folder of the repository is, on the site."""
    if is_in_manual(path):
        return path.relative_to(DOCS).as_posix()
    name = path.relative_to(ROOT).as_posix()
    if path.is_dir():
        return f"source/{name}/files.md"
    return f"source/{name}.md" if path.suffix in LANGUAGES else f"source/{name}"


def relinked(text, page):
    def link(found):
        if not found["target"]:
            return found[0]
        there = address((page.parent / found["target"]).resolve())
        return "](" + Path(os.path.relpath(there, Path(address(page)).parent)).as_posix()

    return _CODE_OR_LINK.sub(link, text)


def shown(path):
    title = f"{UNSEARCHED}# `{path.relative_to(ROOT).as_posix()}`\n\n"
    if path.is_dir():
        entries = [each for each in sorted(path.iterdir()) if each.name[0] != "." and each.name != "__pycache__"]
        texts = [each for each in entries if each.suffix in LANGUAGES]
        others = [f"`{each.name}{'/' * each.is_dir()}`" for each in entries if each not in texts]
        also = f"Also in this folder: {', '.join(others)}.\n\n" if others else ""
        return title + also + "".join(f"## {each.name}\n\n{fenced(each)}\n" for each in texts)
    if path.suffix == ".md":
        return relinked(path.read_text("utf-8-sig"), path)
    return title + fenced(path) if path.suffix in LANGUAGES else path.read_bytes()


def fenced(path):
    return f"````{LANGUAGES[path.suffix]}\n{path.read_text('utf-8-sig').rstrip()}\n````\n"
