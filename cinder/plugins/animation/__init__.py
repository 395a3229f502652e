"""Skeletal and node animation: clips, and graphs of them."""

from cinder import ManifestKind, Plugin
from cinder.plugins.animation.borrowing import read_clip
from cinder.plugins.animation.checks import check_entity
from cinder.plugins.animation.compiler import read_graph
from cinder.plugins.animation.components import AnimationEvent, Animator
from cinder.plugins.animation.ik_components import LookAt, TwoBoneIk
from cinder.plugins.animation.subsystem import Animation

plugin = Plugin(
    components=[Animator, AnimationEvent, TwoBoneIk, LookAt],
    subsystems=[Animation],
    schedule="schedule.toml",
    kinds=[
        ManifestKind(
            "animation", schema="cinder:animation.json", read=lambda content, path: read_graph(content.assets, path)
        )
    ],
    readers={
        Animator.graph: lambda content, path: read_graph(content.assets, path),
        Animator.clip: lambda content, path: read_clip(content.assets, path),
    },
    check_entity=check_entity,
    kernels=[f"{__name__}.{module}" for module in ("state_kernels", "pose_kernels", "crowd_kernels")],
)
