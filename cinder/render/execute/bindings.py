"""How shaders see a pipeline's resources: a pass's as bind group 1, and those that a material reads as group 3."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from cinder.gfx.specs import BufferSpec, TextureSpec
from cinder.render.execute.variant import Variant
from cinder.render.graph.pipeline import name_in_wgsl
from cinder.render.graph.plan import Spec, Step

Declared = list[tuple[str, dict[str, Any]]]
"""Each declaration with its layout entry."""
_BOTH = "VERTEX|FRAGMENT"


def pass_bindings(step: Step, features: Collection[str]) -> Declared:
    """`params` if there are any, then the step's resources. A material's `displace` may read all but its buffers."""
    declared = step.declared
    usual = "COMPUTE" if declared.type == "compute" else _BOTH if "vertex" in declared.hooks else "FRAGMENT"
    wider = _BOTH if declared.type == "geometry" else usual
    found: Declared = [("var<uniform> params: CinderParams", {"visibility": wider, "buffer": {}})] * bool(
        declared.params
    )
    for name, _, spec, writable in step.bindings:
        stages = usual if isinstance(spec, BufferSpec) else wider
        found += [(text, {"visibility": stages, **entry}) for text, entry in _declared(name, spec, writable, features)]
    return found


def read_bindings(variant: Variant, features: Collection[str]) -> Declared:
    stages = _BOTH if variant.displaces else "FRAGMENT"
    found = (each for name, spec in variant.reads for each in _declared(name, spec, False, features))
    return [(text, {"visibility": stages, **entry}) for text, entry in found]


def structs_of(specs: Iterable[tuple[Spec, bool]]) -> str:
    """Of the buffers among these, each of which comes with whether it is writable."""
    buffers = (spec.declared(writable=writable)[1] for spec, writable in specs if isinstance(spec, BufferSpec))
    return "".join(dict.fromkeys(buffers))


def reads_alike(first: Spec, second: Spec) -> bool:
    """Whether a shader that was made for one can read the other."""
    one, other = ([*_declared("", spec, False, ()), structs_of([(spec, False)])] for spec in (first, second))
    return one == other


def storage_dimension(spec: TextureSpec) -> str:
    return "2d" if spec.dimension == "2d" else "2d-array"


def _declared(
    resource: str, spec: Spec, writable: bool, features: Collection[str]
) -> Iterator[tuple[str, dict[str, Any]]]:
    name = name_in_wgsl(resource)
    if isinstance(spec, BufferSpec):
        space, kind = ("storage, read_write", "storage") if writable else ("storage", "read-only-storage")
        yield f"var<{space}> {name}: array<{spec.declared(writable=writable)[0]}>", {"buffer": {"type": kind}}
        if spec.is_counted:
            yield f"var<uniform> {name}_count: u32", {"buffer": {}}
    elif writable:
        dimension = storage_dimension(spec)
        entry = {"access": "write-only", "format": spec.format, "view_dimension": dimension}
        kind = f"texture_storage_{dimension.replace('-', '_')}<{spec.format}, write>"
        yield f"var {name}: {kind}", {"storage_texture": entry}
    else:
        shape = "multisampled_" * (spec.samples > 1) + spec.dimension.replace("-", "_")
        filters = spec.samples == 1 and ("32" not in spec.format or "float32-filterable" in features)
        samples = "uint" if spec.scalar == "u32" else "float" if filters else "unfilterable-float"
        kind = f"texture_depth_{shape}" if spec.is_depth else f"texture_{shape}<{spec.scalar}>"
        layout = {"view_dimension": spec.dimension, "multisampled": spec.samples > 1}
        yield f"var {name}: {kind}", {"texture": {"sample_type": "depth" if spec.is_depth else samples, **layout}}
