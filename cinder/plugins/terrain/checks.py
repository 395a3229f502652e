"""A terrain's layers need a map."""

from cinder.extend import Code, EntityEntry, fields_of
from cinder.plugins.terrain.components import LAYERS, Terrain


def check_entity(entry: EntityEntry) -> None:
    named = [name for name, value in entry.values.get(Terrain, {}).items() if name != "tiling" and (value != "").any()]
    layers = [name for name in LAYERS[1:] if name in named]
    if layers and "map" not in named:
        message = f"`Terrain.{layers[0]}` shows only where a map is {layers[0]}"
        entry.fault(fields_of(Terrain)[layers[0]], Code.CONFLICT, message, "give the terrain a `map`, or use `base`")
    elif "map" in named and not layers:
        message, hint = "`Terrain.map` has no layer to show", "add `red`, `green` or `blue`, or use `Material.texture`"
        entry.fault(Terrain.map, Code.CONFLICT, message, hint)
