"""The meshes that `Mesh.source` and passes name. One from memory is replaced where it lies on the GPU."""

from collections.abc import Container
from typing import TYPE_CHECKING

from cinder.assets.handles import AssetHandle
from cinder.assets.mesh import MeshData
from cinder.assets.server import AssetServer
from cinder.core.log import Log

if TYPE_CHECKING:
    from cinder.render.execute.instances import Instances


class MeshFiles:
    def __init__(self, assets: AssetServer, instances: "Instances", log: Log) -> None:
        self._assets, self._instances, self._log = assets, instances, log
        self._held: dict[str, tuple[AssetHandle[MeshData | None], MeshData | None]] = {}
        self.has_leftovers = False
        """Whether a mesh that has been replaced is still on the GPU."""

    @property
    def is_used(self) -> bool:
        return bool(self._held)

    def mesh(self, reference: str) -> MeshData | None:
        """None until it has arrived, and if it is empty."""
        if reference not in self._held:
            handle = self._assets.request(reference, self._assets.mesh_entry, self._log)
            self._held[reference] = handle, handle.value
        return self._held[reference][1]

    def follow(self) -> dict[str, bool]:
        """Returns those that have changed, each with whether its instances have the new mesh already."""
        changed = {}
        for reference, (handle, old) in self._held.items():
            if (new := handle.value) is not old:
                self._held[reference] = handle, new
                changed[reference] = old is not None and new is not None and _are_alike(old, new)
                if old and new and changed[reference]:
                    self._instances.replace_mesh(old, new)
                self.has_leftovers |= old is not None and not changed[reference]
        return changed

    def keep_only(self, references: Container[str]) -> None:
        self._held = {reference: held for reference, held in self._held.items() if reference in references}


def _are_alike(old: MeshData, new: MeshData) -> bool:
    is_plain = old.is_passing and new.is_passing and "normal_mappable" not in vars(old)
    return is_plain and (old.has_colors, old.topology) == (new.has_colors, new.topology)
