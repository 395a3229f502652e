"""Puts a pack together, step by step."""

import hashlib
import shutil
import subprocess
import sysconfig
from collections.abc import Iterable, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from cinder.core.log import Log
from cinder.core.version import VERSION
from cinder.pack import build_paths, licenses
from cinder.pack.build_cache import build_cache
from cinder.pack.contents import Contents
from cinder.pack.description import GAME, ICON, LICENSES, RUNTIME, Description, PackError, file_name_of
from cinder.pack.destination import replacing
from cinder.pack.distributions import ENGINE, Needs, needs_of, owners
from cinder.pack.freezing import PROGRAM, Runtime, freeze
from cinder.pack.staging import engine_files, stage_engine, stage_game
from cinder.pack.trimming import cooked_sources, unused_plugins
from cinder.platform.processes import RUN_MODULE
from cinder.project.icon import icon_of
from cinder.simulation.user_folder import own_name


def name_of(contents: Contents) -> str:
    return _declared_name(contents) or contents.workspace.content.root.name


def user_folder_name(contents: Contents) -> str:
    """Games with no name must not share one folder of saves, even if their own folders are called alike."""
    name = _declared_name(contents)
    return file_name_of(name) if name else own_name(contents.workspace.content.root)


def _declared_name(contents: Contents) -> str:
    return str(contents.workspace.project.manifest.data.get("name", ""))


def write_pack(
    contents: Contents, output: Path, overrides: Mapping[str, Any], log: Log, *, debug_ui: bool, hot_reload: bool
) -> Description:
    without, spared = unused_plugins(contents, hot_reload=hot_reload), cooked_sources(contents, hot_reload=hot_reload)
    sources = None if hot_reload else {file.suffix.lower() for file in contents.files.keys() - spared}
    name, needs = name_of(contents), needs_of(contents, debug_ui=debug_ui, without=without, sources=sources)
    engine = [file for file, _ in engine_files() if file.suffix == ".py"]
    switches = {"name": name, "subsystems.assets.hot_reload": hot_reload}
    switches |= {} if debug_ui else {"subsystems.debug_ui.enabled": False}
    if not _declared_name(contents):
        log.warning("the project has no `name`, so a pack made in another folder will not find this one's saves")
    with replacing(output, file_name_of(name), contents.files) as pack:
        project = stage_game(contents, {**overrides, **switches}, pack, spared=spared)
        description = Description(
            name=name,
            program=file_name_of(name) + Path(PROGRAM).suffix,
            project=project.relative_to(pack / GAME).as_posix(),
            scene=contents.scene.relative_to(contents.base).as_posix(),
            engine=VERSION,
            platform=sysconfig.get_platform(),
            build=_digest([*engine, *(file for file in contents.files if file.suffix == ".py")]),
            debug_ui=debug_ui,
            hot_reload=hot_reload,
            user_folder=user_folder_name(contents),
        )
        description.write(pack)
        log.info("bundling Python and the libraries")
        icon_of(contents.workspace.project.manifest).save(pack / ICON)
        runtime = freeze(needs, name=name, icon=pack / ICON)
        shutil.copytree(runtime.folder / RUNTIME, pack / RUNTIME, symlinks=True)
        shutil.copy(runtime.folder / PROGRAM, pack / description.program)
        stage_engine(pack / RUNTIME, without=without)
        if textless := licenses.write_notices(notices_of(contents, runtime), pack / LICENSES):
            log.warning(f"no licence text came with {', '.join(textless)}; see {LICENSES}/index.txt")
        log.info("compiling kernels")
        below_commands = (file for file in engine if file.parent.name not in ("cli", "pack", "authoring"))
        compiled_from = [*below_commands, Path(build_paths.__file__)]
        _warm_up(pack, description, build_cache("kernels", _digest(compiled_from)), needs)
    return description


def notices_of(contents: Contents, runtime: Runtime) -> list[licenses.Notice]:
    """PyInstaller's loader is the program itself."""
    modules = [*runtime.modules, *contents.outside.packages]
    names = {name for module in modules for name in owners().get(module, ())} | {ENGINE, "pyinstaller"}
    notices = [licenses.of_distribution(name) for name in names if any(metadata.distributions(name=name))]
    notices += [licenses.of_python(), *map(licenses.of_system_library, runtime.system_libraries)]
    return [*notices, game] if (game := licenses.of_game(contents)).texts else notices


def _digest(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()[:16]


def _warm_up(pack: Path, description: Description, kernels: Path, needs: Needs) -> None:
    command = [pack / description.program, RUN_MODULE, "cinder.pack.warm_up", pack, kernels, *needs.excluded]
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, errors="replace", cwd=pack)
    if result.returncode:
        advice = "name a file that is missing in `pack.include`, and a library in an `import` statement"
        raise PackError(f"the packed game does not start; {advice}:\n{result.stderr.strip()}")
