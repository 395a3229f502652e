"""A `particles` manifest as plain data. schemas/particles.json says what each key means."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from cinder import AssetError, FileError, fields
from cinder.extend import AssetServer, Code, Entry, FieldError, Image, Keys, Manifest, as_list, hex_of_bytes

KIND = "particles"
STEP_RATE = 60
"""Particles measure time in steps, so many to a second, whatever the tick rate."""
MAX_PARTICLES = 2**20
"""Of one emitter of one effect, however many entities play it."""
MAX_STOPS = 16
SHAPES = ("point", "sphere", "disc", "ring", "box")

_RANGES = ("lifetime", "speed", "angle", "spin")
_CURVES = ("size", "brightness", "opacity")
_SHAPES_WITH = {"radius": ("sphere", "disc", "ring"), "box": ("box",)}
_COLOR = fields.Color()
_COLOR.label = "color"

Numbers = tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Emitter:
    """A range has its least and its most. A curve has its stops, spread evenly over a particle's life."""

    name: str
    number: int
    """Its position in its effect."""
    rate: float = 0.0
    burst: int = 0
    prewarm: bool = False
    lifetime: Numbers = (1, 1)
    shape: str = "point"
    radius: float = 0.5
    box: Numbers = (1, 1, 1)
    offset: Numbers = (0, 0, 0)
    direction: Numbers = (0, 1, 0)
    spread: float = 0.0
    speed: Numbers = (1, 1)
    gravity: Numbers = (0, 0, 0)
    drag: float = 0.0
    turbulence: float = 0.0
    eddy_size: float = 1.0
    size: Numbers = (0.1,)
    size_variation: float = 0.0
    stretch: float = 0.0
    angle: Numbers = (0, 0)
    spin: Numbers = (0, 0)
    color: tuple[Numbers, ...] = ((1, 1, 1, 1),)
    brightness: Numbers = (1,)
    opacity: Numbers = (1,)
    blend: str = "add"
    softness: float = 0.1
    texture: Image | None = None


Effect = tuple[Emitter, ...]


def load_effect(assets: AssetServer, path: Path) -> Effect:
    return assets.manifest(KIND, path, partial(_compile, assets))


def effect_entry(assets: AssetServer, path: Path) -> Entry:
    return assets.entry(KIND, path, partial(assets.read_manifest, KIND, partial(_compile, assets)))


def _compile(assets: AssetServer, manifest: Manifest) -> Effect:
    tables = manifest.data.get("emitters", {})
    if not tables and not manifest.has_fault(("emitters",)):
        manifest.fault(Code.MISSING_KEY, ("kind",), "the effect has no emitters", "add a table `[emitters.NAME]`")
    return tuple(_emitter(assets, manifest, number, name, tables[name]) for number, name in enumerate(tables))


def _emitter(assets: AssetServer, manifest: Manifest, number: int, name: str, table: dict[str, Any]) -> Emitter:
    keys, values = ("emitters", name), dict(table)
    for key in table.keys() & {*_RANGES, *_CURVES, "box", "offset", "direction", "gravity"}:
        numbers = as_list(table[key])
        values[key] = (numbers[0], numbers[-1]) if key in _RANGES else tuple(numbers)
    if "color" in table:
        values["color"] = _colors(manifest, (*keys, "color"), table["color"])
    if "texture" in table:
        values["texture"] = _texture(assets, manifest, (*keys, "texture"), table["texture"])
    emitter = Emitter(name, number, **values)
    _check(manifest, emitter, table)
    return emitter


def _colors(manifest: Manifest, keys: Keys, given: Any) -> tuple[Numbers, ...]:
    is_one = isinstance(given, str) or all(isinstance(item, int | float) for item in given)
    colors = []
    for place, color in [(keys, given)] if is_one else [((*keys, index), item) for index, item in enumerate(given)]:
        try:
            if (numbers := _COLOR.coerce(color)).shape != _COLOR.shape:
                raise _COLOR.wrong_type(color)
            if isinstance(color, list) and (hint := hex_of_bytes(color, may_be_bright=True)):
                manifest.fault(Code.RANGE, place, "`color` has numbers from 0 to 1, not to 255", hint)
            colors.append(tuple(numbers.tolist()))
        except FieldError as error:
            manifest.fault(error.code, place, error.message, error.hint)
    return tuple(colors)


def _texture(assets: AssetServer, manifest: Manifest, keys: Keys, text: str) -> Image | None:
    if (path := manifest.file(keys, text)) is None:
        assets.depend_on(manifest.origin(keys).path.parent / text)
        return None
    try:
        return assets.texture(path).flat
    except (AssetError, FileError) as error:
        manifest.fault(Code.ASSET, keys, str(error))
        return None


def _check(manifest: Manifest, emitter: Emitter, table: dict[str, Any]) -> None:
    keys = ("emitters", emitter.name)
    for key in _RANGES:
        least, most = getattr(emitter, key)
        if least > most:
            manifest.fault(Code.RANGE, (*keys, key), f"`{key}` is [least, most], but {least:g} is more than {most:g}")
    if not any(emitter.direction):
        manifest.fault(Code.RANGE, (*keys, "direction"), "`direction` cannot be zero", "for all ways, `spread = 180`")
    if manifest.has_fault(keys):
        return
    if not table.keys() & {"rate", "burst"}:
        message = f"emitter `{emitter.name}` releases nothing"
        manifest.fault(Code.MISSING_KEY, keys, message, "give it a `rate` or a `burst`", at_key=True)
    for key, shapes in _SHAPES_WITH.items():
        if key in table and emitter.shape not in shapes and not _is_overridden(manifest, keys, key):
            message = f"`{key}` is not for the shape `{emitter.shape}`"
            manifest.fault(Code.CONFLICT, (*keys, key), message, f"set `shape` to {' or '.join(shapes)}", at_key=True)
    for key, need in (("eddy_size", "turbulence"), ("prewarm", "rate")):
        if table.get(key) and need not in table:
            manifest.fault(Code.CONFLICT, (*keys, key), f"`{key}` has no effect without `{need}`", at_key=True)
    if (alive := emitter.rate * emitter.lifetime[1] + emitter.burst) > MAX_PARTICLES:
        message = f"emitter `{emitter.name}` would have {alive:,.0f} particles at once; the limit is {MAX_PARTICLES:,}"
        manifest.fault(Code.LIMIT, keys, message, "lower its `rate`, `burst` or `lifetime`", at_key=True)


def _is_overridden(manifest: Manifest, keys: Keys, key: str) -> bool:
    """Whether the key is a base's, for a shape that a later manifest has changed."""
    return manifest.layers.index(manifest.origin((*keys, key))) < manifest.layers.index(
        manifest.origin((*keys, "shape"))
    )
