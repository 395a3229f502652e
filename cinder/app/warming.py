"""Loads, before the first frame, the kernels that a game's first body, animator or sound would otherwise wait for."""

from collections.abc import Collection
from importlib import import_module

KERNEL_MODULES = {
    "assets": ("assets.radiance",),
    "physics": ("plugins.physics.kernels", "plugins.physics.convex"),
    "animation": (
        "plugins.animation.pose_kernels",
        "plugins.animation.state_kernels",
        "plugins.animation.crowd_kernels",
    ),
    "audio": ("plugins.audio.dsp", "plugins.audio.emitters"),
}
"""By subsystem. The rest are imported when their subsystem, or a recording, starts."""


def load_kernels(subsystems: Collection[str]) -> None:
    for subsystem, modules in KERNEL_MODULES.items():
        for module in modules if subsystem in subsystems else ():
            import_module(f"cinder.{module}")
