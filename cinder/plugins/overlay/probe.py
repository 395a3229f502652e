"""What `cinder doctor` tries of the overlay."""

import sys
from collections.abc import Iterator
from importlib import import_module, metadata

from cinder.extend import Finding


def probe() -> Iterator[Finding]:
    try:
        import_module("imgui_bundle")
        yield Finding("overlay", "ok", f"imgui-bundle {metadata.version('imgui-bundle')}")
    except ImportError as error:
        absent = isinstance(error, ModuleNotFoundError) or sys.platform != "linux"
        remedy = "pip install imgui-bundle" if absent else "install that library (Debian: libx11-6 and libxext6)"
        yield Finding("overlay", "warning", f"the debug overlay cannot load: {error}", remedy)
