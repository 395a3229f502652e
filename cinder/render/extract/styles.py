"""The part of a `Material` that a draw must share, and the look that follows from it and from its files."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cinder.assets.handles import AssetHandle, Entry
from cinder.assets.image import Image
from cinder.assets.material import Look, LookTexture, Sampling
from cinder.core.arrays import Array, distinct, groups
from cinder.core.log import Log
from cinder.render.materials import look_entry
from cinder.scene.content import Content

_CLAMPED = Sampling("clamp-to-edge", "clamp-to-edge")


class _Style(NamedTuple):
    texture: str
    source: str
    camera: int
    unlit: bool
    double_sided: bool
    casts_shadows: bool
    translucent: bool


class Styles:
    """A style is known by its number."""

    def __init__(self, content: Content, log: Log) -> None:
        self._content, self._log = content, log
        self.looks: dict[int, Look] = {}
        self.uses: Counter[int] = Counter()
        self._counter = count()
        self._numbers: dict[_Style, int] = {}
        self._files: dict[_Style, dict[str, AssetHandle[Any]]] = {}  # of the styles that name any

    def numbers(self, materials: Mapping[str, Array]) -> Array:
        """For columns of `Material`."""
        values = {**materials, "translucent": materials["base_color"][:, 3] < 1}
        keys = [distinct(values[name])[1] if values[name].dtype == object else values[name] for name in _Style._fields]
        styles = np.zeros(len(keys[0]), np.int64)
        for rows in groups(*keys):
            styles[rows] = self._number(_Style(*(values[name].item(rows[0]) for name in _Style._fields)))
        return styles

    def release_unused(self) -> None:
        """Lets go of their files."""
        for style in [style for style in self._files if not self.uses[self._numbers[style]]]:
            number = self._numbers.pop(style)
            del self.looks[number], self.uses[number], self._files[style]

    def follow_files(self) -> list[int]:
        """Returns those whose look has changed."""
        fresh = {self._numbers[style]: self._look(style) for style in self._files}
        changed = {number: look for number, look in fresh.items() if look != self.looks[number]}
        self.looks |= changed
        return list(changed)

    def _number(self, style: _Style) -> int:
        if style not in self._numbers:
            named: dict[str, Callable[[Path], Entry]] = {
                "source": partial(look_entry, self._content),
                "texture": self._content.assets.texture_entry,
            }
            files = {
                name: self._content.assets.request(reference, entry_at, self._log)
                for name, entry_at in named.items()
                if (reference := getattr(style, name))
            }
            self._files |= {style: files} if files else {}
            self._numbers[style] = next(self._counter)
            self.looks[self._numbers[style]] = self._look(style)
        return self._numbers[style]

    def _look(self, style: _Style) -> Look:
        """A file that has not arrived is left out, so the surface has its plain colour."""
        files = {name: handle.value for name, handle in self._files.get(style, {}).items()}
        look: Look = files.get("source") or Look()
        textures = dict(look.textures)
        if style.camera:
            textures["base_color"] = LookTexture(style.camera, _CLAMPED)
        elif image := files.get("texture"):
            textures["base_color"] = LookTexture(image.flat)
        flags = {name: getattr(style, name) for name in ("unlit", "double_sided", "casts_shadows")}
        alpha = look.alpha or ("blend" if style.translucent else _transparency(textures.get("base_color")))
        return replace(look, textures=tuple(textures.items()), alpha=alpha, **flags)


def _transparency(texture: LookTexture | None) -> str:
    return texture.image.transparency if texture and isinstance(texture.image, Image) else "opaque"


def with_material(own: Look, material: Look) -> Look:
    """A material takes the place of a model's own look, and applies after a form's."""
    if own.form is None:
        return material
    decides = material if own.alpha == "opaque" else own
    return replace(
        material,
        textures=tuple((dict(material.textures) | dict(own.textures)).items()),
        alpha=decides.alpha,
        alpha_cutoff=decides.alpha_cutoff,
        unlit=own.unlit or material.unlit,
        double_sided=own.double_sided or material.double_sided,
        casts_shadows=own.casts_shadows and material.casts_shadows,
        form=own.form,
        form_params=own.form_params,
    )


def faded(look: Look) -> Look:
    """For a tint that is translucent."""
    return look if look.alpha in ("blend", "project") else replace(look, alpha="blend", fades=look.alpha or "opaque")
