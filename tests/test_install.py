"""Cinder as a user installs it. These need the package index, and Python 3.11 to 3.13. `.ci/wheel` is shorter."""

import email
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

import PIL.Image
import pytest
from packaging.requirements import Requirement

from tests.support import ROOT

pytestmark = pytest.mark.slow

NOBODY = 65534
TYPED = """
import cinder

app = cinder.App(render=False)
hit = app.get(cinder.Physics).raycast((0, 0, 0), (0, -1, 0))
name: str = app.world.spawn(cinder.Transform(), cinder.RigidBody(mass=2)).id
print(hit.distance)
"""


def call(*command, **options):
    result = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """What pip is given, for each way of installing."""
    folder = tmp_path_factory.mktemp("source")
    for name in call("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT).stdout.split("\0")[:-1]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    for step in ("init", "add .", "-c user.name=test -c user.email=test commit -m test"):
        call("git", *step.split(), cwd=folder)
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder / "dist", folder)
    return {"wheel": next(folder.glob("dist/*.whl")), "git": f"git+{folder.as_uri()}"}


@pytest.fixture(scope="module", params=["3.11", "3.12", "3.13"])
def place(request):
    """A folder that anyone may read, with a copy of Python, since another user may not reach the original."""
    python = call(ROOT / "run", "--python", request.param).stdout.strip()
    home, prefix = call(
        python, "-c", "import sys; print(sys._base_executable, sys.base_prefix, sep='\\n')"
    ).stdout.splitlines()
    with tempfile.TemporaryDirectory(suffix=" é") as name:
        (folder := Path(name)).chmod(0o755)
        if not all(each.stat().st_mode & 1 for each in Path(prefix).parents):
            shutil.copytree(
                prefix, folder / "python", symlinks=True, ignore=shutil.ignore_patterns("site-packages", "test")
            )
            home = folder / "python" / Path(home).relative_to(prefix)
        call(home, "-m", "venv", folder / "venv")
        for own in ("home", "temporary"):
            (folder / own).mkdir()
        (folder / "temporary").chmod(0o1777)
        yield folder
        call("chmod", "-R", "u+w", folder)


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_read_only_install_makes_validates_and_plays_a_game(place, sources, way):
    pip = [place / "venv/bin/python", "-m", "pip"]
    call("chmod", "-R", "u+w", place / "venv")
    call(*pip, "uninstall", "--yes", "cinder-engine")
    call(*pip, "install", "--only-binary", ":all:", sources[way], env=os.environ | {"CC": "false", "CXX": "false"})
    for source in place.glob("venv/lib/*/site-packages/cinder/**/*.py"):
        os.utime(source, (0, 0))  # so that the kernels compiled for one way serve the other
    call("chmod", "-R", "a+rX,a-w", place / "venv", place / "home")
    environment = {
        "HOME": place / "home",
        "TMPDIR": place / "temporary",
        "PATH": "",
        "LD_LIBRARY_PATH": place / "python/lib",
    }
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}  # root may write anywhere

    def cinder(*arguments):
        return call(place / "venv/bin/cinder", *arguments, env=environment, cwd=place / "temporary", **user)

    cinder("new", way)
    assert "WGSL was not compiled" not in cinder("validate", "--strict", way).stdout
    flags = ["--headless", "--frames=30", "--width=64", "--height=36", f"--screenshot={way}.png"]
    assert "warning" not in cinder("play", f"{way}/main.toml", *flags).stderr
    assert len(PIL.Image.open(place / "temporary" / f"{way}.png").getcolors(4096)) > 20
    assert list((place / "home").iterdir()) == []
    (script := place / "typed.py").write_text(TYPED)
    command = [sys.executable, "-m", "mypy", "--strict", "--python-executable", pip[0], script]
    installed = os.environ | {"MYPYPATH": ""}  # `run` points it at the checkout
    errors = subprocess.run(command, cwd=place, env=installed, capture_output=True, text=True).stdout.splitlines()
    assert [line.split()[-1] for line in errors if ": error:" in line] == ["[assignment]", "[union-attr]"], errors


@pytest.mark.parametrize("version", ["3.12", "3.13"])
@pytest.mark.parametrize(
    ("tag", "markers"),
    [
        (
            "win_amd64",
            {"sys_platform": "win32", "platform_system": "Windows", "os_name": "nt", "platform_machine": "AMD64"},
        ),
        ("macosx_14_0_arm64", {"sys_platform": "darwin", "platform_system": "Darwin", "platform_machine": "arm64"}),
    ],
    ids=["windows", "macos"],
)
def test_every_dependency_has_a_wheel(tmp_path, version, tag, markers):
    """pip reads markers for the machine that it runs on, so they are read here, in every wheel too."""
    markers = markers | {"python_version": version, "python_full_version": f"{version}.0", "extra": ""}
    lines, asked = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"], set()
    while True:
        needs = [need for need in map(Requirement, lines) if not need.marker or need.marker.evaluate(markers)]
        if (wanted := {f"{need.name}{need.specifier}" for need in needs}) <= asked:
            break
        asked |= wanted
        flags = ["--no-deps", "--only-binary=:all:", f"--platform={tag}", f"--python-version={version}"]
        call(sys.executable, "-m", "pip", "download", *flags, "--dest", tmp_path, *sorted(asked))
        lines = [line for wheel in tmp_path.glob("*.whl") for line in requirements_of(wheel)]
    names = {wheel.name.partition("-")[0] for wheel in tmp_path.glob("*.whl")}
    assert {"rapier3d", "llvmlite"} <= names and "pybullet" not in names
    assert ("rubicon_objc" in names) == tag.startswith("macosx")


def requirements_of(wheel):
    with zipfile.ZipFile(wheel) as archive:
        name = next(name for name in archive.namelist() if name.endswith(".dist-info/METADATA"))
        return email.message_from_bytes(archive.read(name)).get_all("Requires-Dist", [])
