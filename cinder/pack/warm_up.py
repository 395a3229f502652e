"""Run by a new pack's own program: it compiles the game as a player's start would, and keeps the kernels."""

import ast
import sys
from importlib import import_module
from pathlib import Path

from cinder.core.errors import CinderError
from cinder.core.kernel_cache import keep_kernels_in
from cinder.pack.build_paths import compile_kernels_without_paths
from cinder.pack.description import GAME, KERNELS, read_description, use_cooked_assets
from cinder.pack.python_files import parse


def warm_up(pack: Path, kernels: Path) -> None:
    """`kernels` is where the engine's are compiled, and kept for later packs. A game's own never go there."""
    keep_kernels_in(kernels)
    compile_kernels_without_paths(pack)
    from cinder.app.opening import open_project  # these import numba
    from cinder.core.kernel_locator import kernel_files, move_on_to
    from cinder.pack.staging import copy, engine_files

    for file, place in engine_files():
        if file.suffix == ".py" and _has_kernels(file):
            _import(".".join(place.with_suffix("").parts))
    for file in kernel_files():
        copy(file, pack / KERNELS / file.name)
    move_on_to(pack / KERNELS)
    use_cooked_assets(pack)
    description = read_description(pack)
    workspace, _ = open_project(scene := pack / GAME / description.scene, project=pack / GAME / description.project)
    workspace.compile_scene(scene)
    workspace.loader.report.raise_errors()
    for module in (name for loaded in workspace.project.plugins for name in loaded.plugin.kernels):
        _import(module)


def _has_kernels(file: Path) -> bool:
    imports = (node for node in parse(file).body if isinstance(node, ast.ImportFrom))
    return any(alias.name in ("cached", "compiled", "inline", "numba") for node in imports for alias in node.names)


def _import(module: str) -> None:
    """An engine kernel compiles when its module is imported."""
    try:
        import_module(module)
    except ModuleNotFoundError as error:
        if error.name not in sys.argv[3:]:  # those are left out on purpose
            raise


if __name__ == "__main__":
    try:
        warm_up(Path(sys.argv[1]), Path(sys.argv[2]))
    except CinderError as error:
        sys.exit(str(error))
