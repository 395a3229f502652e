"""A window's surface. Its frames are borrowed, never owned."""

import time
from typing import Any

import wgpu

from cinder.core.errors import GpuError
from cinder.gfx import native
from cinder.gfx.blit import Blitter
from cinder.gfx.commands import Commands
from cinder.gfx.device import Device, gpu_errors
from cinder.gfx.resources import Texture
from cinder.platform.window import Window

_HIDDEN_FRAME_SECONDS = 1 / 60


def check_can_present(window: Window, adapter: Any) -> None:
    context: Any = wgpu.gpu.get_canvas_context({**window.surface_info(), "vsync": window.vsync})
    try:
        context.get_preferred_format(adapter)
    except (IndexError, RuntimeError, wgpu.GPUError) as error:
        raise GpuError("it cannot draw into this window") from error
    finally:
        native.release_surface(context)


class Swapchain:
    def __init__(self, device: Device, window: Window) -> None:
        self._device = device
        self._window = window
        with gpu_errors("opening the window's surface"):
            self._context: Any = wgpu.gpu.get_canvas_context({**window.surface_info(), "vsync": window.vsync})
            self._context.set_physical_size(*(max(side, 1) for side in window.size))
            self._format = self._context.get_preferred_format(device.adapter)
            self._context.configure(device=device.raw, format=self._format)

    def present(self, picture: Texture, blitter: Blitter) -> None:
        """The picture is stretched over the window."""
        if min(size := self._window.size) == 0:
            return
        self._context.set_physical_size(*size)
        try:
            with gpu_errors("showing the frame"):
                target = self._context.get_current_texture().create_view()
        except wgpu.DrawCancelled:  # the window is hidden, or is being resized
            time.sleep(_HIDDEN_FRAME_SECONDS)  # nothing else holds the game back then
            return
        is_plain = self._format.endswith("unorm")  # such a surface shows what it is given, as sRGB
        blitter.draw(commands := Commands(), picture.view(), target, self._format, encodes=is_plain)
        self._device.submit([commands], "showing the frame")
        with gpu_errors("showing the frame"):
            self._context.present()

    def close(self) -> None:
        self._context.unconfigure()
        native.release_surface(self._context)
