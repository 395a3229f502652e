"""Gives a plan's slots real textures and buffers, which the plans of one camera share."""

from collections.abc import Collection, Sequence
from itertools import product
from typing import Any

from cinder.gfx.commands import Commands
from cinder.gfx.device import Device
from cinder.gfx.native import PassTarget
from cinder.gfx.resources import Buffer, Texture
from cinder.gfx.specs import BufferSpec, TextureSpec
from cinder.render.graph.pipeline import BACKGROUND, Clear
from cinder.render.graph.plan import Attachment, Slot, Spec

Resource = Texture | Buffer


def attachment(view: Any, planned: Attachment, background: Sequence[float]) -> dict[str, Any]:
    """The description that wgpu takes."""
    clear = tuple(background if planned.clear == BACKGROUND else planned.clear or (0, 0, 0, 0))
    load, store = "clear" if planned.clear else "load", "store" if planned.store else "discard"
    if planned.spec.is_depth:
        return {"view": view, "depth_clear_value": clear[0], "depth_load_op": load, "depth_store_op": store}
    return {"view": view, "clear_value": clear, "load_op": load, "store_op": store}


def clear_texture(commands: Commands, texture: Texture, value: Clear, background: Sequence[float]) -> None:
    spec = texture.spec
    for level, layer in product(range(spec.mips), range(spec.layers)):
        described = attachment(texture.view(level, layer), Attachment("", 0, spec, value), background)
        colors, depth = ([], described) if spec.is_depth else ([described], None)
        commands.begin_render(PassTarget(colors, depth))
        commands.end()


class Memory:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._resources: dict[tuple[Any, ...], Resource] = {}

    def take(self, slot: Slot, ordinal: int, background: Sequence[float]) -> Resource:
        """`ordinal` tells apart a plan's transient slots of one description. Others go by their resource's name."""
        name = slot.tenants[0].resource
        key = (slot.spec, slot.usage, ordinal) if slot.lifetime == "transient" else (slot.spec, slot.lifetime, name)
        if key not in self._resources:
            if isinstance(slot.spec, BufferSpec):
                self._resources[key] = self._device.buffer(name, slot.spec.bytes, slot.usage)
            else:
                self._resources[key] = self._texture(name, slot, slot.spec, background)
        return self._resources[key]

    def _texture(self, name: str, slot: Slot, spec: TextureSpec, background: Sequence[float]) -> Texture:
        texture = self._device.texture(name, spec, slot.usage)
        if slot.lifetime != "transient" and any(slot.clear):  # a new texture holds zeros
            clear_texture(commands := Commands(), texture, slot.clear, background)
            self._device.submit([commands], f"clearing {name}")
        return texture

    @property
    def named(self) -> list[tuple[str, Spec, Resource]]:
        """Those that are kept, each with its name and description."""
        return [(key[2], key[0], resource) for key, resource in self._resources.items() if key[1] == "keep"]

    def holds(self, resource: Resource) -> bool:
        return resource in self._resources.values()

    def free_all_but(self, used: Collection[Resource]) -> None:
        for key, resource in list(self._resources.items()):
            if resource not in used:
                self._resources.pop(key).free()

    def close(self) -> None:
        self.free_all_but(())
