"""The codecs that are installed apart from the engine, since they are large or lack wheels for some platforms."""

from typing import Any

from cinder.core.errors import AssetError
from cinder.core.extras import import_extra

EXTRAS = {
    "DracoPy": "draco",
    "OpenEXR": "exr",
    "ispc_texcomp": "compress",
    "opengl_basisu": "basisu",
    "resvg_py": "svg",
    "texture2ddecoder": "mobile",
}


def codec(module: str, need: str) -> Any:
    """`need` says what needs it, as the subject of a sentence."""
    return import_extra(module, extra=EXTRAS[module], need=need, error=AssetError)
