"""The codecs that are installed apart from the engine, since they are large or lack wheels for some platforms."""

from importlib import import_module
from typing import Any

from cinder.core.errors import AssetError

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
    try:
        return import_module(module)
    except ImportError as error:
        extra = EXTRAS[module]
        raise AssetError(f"{need} needs the extra `{extra}`: pip install 'cinder-engine[{extra}]'") from error
