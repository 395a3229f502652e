"""Draws a text as a quad for each glyph. All fonts share two textures, so all texts can share a draw."""

from collections.abc import Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cinder import Extraction, SubsystemContext, World
from cinder.extend import (
    LINE_HEIGHT,
    Array,
    Font,
    Form,
    FormExtractor,
    Group,
    Look,
    LookTexture,
    Variables,
    catalog_of,
    distinct,
    face_entry,
    fallbacks_of,
    flat_boxes,
    font_of,
    grid_mesh,
    groups,
)
from cinder.plugins.text.components import Text
from cinder.plugins.text.glyphs import Glyphs
from cinder.plugins.text.layout import Block, lay_out

if TYPE_CHECKING:
    from cinder.extend import Device

_FORM = Form(
    shader=Path(__file__).with_name("text.wgsl"),
    values=(("pen", 2), ("scale", 1), ("box", 4), ("curves", 2), ("color", 4), ("is_billboard", 1), ("is_upright", 1)),
)


class TextExtractor(FormExtractor):
    kind, shared = Text, ("font",)

    def init(self, context: SubsystemContext, device: "Device") -> None:
        super().init(context, device)
        self._glyphs, self._fallbacks = Glyphs(self.log), fallbacks_of(self.content)
        self._variables = context.get(Variables)
        self._catalog = catalog_of(self.content, self._variables)
        self._block = lru_cache(4096)(self._lay_out)
        textures = (("curves", LookTexture(self._glyphs.curves)), ("emoji", LookTexture(self._glyphs.pictures)))
        self._look = Look(
            textures=textures, alpha="blend", double_sided=True, unlit=True, casts_shadows=False, form=_FORM
        )

    def extract(self, world: World, frame: Extraction) -> None:
        super().extract(world, frame)
        if (self._fallbacks, self._catalog) != (
            now := (fallbacks_of(self.content), catalog_of(self.content, self._variables))
        ):
            self._fallbacks, self._catalog = now
            self.redo()

    def look_of(self, group: Group) -> Font:
        """A font that cannot be read is left out."""
        assets = self.content.assets
        references = [group.fields["font"], *map(assets.reference_to, self._fallbacks)]
        own, *others = (self.file(group, each, partial(face_entry, assets), wait=True) for each in references)
        return font_of(own, [each for each in others if each])

    def place(self, ids: Array, values: Mapping[str, Array], look: Font) -> None:
        scales = values["size"] / LINE_HEIGHT
        widths = np.divide(values["width"], scales, out=np.zeros(len(ids)), where=scales > 0).round(4)
        texts, numbers = distinct(values["text"])
        blocks: list[Block] = []
        which = np.zeros(len(ids), np.int64)
        for rows in groups(numbers, widths, Text.align.codes(values["align"]), values["bold"]):
            which[rows], at = len(blocks), rows[0]
            own = (
                self._catalog.translated(texts[numbers[at]]),
                widths.item(at),
                values["align"].item(at),
                values["bold"].item(at),
            )
            blocks.append(self._block(look, *own))
        self._glyphs.show()
        lengths = np.array([len(block.glyphs) for block in blocks])
        counts = lengths[which]
        rows = np.arange(len(ids)).repeat(counts)
        firsts = (lengths.cumsum() - lengths)[which] - (counts.cumsum() - counts)
        glyphs = np.concatenate([block.glyphs for block in blocks])[firsts[rows] + np.arange(len(rows))]
        sizes, scale = np.array([block[1:] for block in blocks])[which], scales[rows, None]
        pen = (glyphs[:, :2] - (values["pivot"] * sizes)[rows]) * scale
        self.meshes.add(
            ids[rows],
            grid_mesh(1, 1),
            self._look,
            boxes=flat_boxes(pen + glyphs[:, 2:4] * scale, pen + glyphs[:, 4:6] * scale),
            order=values["order"][rows],
            pen=pen,
            scale=scales[rows],
            box=glyphs[:, 2:6],
            curves=glyphs[:, 6:],
            color=values["color"][rows],
            is_billboard=values["billboard"][rows],
            is_upright=values["upright"][rows],
        )

    def _lay_out(self, font: Font, text: str, width: float, align: str, bold: bool) -> Block:
        if missing := font.missing(text := str(text)):
            self.log.once(f"{font.name} has no `{missing[0]}` for a Text; list a font with it in the project's `fonts`")
        return lay_out(self._glyphs, font, text, width, align, bold)
