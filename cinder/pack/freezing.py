"""Has PyInstaller bundle Python and the libraries. The result is kept, and used until one of its sources changes."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import asdict
from fnmatch import fnmatch
from importlib import import_module, metadata
from pathlib import Path
from typing import Any, NamedTuple

from cinder.core import temporaries
from cinder.core.files import display_path
from cinder.pack import build_paths
from cinder.pack.build_cache import build_cache
from cinder.pack.description import RUNTIME, PackError
from cinder.pack.distributions import Needs

PROGRAM = "program.exe" if sys.platform == "win32" else "program"

# These must match the player's C library, or their graphics and sound drivers, which may need newer ones than ours.
# A wheel's own copy has a hash in its name, and stays.
_PLAYERS_OWN = re.compile(
    r"lib(?!.*-[0-9a-f]{8}\.)(stdc\+\+|gcc_s|mvec|z|expat|X\w+|xcb[\w-]*|GL\w*|EGL|asound|bsd|md)\.so"
)
# Not those that were patched to find a wheel's own libraries, which strip would break.
_STRIPPED = (
    "libpython*.so*",
    "python3*/lib-dynload/*.so",
    "llvmlite/binding/*.so",
    "wgpu/resources/*.so",
    "zstandard/*.so",
    "sdl2dll/dll/*.so*",
    "numpy/random/*.so",
    "numpy/fft/*.so",
    "toml_rs/*.so",
    "rpds/*.so",
    "_cffi_backend*.so",
)
_SDL_ITSELF = re.compile(r"(lib)?SDL2[-.]")
_SPEC = "from cinder.pack.freezing import follow_spec\nfollow_spec(globals())\n"
_ENTRY = """\
import importlib
import sys

def libraries():  # never called: the freezer reads it
    {imports}

sys.exit(importlib.import_module("cinder.cli.packed").main())
"""


class Runtime(NamedTuple):
    folder: Path
    """It holds `PROGRAM` and `RUNTIME`."""
    modules: list[str]
    """The top-level ones."""
    system_libraries: list[Path]


def freeze(needs: Needs, *, name: str, icon: Path) -> Runtime:
    """Only on Windows does a program hold its name and its icon."""
    face = (name, icon.read_bytes()) if sys.platform == "win32" else None
    versions = [metadata.version(name) for name in (*needs.distributions, "pyinstaller")]
    key = repr((needs, face, versions, sys.version, sys.prefix)).encode()
    key += Path(__file__).read_bytes() + Path(build_paths.__file__).read_bytes()
    folder = build_cache("runtime", hashlib.sha256(key).hexdigest())
    if not _is_current(folder / "frozen"):
        with temporaries.new_folder(folder) as work:
            if face:
                (work / "name.txt").write_text(name, encoding="utf-8")
                (work / "icon.png").write_bytes(face[1])
            _run_freezer(needs, work, folder / "freezer.log")
            shutil.rmtree(folder / "frozen", ignore_errors=True)
            (work / "frozen").rename(folder / "frozen")
    record = json.loads((folder / "frozen" / "record.json").read_bytes())
    return Runtime(folder / "frozen", record["modules"], list(map(Path, record["system_libraries"])))


def _stamp(path: str) -> list[int]:
    status = Path(path).stat()
    return [status.st_size, status.st_mtime_ns]


def _is_current(frozen: Path) -> bool:
    try:
        record = json.loads((frozen / "record.json").read_bytes())
        whole = all((frozen / name).exists() for name in record["files"])
        return whole and all(_stamp(path) == stamp for path, stamp in record["sources"].items())
    except (OSError, ValueError):
        return False


def _run_freezer(needs: Needs, work: Path, log: Path) -> None:
    (work / "needs.json").write_text(json.dumps(asdict(needs)))
    (work / "entry.py").write_text(_ENTRY.format(imports="\n    ".join(needs.imports)), encoding="utf-8")
    (work / "game.spec").write_text(_SPEC)
    command = [sys.executable, "-P", "-m", "PyInstaller", "--distpath", ".", "--workpath", "work", "game.spec"]
    environment = os.environ | {"PYINSTALLER_CONFIG_DIR": str(work)}
    with log.open("wb") as output:
        status = subprocess.run(command, cwd=work, env=environment, stdout=output, stderr=output).returncode
    if status:
        last = "\n".join(log.read_text(errors="replace").splitlines()[-5:])
        raise PackError(f"PyInstaller failed; its whole log is {display_path(log)}, which ends:\n{last}")


def follow_spec(spec: dict[str, Any]) -> None:
    """Runs in PyInstaller's process. `spec` holds the classes that it gives to a spec file."""
    work = Path(spec["SPECPATH"])
    needs = Needs(**json.loads((work / "needs.json").read_bytes()))
    analysis = spec["Analysis"]([str(work / "entry.py")], datas=list(_data(needs)), excludes=list(needs.excluded))
    binaries = [each for each in analysis.binaries if not _PLAYERS_OWN.match(each[0])]
    modules = build_paths.without_build_paths(analysis.pure, work / "masked modules")
    # PyInstaller links each of a wheel's own libraries from the top, which a zip would hold as a second copy.
    datas = [each for each in analysis.datas if not (each[2] == "SYMLINK" and Path(each[1]).parts[0].endswith(".libs"))]
    files = build_paths.without_build_paths([*binaries, *datas], work / "masked files")
    archive, name = spec["PYZ"](modules), Path(PROGRAM).stem
    archive.dependencies = build_paths.without_build_paths(archive.dependencies, work / "masked loader")
    face = _windows_face(work) if sys.platform == "win32" else {}
    program = spec["EXE"](
        archive, analysis.scripts, exclude_binaries=True, name=name, contents_directory=RUNTIME, **face
    )
    spec["COLLECT"](program, files, name="frozen")
    frozen = work / "frozen"
    if sys.platform == "linux" and shutil.which("strip"):
        patterns = (*_STRIPPED, *needs.stripped_files)
        for library in (file for pattern in patterns for file in (frozen / RUNTIME).glob(pattern)):
            subprocess.run(["strip", "--strip-unneeded", library], check=True)
    entries = [each for each in [*analysis.pure, *binaries, *analysis.datas] if Path(each[1] or "").is_absolute()]
    libraries = (Path(source) for name, source, kind in entries if kind == "BINARY" and Path(name).name == name)
    record = {
        "modules": sorted({re.split(r"[./\\]", name)[0] for name, _, _ in entries}),
        "system_libraries": [str(path) for path in libraries if "python" not in path.name and _is_systems(path)],
        "sources": {source: _stamp(source) for _, source, _ in entries if not Path(source).is_relative_to(work)},
        "files": [str(path.relative_to(frozen)) for path in frozen.rglob("*")],
    }
    (frozen / "record.json").write_text(json.dumps(record))


def _windows_face(work: Path) -> dict[str, Any]:
    """No console, and the icon and name that Explorer and the Task Manager show."""
    info = import_module("PyInstaller.utils.win32.versioninfo")
    name = (work / "name.txt").read_text("utf-8")
    texts = [info.StringStruct(key, name) for key in ("FileDescription", "ProductName")]
    language = info.VarFileInfo([info.VarStruct("Translation", [0, 1200])])  # any language, in UTF-16
    version = info.VSVersionInfo(
        info.FixedFileInfo(), [info.StringFileInfo([info.StringTable("000004B0", texts)]), language]
    )
    return {"console": False, "icon": str(work / "icon.png"), "version": version}


def _is_systems(path: Path) -> bool:
    return not {"site-packages", "dist-packages"} & set(path.parts)


def _data(needs: Needs) -> Iterator[tuple[str, str]]:
    """What no import leads to and PyInstaller has no hook for, as pairs of a source and a folder."""
    for name in needs.distributions:
        for file in metadata.distribution(name).files or ():
            versioned = file.name == "METADATA" and len(file.parts) == 2  # a recording notes libraries' versions
            sdl = file.parts[:2] == ("sdl2dll", "dll") and _SDL_ITSELF.match(file.parts[2])
            if versioned or sdl or any(fnmatch(file.as_posix(), pattern) for pattern in needs.library_files):
                yield str(file.locate()), str(file.parent)
