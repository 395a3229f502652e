"""Machines that lack something, and systems other than this one."""

import ctypes
import os
import subprocess
import sys
import tempfile
from types import SimpleNamespace

import pytest

from cinder import CinderError
from cinder.core.kernel_cache import kernel_folder
from cinder.gfx import adapter
from cinder.platform.sdl import SdlWindow, sdl2


def pretend_adapters(monkeypatch, *kinds):
    found = [
        SimpleNamespace(info={"backend_type": kind, "device": "a GPU", "adapter_type": "Unknown"}) for kind in kinds
    ]
    gpu = SimpleNamespace(request_adapter_sync=lambda **_: found[0], enumerate_adapters_sync=lambda: found)
    monkeypatch.setattr(adapter.wgpu, "gpu", gpu)


def play_without_vulkan(write, **more):
    command = [
        sys.executable,
        "-m",
        "cinder",
        "play",
        write("scene.toml", 'kind = "scene"'),
        "--headless",
        "--frames=1",
    ]
    environment = os.environ | {"VK_ICD_FILENAMES": "none", "VK_DRIVER_FILES": "none"} | more
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert "mesa-vulkan-drivers" in result.stderr and "--no-render" in result.stderr
    return result.stderr


def test_no_adapter_says_what_to_install(write):
    assert "there is no graphics adapter" in play_without_vulkan(write, __EGL_VENDOR_LIBRARY_FILENAMES="none")


@pytest.mark.slow
def test_real_opengl_driver_alone_is_refused(write):
    """Needs Mesa's EGL, which is Debian's libegl1 and libgl1-mesa-dri."""
    assert "only graphics adapter is an OpenGL one" in play_without_vulkan(write)


@pytest.mark.parametrize(("platform", "remedy"), [("linux", "Vulkan"), ("win32", "Direct3D 12"), ("darwin", "Metal")])
def test_only_opengl_says_what_this_system_needs(monkeypatch, platform, remedy):
    pretend_adapters(monkeypatch, "OpenGL")
    monkeypatch.setattr(adapter, "sys", SimpleNamespace(platform=platform))
    with pytest.raises(CinderError, match=f"is an OpenGL one.*{remedy}.*--no-render"):
        adapter.open_adapter(str)


def test_software_vulkan_is_taken_over_a_gpu_with_only_opengl(monkeypatch):
    pretend_adapters(monkeypatch, "OpenGL", "Vulkan")
    assert adapter.open_adapter(str)[0].info["backend_type"] == "Vulkan"


@pytest.mark.parametrize(("subsystem", "platform"), [(1, "windows"), (4, "cocoa")])
def test_native_window_is_the_first_handle_that_sdl_reports(monkeypatch, subsystem, platform):
    """SDL_syswm.h: a version, an enum at byte 4 and, at byte 8, a union that starts with the HWND or the NSWindow."""

    def fill(_window, info):
        address = ctypes.addressof(info._obj)
        ctypes.c_int.from_address(address + 4).value = subsystem
        ctypes.c_uint64.from_address(address + 8).value = 0x7F00_1234_5678

    monkeypatch.setattr(sdl2, "SDL_GetWindowWMInfo", fill)
    assert SdlWindow.surface_info(SimpleNamespace(_window=None)) == {"platform": platform, "window": 0x7F00_1234_5678}


def test_kernels_go_to_a_private_temporary_folder_when_the_cache_cannot_be_written(write, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(write("file", "")))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    kept = kernel_folder()
    assert kept.parent == tmp_path and kept == kernel_folder()
    kept.chmod(0o777)
    assert kernel_folder() != kept
