"""Loads, before the first frame, the kernels that a game's first body, animator or sound would otherwise wait for."""

from collections.abc import Collection
from importlib import import_module

KERNEL_MODULES = {
    "assets": ("assets.radiance",),
    "physics": ("physics.kernels", "physics.convex"),
    "animation": ("anim.pose_kernels", "anim.state_kernels", "anim.crowd_kernels"),
    "audio": ("audio.dsp", "audio.emitters"),
}
"""By subsystem. The rest are imported when their subsystem, or a recording, starts."""


def load_kernels(subsystems: Collection[str]) -> None:
    for subsystem, modules in KERNEL_MODULES.items():
        for module in modules if subsystem in subsystems else ():
            import_module(f"cinder.{module}")
