"""Which installed distributions a pack may hold, and what it imports from them."""

import sys
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module, metadata
from importlib.util import find_spec
from pathlib import Path
from pkgutil import iter_modules

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from cinder.assets.extras import EXTRAS
from cinder.manifest.document import ENGINE_SCOPE
from cinder.manifest.loader import SUFFIXES
from cinder.manifest.manifest import merge
from cinder.pack import python_files
from cinder.pack.contents import Contents
from cinder.pack.plugin_files import pack_needs
from cinder.pack.python_files import Import
from cinder.pack.staging import engine_files

ENGINE = "cinder-engine"
_NEVER = ("cinder", "tkinter", "_tkinter", "readline", "curses")  # libraries try these; readline is under the GPL
_FEW_MANIFEST_BYTES = 50_000  # which the slow checker of schemas gets through in a moment
_SECURE = ("ssl", "_ssl", "_hashlib")  # OpenSSL. Python has its own hashes
_ONLINE = (
    "asyncio",
    "ftplib",
    "hashlib",
    "hmac",
    "http",
    "imaplib",
    "logging",
    "poplib",
    "smtplib",
    "ssl",
    "urllib",
    "xmlrpc",
)
_LARGE_PARTS = (
    "PIL._avif",
    "PIL.AvifImagePlugin",
    "numpy.f2py",
    "pydoc_data",
    "numba.pycc",
    "numba.np.ufunc.omppool",
    "numba.np.ufunc.tbbpool",
    "numpy.testing",
)
_READERS: dict[str, set[str]] = {
    "DracoPy": {".gltf", ".glb"},
    "OpenEXR": {".exr"},
    "opengl_basisu": {".gltf", ".glb", ".ktx2"},
    "rich": set(),  # for a command that a pack lacks
    "zstandard": {".gltf", ".glb", ".ktx2"},
    "resvg_py": {".svg"},
    "texture2ddecoder": {".gltf", ".glb", ".ktx2"},
    "ufbx": {".fbx", ".obj", ".urdf"},
}


@dataclass(frozen=True)
class Needs:
    imports: tuple[str, ...]
    """As statements."""
    distributions: tuple[str, ...]
    excluded: tuple[str, ...]
    """The modules of every other distribution, which some library's optional import would otherwise drag in."""
    library_files: tuple[str, ...]
    stripped_files: tuple[str, ...]
    """Both as in `PackNeeds`."""


@cache
def owners() -> Mapping[str, set[str]]:
    """The distributions that have each top-level module."""
    found: dict[str, set[str]] = {}
    for distribution in metadata.distributions():  # `packages_distributions` misses lone extension modules
        code = (file for file in distribution.files or () if file.suffix in (".py", ".so", ".pyd"))
        declared = (distribution.read_text("top_level.txt") or "").split()
        name = canonicalize_name(distribution.name)
        for module in {*declared, *(file.parts[0].partition(".")[0] for file in code)} - {""}:
            found.setdefault(module, set()).add(name)
    return found


def needs_of(
    contents: Contents, *, debug_ui: bool, without: Collection[str] = (), sources: Collection[str] | None = None
) -> Needs:
    """`without` has built-in plug-ins. `sources` has the endings of what may yet be cooked, or is None for any."""
    project = contents.workspace.project
    config = merge(project.config, {} if debug_ui else {"debug_ui": {"enabled": False}})
    declared = {loaded.name: each for loaded, each in pack_needs(project, config)}
    absent = [declared.pop(name) for name in (f"{ENGINE_SCOPE}:{each}" for each in without) if name in declared]
    needs = list(declared.values())
    unused = {module for each in (*needs, *absent) for module in each.unused_modules}
    unused |= {module for each in absent for module in each.modules}
    unused |= {module for module, endings in _READERS.items() if sources is not None and endings.isdisjoint(sources)}
    unused |= set() if config.get("assets", {}).get("compress_textures") else {"ispc_texcomp"}
    manifests = sum(file.stat().st_size for file in contents.files if file.suffix.lower() in SUFFIXES)
    has_schemas = any(each.scope != ENGINE_SCOPE for each in project.plugins)
    unused |= {"jsonschema_rs"} if manifests < _FEW_MANIFEST_BYTES and not has_schemas else set()
    unused |= {"miniaudio"} if "audio" in without else set()
    unused |= set() if any(map(_is_surround_vorbis, contents.files)) else {"soundfile"}
    game = {each for each in contents.imports if each.top in sys.stdlib_module_names or find_spec(each.top)}
    game |= {Import(module) for each in needs for module in each.modules}
    wanted, as_source = {each.top for each in game}, contents.outside.packages
    dropped = _owners_of(unused) - _owners_of(wanted)
    allowed = required_by([f"{ENGINE}[codecs]", *_owners_of(wanted | as_source)], dropped) - {ENGINE}
    excluded = {module for module, names in owners().items() if module.isidentifier() and names.isdisjoint(allowed)}
    excluded = (excluded - sys.stdlib_module_names | {*_NEVER, *as_source}) - wanted
    own = {each.top for each in contents.imports} | as_source
    if not any(top in _ONLINE or top not in {*sys.stdlib_module_names, "numpy", "numba"} for top in own):
        excluded |= {*_SECURE, *_LARGE_PARTS}
    if "pymupdf_fonts" not in own:  # whose first module imports all its fonts
        fonts = (f"pymupdf_fonts.{each.name}" for each in iter_modules(import_module("pymupdf_fonts").__path__))
        excluded |= set(fonts) - {module for each in needs for module in each.modules}
    imports = game | {each for each in _engine_imports() if each.top in sys.stdlib_module_names or each.top in owners()}
    statements = sorted(str(each) for each in imports if each.top not in {*excluded, "__future__"})
    return Needs(
        imports=tuple(statements),
        distributions=tuple(sorted(allowed)),
        excluded=tuple(sorted(excluded)),
        library_files=tuple(pattern for each in needs for pattern in each.library_files),
        stripped_files=tuple(pattern for each in needs for pattern in each.stripped_files),
    )


@cache
def _is_surround_vorbis(path: Path) -> bool:
    if path.suffix.lower() != ".ogg":
        return False
    with path.open("rb") as file:
        return file.read(128).partition(b"\1vorbis")[2][4:5] > b"\2"  # its channels follow its version


def _engine_imports() -> set[Import]:
    sources = (file for file, _ in engine_files() if file.suffix == ".py")
    found = {each for file in sources for each in python_files.imports_in(python_files.parse(file))}
    return found | set(map(Import, EXTRAS))


def _owners_of(modules: Iterable[str]) -> set[str]:
    return {name for module in modules for name in owners().get(module, ())}


def required_by(requirements: Iterable[str], dropped: Collection[str] = ()) -> set[str]:
    """Those that are installed, with all that they require here."""
    seen: set[tuple[str, str]] = set()
    waiting = list(map(Requirement, requirements))
    while waiting:
        requirement = waiting.pop()
        name = canonicalize_name(requirement.name)
        installed = None if name in dropped else next(iter(metadata.distributions(name=name)), None)
        for extra in ("", *requirement.extras):
            if installed and (name, extra) not in seen:
                seen.add((name, extra))
                own = map(Requirement, installed.requires or ())
                waiting += [each for each in own if not each.marker or each.marker.evaluate({"extra": extra})]
    return {name for name, _ in seen}
