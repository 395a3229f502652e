"""Opens the best graphics adapter that works, or says how to get one. Importing this module imports wgpu."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import wgpu

from cinder.core.errors import GpuError
from cinder.platform.machine import native_stderr_muted

_REMEDIES = {
    "linux": "install a Vulkan driver (Debian: mesa-vulkan-drivers and libvulkan1, which also work without a GPU)",
    "win32": "update the graphics driver to one with Direct3D 12 or Vulkan",
    "darwin": "use a Mac that has Metal, which a virtual machine may lack",
}
_ORDER = ("DiscreteGPU", "IntegratedGPU", "Unknown", "CPU")


def open_adapter(open_device: Callable[[Any], Any]) -> tuple[Any, Any, list[str]]:
    """The adapter, what `open_device` made of it, and why each better one was passed over."""
    remedy = f"{_REMEDIES.get(sys.platform, _REMEDIES['linux'])}, or play with --no-render"
    refusals: dict[str, str] = {}
    has_opengl = False
    with native_stderr_muted():
        for adapter in _adapters():
            if adapter.info["backend_type"].startswith("OpenGL"):
                has_opengl = True
            elif (name := name_of(adapter)) not in refusals:
                try:
                    return adapter, open_device(adapter), list(refusals.values())
                except (RuntimeError, wgpu.GPUError, GpuError) as error:
                    refusals[name] = f"{name} cannot be used: {' '.join(str(error).split())[:300]}"
    if refusals:
        raise GpuError(f"{'; '.join(refusals.values())}; {remedy}")
    problem = "the only graphics adapter is an OpenGL one, which draws wrongly"
    raise GpuError(f"{problem if has_opengl else 'there is no graphics adapter'}; {remedy}")


def name_of(adapter: Any) -> str:
    return f"{adapter.info['device']} ({adapter.info['backend_type']})"


def _adapters() -> Iterator[Any]:
    """wgpu's own choice comes first. It follows `WGPU_BACKEND_TYPE`, and prefers any GPU to a software driver."""
    try:
        yield wgpu.gpu.request_adapter_sync(power_preference="high-performance")
    except (RuntimeError, wgpu.GPUError):
        return
    ranks = {kind: rank for rank, kind in enumerate(_ORDER)}
    yield from sorted(wgpu.gpu.enumerate_adapters_sync(), key=lambda each: ranks.get(each.info["adapter_type"], 2))
