"""Chooses the graphics adapter, or says how to get one. Importing this module imports wgpu."""

import sys
from typing import Any

import wgpu

from cinder.core.errors import GpuError
from cinder.platform.machine import native_stderr_muted

_REMEDIES = {
    "linux": "install a Vulkan driver (Debian: mesa-vulkan-drivers and libvulkan1, which also work without a GPU)",
    "win32": "update the graphics driver to one with Direct3D 12 or Vulkan",
    "darwin": "use a Mac that has Metal, which a virtual machine may lack",
}


def choose_adapter() -> Any:
    remedy = f"{_REMEDIES.get(sys.platform, _REMEDIES['linux'])}, or play with --no-render"
    with native_stderr_muted():
        try:
            best = wgpu.gpu.request_adapter_sync(power_preference="high-performance")
        except (RuntimeError, wgpu.GPUError) as error:
            raise GpuError(f"there is no graphics adapter; {remedy}") from error
        # wgpu prefers any GPU to a software driver, even through OpenGL.
        others = wgpu.gpu.enumerate_adapters_sync() if _is_opengl(best) else [best]
    if not (usable := [adapter for adapter in others if not _is_opengl(adapter)]):
        raise GpuError(f"the only graphics adapter is an OpenGL one, which draws wrongly; {remedy}")
    return usable[0]


def _is_opengl(adapter: Any) -> bool:
    return bool(adapter.info["backend_type"].startswith("OpenGL"))
