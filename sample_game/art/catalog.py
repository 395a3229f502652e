"""Every asset, by its path under content/assets."""

import zlib
from collections.abc import Callable, Iterator
from functools import partial

from PIL.Image import Image

from sample_game.art import hall, masonry, nature, props, sounds
from sample_game.art.gltf import Figure, encode_glb
from sample_game.art.hero import hero
from sample_game.art.music import music
from sample_game.art.palette import SLATE
from sample_game.art.pictures import DUSK, NIGHT, encode_png, icon, sky
from sample_game.art.sentinel import sentinel
from sample_game.art.shapes import Random, Shape
from sample_game.art.synth import encode_ogg, encode_wav

Maker = Callable[[Random], Shape | Figure]

_PLAIN: list[Maker] = [
    *(hero, sentinel, masonry.bridge, masonry.lift, masonry.stairs, masonry.ramp, masonry.block, masonry.rubble),
    *(masonry.wall, masonry.wall_broken, masonry.parapet, masonry.arch, masonry.gate_frame, masonry.gate_door),
    *(masonry.column, masonry.column_broken, masonry.column_fallen, masonry.tower),
    *(props.crate, props.spikes, props.torch, props.lantern, props.statue, props.flame, props.ember, props.banner),
    *(nature.tree, nature.tree_dead, nature.pine, nature.bush, nature.grass, nature.rock),
    *(nature.island, nature.cliff, nature.cloud, nature.cloud_sea),
    *(hall.hall_bay, hall.hall_end, hall.carpet, hall.pedestal),
]
MODELS: dict[str, Maker] = {
    **{maker.__name__: maker for maker in _PLAIN},
    **{f"platform_{side}": partial(masonry.platform, width=side, depth=side) for side in (2, 4, 8, 12)},
    "platform_4x8": partial(masonry.platform, width=4, depth=8),
    "brazier": partial(props.brazier, lit=False),
    "brazier_lit": partial(props.brazier, lit=True),
    "shrine": partial(props.shrine, lit=False),
    "shrine_lit": partial(props.shrine, lit=True),
}
_EFFECTS = [
    *(sounds.jump, sounds.land, sounds.pickup, sounds.checkpoint, sounds.click, sounds.ignite),
    *(sounds.fire, sounds.gate, sounds.death, sounds.win, sounds.sentinel),
]
SOUNDS = {effect.__name__: effect for effect in _EFFECTS} | {f"step_{take}": sounds.step for take in range(1, 5)}


def _seeded(name: str) -> Random:
    """Each asset has its own numbers, so that editing one leaves the rest alone. A lit one shares its twin's."""
    return Random(zlib.crc32(name.removesuffix("_lit").encode()))


def _icons(random: Random) -> dict[str, Image]:
    brazier = props.brazier(random, lit=False)
    ember, flame = (figure(random).parts[0][0] for figure in (props.ember, props.flame))
    lit = brazier + flame.at(0, 1)
    return {"ember": icon(ember), "brazier": icon(brazier.tinted(SLATE, 0.7), lit), "brazier_lit": icon(lit)}


def assets() -> Iterator[tuple[str, bytes]]:
    for name, model in MODELS.items():
        yield f"models/{name}.glb", encode_glb(model(_seeded(name)))
    for name, effect in SOUNDS.items():
        yield f"sounds/{name}.wav", encode_wav(effect(_seeded(name)))
    for name, track in {"music": music, "wind": sounds.wind}.items():
        yield f"sounds/{name}.ogg", encode_ogg(track(_seeded(name)))
    for name, picture in _icons(_seeded("icons")).items():
        yield f"icons/{name}.png", encode_png(picture)
    for name, hour in {"sky": DUSK, "sky_night": NIGHT}.items():
        yield f"{name}.png", encode_png(sky(_seeded(name), hour))
