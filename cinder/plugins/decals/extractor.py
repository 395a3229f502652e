"""Draws each decal as its cube, in the pass that paints."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from cinder.extend import Array, Form, FormExtractor, Group, Look, LookTexture, shape_mesh
from cinder.plugins.decals.components import Decal

_FORM = Form(shader=Path(__file__).with_name("decal.wgsl"), values=(("color", 4), ("max_angle", 1)))
_CUBE = (0, 0, 0, 0.5, 0.5, 0.5)


class DecalExtractor(FormExtractor):
    kind, shared, surfaces = Decal, ("texture",), ("projected",)

    def look_of(self, group: Group) -> Look | None:
        if (image := self.picture(group, group.fields["texture"])) is None and group.fields["texture"]:
            return None
        textures = (("decal", LookTexture(image)),) if image else ()
        return Look(textures=textures, alpha="project", casts_shadows=False, form=_FORM)

    def place(self, ids: Array, values: Mapping[str, Array], look: Look) -> None:
        own = {"color": values["color"], "max_angle": np.radians(values["max_angle"])}
        self.meshes.add(ids, shape_mesh("cube"), look, boxes=_CUBE, order=values["order"], **own)
