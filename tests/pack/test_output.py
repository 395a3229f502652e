import json
import shutil
import subprocess
import sys
import tarfile
import zipfile
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import pytest

from cinder.assets.cache import Cache
from cinder.cli import pack as command, packed
from cinder.cli.packed import parse
from cinder.pack.build_paths import without_build_paths
from cinder.pack.description import Description, PackError, file_name_of, read_description
from cinder.pack.destination import replacing
from cinder.pack.distributions import needs_of
from cinder.pack.freezing import Runtime
from cinder.pack.licenses import write_notices
from cinder.pack.packing import notices_of, user_folder_name
from cinder.pack.staging import stage_game
from cinder.plugins.physics import libraries

FORMAT_1 = Path(__file__).parent / "fixtures" / "format1"
DESCRIBED = Description(
    *("Emberfall", "emberfall", "content/packed.cinder.toml", "content/title.toml"),
    *("0.1.0", "linux-x86_64", "a3830c7a9da08f66", False, False, "emberfall"),
)


def make(path, text):
    with replacing(path, "emberfall") as folder:
        DESCRIBED.write(folder)
        (folder / "emberfall").write_text(text)
        (folder / "emberfall").chmod(0o755)


def test_description_of_each_format_is_read():
    assert read_description(FORMAT_1) == read_description(FORMAT_1.with_name("format2")) == DESCRIBED


@pytest.mark.parametrize(("change", "message"), [({"format": 3}, "reads up to 2"), ({"scene": 1}, "`scene`")])
def test_newer_or_damaged_description_is_refused(write, tmp_path, change, message):
    write("cinder-pack.json", json.dumps(json.loads((FORMAT_1 / "cinder-pack.json").read_text()) | change))
    with pytest.raises(PackError, match=message):
        read_description(tmp_path)


def test_names_are_fit_for_files():
    assert list(map(file_name_of, ["Élan: Vital 2", "../..", "_game", "Licenses"])) == ["élan-vital-2", *["game"] * 3]


@pytest.mark.parametrize("name", ["out", "out.zip", "out.tar.gz"])
def test_pack_replaces_a_pack_and_a_failure_keeps_it(tmp_path, name):
    make(path := tmp_path / "dist" / name, "first"), make(path, "second")
    with pytest.raises(KeyboardInterrupt), replacing(path, "emberfall"):
        raise KeyboardInterrupt
    assert list(path.parent.iterdir()) == [path]
    if name == "out.zip":
        assert zipfile.ZipFile(path).getinfo("emberfall/emberfall").external_attr >> 16 & 0o111
    if name != "out":
        shutil.unpack_archive(path, tmp_path)
    assert ((path if name == "out" else tmp_path / "emberfall") / "emberfall").read_text() == "second"


def test_what_is_not_only_a_pack_is_never_replaced(write, cli, tmp_path):
    write("main.toml", 'kind = "scene"'), write("notes/a.txt", "mine"), write("notes.zip", "mine")
    make(tmp_path / "added", ""), write("added/notes.txt", "mine")
    shutil.make_archive("photos", "zip", ".", "notes")
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    for output in ("notes", "notes.zip", "photos.zip", "added", ".", "main.toml"):
        result = cli("pack", "-o", output)
        assert result.status == 1 and "is left as it is" in result.err
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


@pytest.mark.parametrize("name", ["out", "out.zip", "out.tar.gz", "out.tar.xz"])
@pytest.mark.parametrize("touched", ["readme.txt", "_game/saves/quick.cscene", "_runtime/mod.py", "emberfall"])
def test_pack_with_a_file_added_or_changed_anywhere_is_kept(write, tmp_path, name, touched):
    make(path := tmp_path / name, "first")
    if name == "out":
        write(f"out/{touched}", "mine")
    else:
        shutil.unpack_archive(path, "opened"), write(f"opened/emberfall/{touched}", "mine")
        format = {".zip": "zip", ".gz": "gztar", ".xz": "xztar"}[path.suffix]
        Path(shutil.make_archive("again", format, "opened", "emberfall")).replace(path)
    with pytest.raises(PackError, match=f"`{touched}` has been (added to|changed in) it"):
        make(path, "second")


def test_file_added_beside_the_folder_in_a_zip_while_packing_is_kept(tmp_path):
    make(path := tmp_path / "out.zip", "first")
    with pytest.raises(PackError, match=r"`notes\.txt` has been added"), replacing(path, "emberfall"):  # noqa: SIM117
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr("notes.txt", "mine")
    assert zipfile.ZipFile(path).read("notes.txt") == b"mine" and list(tmp_path.iterdir()) == [path]


def test_pack_that_does_not_list_its_files_or_holds_the_source_is_kept(tmp_path):
    with pytest.raises(PackError, match="no list of its files"):
        make(shutil.copytree(FORMAT_1, tmp_path / "unlisted"), "second")
    make(path := tmp_path / "out", "first")
    with pytest.raises(PackError, match="one of the game's files"), replacing(path, "emberfall", [path / "emberfall"]):
        pass


def test_archive_keeps_its_mode_and_does_not_name_its_author(tmp_path):
    make(path := tmp_path / "out.tar.gz", "first")
    path.chmod(0o600)
    make(path, "second")
    with tarfile.open(path) as archive:
        assert {(each.uname, each.gname, each.uid) for each in archive} == {("", "", 0)}
    assert path.stat().st_mode & 0o777 == 0o600


def test_bundled_files_do_not_name_the_folder_of_python(write, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "base_prefix", "/home/ada/.pyenv/3.11")
    config = write("config.py", "PREFIX = '/home/ada/.pyenv/3.11/lib'")
    plain, note = write("plain.py", "A = 1"), write("direct_url.json", "{}")
    entries = [("config", str(config), "PYMODULE"), ("plain", str(plain), "PYMODULE")]
    masked, same = without_build_paths(
        [*entries, ("a.dist-info/direct_url.json", str(note), "DATA")], tmp_path / "work"
    )
    assert Path(masked[1]).read_text() == "PREFIX = '/_______________/3.11/lib'" and same == entries[1]


def test_kernel_compiled_for_a_pack_holds_no_path(write, tmp_path):
    script = """
        import pathlib
        from cinder.core.kernel_cache import keep_kernels_in
        keep_kernels_in(pathlib.Path("kernels").absolute())
        from cinder.pack.build_paths import compile_kernels_without_paths
        compile_kernels_without_paths(pathlib.Path.cwd())
        import numba, numpy

        @numba.njit("(float64,)", cache=True)
        def root(x):
            if x < 0:
                raise ValueError("negative")
            return numpy.sqrt(x)
    """
    subprocess.run([sys.executable, write("game.py", script)], check=True)
    stored = b"".join(file.read_bytes() for file in Path("kernels").iterdir())
    assert b"negative" in stored and bytes(tmp_path) not in stored and sys.prefix.encode() not in stored


def test_validate_passes_over_a_pack(write, cli, tmp_path):
    make(tmp_path / "dist", ""), write("dist/_game/broken.toml", 'kind = "scene"\nbroken = 1')
    write("main.toml", 'kind = "scene"')
    assert cli("validate").status == 0


def test_missing_freezer_is_named(cli, monkeypatch):
    monkeypatch.setattr(command, "find_spec", lambda name: None)
    assert "pip install 'cinder-engine[pack]'" in cli("pack").err


def test_only_needed_libraries_may_be_bundled(write, collected):
    write("cinder.toml", 'kind = "project"\ncode = "logic"'), write("main.toml", 'kind = "scene"')
    write("logic.py", "def later():\n    import sqlite3, absent_library\n    from hypothesis import given")
    needs = needs_of(collected(), debug_ui=False)
    physics = libraries.LIBRARIES[libraries.chosen()]
    assert {"numba", "llvmlite", "hypothesis", "sortedcontainers", physics} <= set(needs.distributions)
    assert {"import sqlite3", "from hypothesis import given", "import OpenEXR"} <= set(needs.imports)
    assert {"pytest", "mypy", "PyInstaller", "imgui_bundle"} <= set(needs.excluded)
    other = needs_of(collected(**{"subsystems.physics.enabled": False}), debug_ui=True)
    assert "imgui-bundle" in other.distributions and physics in other.excluded


def test_licences_of_the_game_python_and_each_bundled_library_go_in(write, collected, tmp_path):
    write("game/main.toml", 'kind = "scene"\nextends = "art/a.toml"'), write("game/art/a.toml", 'kind = "scene"')
    write("game/LICENSE.md", "mine"), write("game/art/credits.txt", "theirs"), write("game/unused/LICENSE", "")
    runtime = Runtime(tmp_path, ["json", "lark", "PIL", "OpenEXR"], [tmp_path / "libunheard.so.1"])
    without = write_notices(notices_of(collected("game/main.toml"), runtime), folder := tmp_path / "licenses")
    assert "libunheard.so.1" in without and {"lark", "pillow", "openexr", "python", "pyinstaller"}.isdisjoint(without)
    assert "Permission is hereby granted" in (folder / "lark/LICENSE").read_text()
    assert "PYTHON SOFTWARE FOUNDATION" in (folder / "python/LICENSE.txt").read_text()
    assert sorted(path.name for path in (folder / "game").rglob("*.*")) == ["LICENSE.md", "credits.txt"]
    assert f"pillow {metadata.version('pillow')}" in (folder / "index.txt").read_text()


def test_packed_game_has_no_overlay_and_saves_in_the_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    options = parse(FORMAT_1, DESCRIBED, [])
    assert (options.user_folder, options.no_debug_ui) == (tmp_path / "cinder/emberfall", True)
    assert parse(FORMAT_1, DESCRIBED, ["--headless"]).user_folder is None
    with pytest.raises(SystemExit):
        parse(FORMAT_1, DESCRIBED, ["--debug-ui"])


def test_games_with_no_name_have_a_folder_each_that_starts_with_the_shared_saves(write, collected, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(Path("data").absolute()))
    write("data/cinder/game/saves/old.cscene", "old")
    folders = []
    for author in ("ada", "bob"):
        name = user_folder_name(collected(write(f"{author}/game/main.toml", 'kind = "scene"')))
        folders.append(parse(FORMAT_1, replace(DESCRIBED, name="game", user_folder=name), []).user_folder)
    assert folders[0] != folders[1] and [(each / "saves/old.cscene").read_text() for each in folders] == ["old"] * 2


def test_packed_game_saves_by_path_in_the_players_folder_and_can_be_packed_again(write, collected, monkeypatch):
    logic = """
        import cinder

        class Rules(cinder.Game):
            def update(self, app, dt):
                app.scenes.save("saves/quick.cscene")
                app.scenes.load("saves/quick.cscene")
    """
    write("game/cinder.toml", 'kind = "project"\ngame = "logic:Rules"'), write("game/logic.py", logic)
    contents = collected(write("game/main.toml", 'kind = "scene"'))
    with replacing(pack := Path("out").absolute(), "emberfall") as folder:
        project = stage_game(contents, {}, folder)
        replace(DESCRIBED, project=project.name, scene="main.toml").write(folder)
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").absolute()))
    monkeypatch.setattr(packed, "keep_kernels_in", lambda folder: None)  # this process has chosen its own
    monkeypatch.setattr(Cache, "shipped", None)
    assert packed.run(pack, ["--no-render", "--frames", "1", "--user-folder", "player"]) == 0
    assert list(Path().rglob("*.cscene")) == [Path("player/scenes/saves/quick.cscene")]
    make(pack, "second")


def test_kernel_is_loaded_after_its_source_has_moved(write, tmp_path):
    script = """
        import pathlib, sys
        from cinder.core.kernel_cache import keep_kernels_in, writable_copy
        keep_kernels_in(writable_copy(pathlib.Path("shipped"), pathlib.Path(sys.argv[1]).absolute()))
        import numba
        double = numba.njit("(int64,)", cache=True)(lambda x: 2 * x)
        print(double(21), len(double.stats.cache_hits))
    """
    write("author/game.py", script), write("player/game.py", script), write("read only", "")
    runs = [("author/game.py", "shipped"), ("player/game.py", "read only/cache")]
    assert [subprocess.check_output([sys.executable, *run], text=True) for run in runs] == ["42 0\n", "42 1\n"]


def test_a_packs_program_imports_no_numba_before_it_has_chosen_its_kernels():
    program = "import sys, cinder.cli.packed, cinder.pack.warm_up; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
