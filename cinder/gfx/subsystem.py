"""The GPU subsystem. wgpu is imported only when it starts."""

from functools import partial
from typing import TYPE_CHECKING

from cinder.core.subsystems import Service, SubsystemContext
from cinder.platform.window import Window

if TYPE_CHECKING:
    from cinder.gfx.device import Device


class Gpu(Service):
    id = "gpu"
    device: "Device"

    def init(self, context: SubsystemContext) -> None:
        from cinder.gfx.device import Device
        from cinder.gfx.swapchain import check_can_present

        window = context.find(Window)
        self.device = Device(partial(check_can_present, window)) if window else Device()
        for refusal in self.device.passed_over:
            context.log.warning(refusal)
        self.leaked: list[str] = []
        self._log = context.log
        self._log.info(f"drawing with {self.device.name}")

    def shutdown(self) -> None:
        self.leaked = self.device.close()
        if self.leaked:
            self._log.warning(f"{len(self.leaked)} GPU resource(s) were never freed: {', '.join(self.leaked[:10])}")
