import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
from importlib import import_module
from types import SimpleNamespace

import pytest
from hypothesis import settings

import cinder
from cinder.cli.main import main
from cinder.gfx.subsystem import Gpu
from cinder.manifest import python_code
from tests.support import SHARED

pytest_plugins = ["tests.drawing"]
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-gpu-features", action="store_true", help="draw without the GPU's optional features")


def pytest_configure(config):
    if config.getoption("--no-gpu-features"):
        import_module("cinder.gfx.device")._OPTIONAL_FEATURES.clear()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CINDER_FAIL_ON_SKIP"):
        report.outcome, report.longrepr = "failed", f"skipping is not allowed here: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def config_folder(tmp_path, monkeypatch):
    """No test reads or writes the real user's settings."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))
    for name in ("APPDATA", "LOCAL_APPDATA"):
        monkeypatch.setenv(f"WIN_PD_OVERRIDE_{name}", str(tmp_path / ".config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / ".data"))
    return tmp_path / ".config"


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Cooked assets stay out of the user's cache."""
    os.environ["CINDER_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def shared():
    if not (SHARED / "corpus").is_dir():
        pytest.skip("../shared, which holds the third-party files, is absent")
    return SHARED


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes files into a new working directory. Text is dedented, and starts at its first line that is not empty."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        return path

    return write


@pytest.fixture
def cli(capsys):
    def cli(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as exit:
            status = exit.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return cli


@pytest.fixture
def start():
    """Starts small headless Apps, and checks afterwards that each freed what it had on the GPU."""
    apps = []

    def start(scene=None, **options):
        apps.append(cinder.App(scene, **{"headless": True, "width": 64, "height": 64} | options))
        return apps[-1]

    yield start
    for app in apps:
        gpu = app.simulation.subsystems.find(Gpu)
        app.close()
        assert gpu is None or gpu.leaked == []


@pytest.fixture
def pip_install(tmp_path_factory, monkeypatch):
    """Builds a package's wheel, and installs that in a folder which stands for `site-packages` until the test ends."""
    site = None

    def pip_install(folder):
        nonlocal site
        site = tmp_path_factory.mktemp("site") / ".venv" / "site-packages"
        flags = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check"]
        with tempfile.TemporaryDirectory() as copy:  # building leaves files beside the source
            source = shutil.copytree(folder, f"{copy}/source")
            subprocess.run([sys.executable, "-m", "pip", "install", *flags, "--target", site, source], check=True)
        monkeypatch.syspath_prepend(site)
        monkeypatch.setenv("PYTHONPATH", str(site))
        monkeypatch.setattr(python_code, "_LIBRARY_PREFIXES", (*python_code._LIBRARY_PREFIXES, str(site)))
        return site

    yield pip_install
    for name, module in list(sys.modules.items()) if site else ():
        if str(vars(module).get("__file__")).startswith(str(site)):
            del sys.modules[name]
