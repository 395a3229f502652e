"""The GPU pipeline of each step, or of each step and material, made once."""

from collections.abc import Callable, Container, Iterable
from typing import Any
from weakref import WeakValueDictionary

from cinder.assets import mesh
from cinder.assets.material import Look
from cinder.assets.shapes import shape_mesh
from cinder.core.errors import GpuError
from cinder.gfx.device import Device, gpu_errors
from cinder.gfx.shaders import ShaderCompiler
from cinder.gfx.wgsl import Generated, ShaderFiles, engine_shader, shader_fault
from cinder.manifest.diagnostics import Location, ManifestError, Report
from cinder.render.execute import codegen
from cinder.render.execute.bindings import pass_bindings, read_bindings
from cinder.render.execute.cull_programs import CullProgram
from cinder.render.execute.fitting import fitted
from cinder.render.execute.uniforms import GEOMETRY_BINDINGS, SHARED_BINDINGS
from cinder.render.execute.variant import Variant
from cinder.render.graph.pass_rules import signature_of
from cinder.render.graph.plan import Step

Need = tuple[Step, Variant | None, bool] | CullProgram
"""A pipeline to make. The truth value says whether it is for mirrored meshes."""
_MATERIAL_HINT = (
    "the functions are `surface(in: Fragment, standard: Surface) -> Surface` and `displace(v: Vertex) -> Vertex`"
)


def _blend(source: str, target: str) -> dict[str, Any]:
    coverage = {"src_factor": "one", "dst_factor": "one-minus-src-alpha"}
    color = {"src_factor": source, "dst_factor": target}
    return {
        "color": color,
        "alpha": coverage if target == coverage["dst_factor"] else {"src_factor": "zero", "dst_factor": "one"},
    }


_BLENDS = {
    "replace": None,
    "alpha": _blend("src-alpha", "one-minus-src-alpha"),
    "premultiplied": _blend("one", "one-minus-src-alpha"),
    "add": _blend("one", "one"),
    "multiply": _blend("dst", "zero"),
}


def _attribute(location: int, part: slice) -> dict[str, Any]:
    return {"format": f"float32x{part.stop - part.start}", "offset": 4 * part.start, "shader_location": location}


_VERTEX_PARTS = {  # as in geometry.wgsl
    "normals": _attribute(2, mesh.NORMAL),
    "uvs": _attribute(3, slice(mesh.UV0.start, mesh.UV1.stop)),
    "tangents": _attribute(4, mesh.TANGENT),
    "colored": _attribute(5, mesh.COLOR),
}


def _vertex_buffers(step: Step, variant: Variant) -> list[dict[str, Any]]:
    """The draw list, the vertices and any skin."""
    entry = {"format": "uint32", "offset": 0, "shader_location": 0}
    parts = [_VERTEX_PARTS[part] for part, used in codegen.vertex_parts(step, variant).items() if used]
    buffers: list[dict[str, Any]] = [
        {"array_stride": 0 if step.declared.mesh else 4, "step_mode": "instance", "attributes": [entry]},
        {"array_stride": 4 * mesh.VERTEX_FLOATS, "attributes": [_attribute(1, mesh.POSITION), *parts]},
        {"array_stride": 32, "attributes": [_attribute(6, slice(0, 4)), _attribute(7, slice(4, 8))]},
    ]
    return buffers[: 2 + variant.skinned]


def key_of(need: Need) -> Any:
    return need if isinstance(need, CullProgram) else (need[0].shape, *need[1:])


class Programs:
    def __init__(self, device: Device, files: ShaderFiles) -> None:
        self._device = device
        self._files = files
        self._compiler = ShaderCompiler(device)
        self._pipelines: dict[tuple[Any, ...], Any] = {}
        self._made: dict[Any, Any] = {}  # by what was asked for, which saves assembling its shader again
        self.shared_layout, self.geometry_layout = self.layout(SHARED_BINDINGS), self.layout(GEOMETRY_BINDINGS)

    def pass_layout(self, step: Step) -> Any:
        return self.layout(pass_bindings(step, self._device.features))

    def material_layout(self, variant: Variant) -> Any:
        return self.layout(variant.bindings())

    def reads_layout(self, variant: Variant) -> Any:
        return self.layout(read_bindings(variant, self._device.features))

    def layout(self, bindings: list[tuple[str, dict[str, Any]]]) -> Any:
        return self._device.layout([entry for _, entry in bindings])

    def has(self, need: Need) -> bool:
        return key_of(need) in self._made

    def make(self, need: Need) -> Any:
        """Any thread may call it. Raises `ManifestError`."""
        return self.cull_pipeline(need) if isinstance(need, CullProgram) else self.pipeline(*need)

    def cull_pipeline(self, program: CullProgram) -> Any:
        if (made := self._made.get(program)) is None:
            header = program.header(has_first_instance="indirect-first-instance" in self._device.features)
            shader = engine_shader(program.shader)
            module = self._compiler.module(self._files.assemble([Generated(header), shader], {}), Location(shader))
            with gpu_errors("culling"):
                made = self._create(module, [self.layout(program.bindings)], {}, program.entry_point)
        return self._made.setdefault(program, made)

    def pipeline(self, step: Step, variant: Variant | None = None, mirrored: bool = False) -> Any:
        """Raises `ManifestError`."""
        if (made := self._made.get(key := (step.shape, variant, mirrored))) is None:
            made = self._made[key] = self._compile(step, variant, mirrored)
        return made

    def _compile(self, step: Step, variant: Variant | None, mirrored: bool) -> Any:
        step, variant = fitted(step, variant) if variant else (step, None)
        declared, files = step.declared, step.declared.files or self._files
        lines = codegen.assemble(step, variant, files, self._device.features)
        blame = codegen.hook_location(declared.shader, "fragment|compute|vertex", files) or declared.origin
        hint = f"the function must be `{signature_of(declared)}`" * (len(step.targets) < 2)
        if variant and variant.shader:
            blame, hint = (
                codegen.hook_location(variant.shader, "surface|displace", variant.shader_files or files) or blame,
                _MATERIAL_HINT,
            )
        module = self._compiler.module(lines, blame, hint)
        try:
            with gpu_errors(f"pass `{declared.name}`"):
                layouts = [
                    self.geometry_layout if variant else self.shared_layout,
                    self.pass_layout(step),
                    *([self.material_layout(variant)] if variant else []),
                    *([self.reads_layout(variant)] if variant and variant.reads else []),
                ]
                state = {} if declared.type == "compute" else _render_state(step, variant, mirrored)
                if declared.supplier:
                    own = self.layout(declared.supplier.pass_type.layout)
                    layouts = [own] if codegen.is_overlay(declared) else [*layouts, own]
                    for stage in ("vertex", "fragment") if state else ():
                        state[stage]["entry_point"] = codegen.entry_point(lines, stage)
                key = (module, *layouts, repr(state))
                return self._pipelines.get(key) or self._pipelines.setdefault(key, self._create(module, layouts, state))
        except GpuError as error:
            if "refused" not in str(error):
                raise
            is_misfit = declared.borrows_shader and not (variant and variant.shader)
            raise shader_fault(str(error), declared.origin if is_misfit else blame) from error

    def sweep(self, needs: Iterable[Need]) -> None:
        """Frees the pipelines that no step holds and that are not among these, as reloading leaves them."""
        kept = set(map(key_of, needs))
        self._keep(lambda key: isinstance(key, CullProgram) or key in kept)

    def forget_materials(self, kept: Container[Any]) -> None:
        """Frees the pipelines of the materials whose `shader_files` are not these."""

        def stays(key: Any) -> bool:
            return isinstance(key, CullProgram) or not (key[1] and key[1].shader_files) or key[1].shader_files in kept

        if not all(map(stays, list(self._made))):
            self._keep(stays)

    def _keep(self, stays: Callable[[Any], bool]) -> None:
        self._made = {key: made for key, made in self._made.copy().items() if stays(key)}
        held, self._pipelines = WeakValueDictionary(self._pipelines.copy()), {}
        self._pipelines.update(held)
        self._compiler.keep_only({key[0] for key in held})

    def _create(self, module: Any, layouts: list[Any], state: dict[str, Any], compute: str = "cinder_compute") -> Any:
        raw = self._device.raw
        self._device.created += 1
        layout = raw.create_pipeline_layout(bind_group_layouts=layouts)
        if not state:
            return raw.create_compute_pipeline(layout=layout, compute={"module": module, "entry_point": compute})
        stages = {
            stage: state[stage] and {"module": module, "entry_point": f"cinder_{stage}", **state[stage]}
            for stage in ("vertex", "fragment")
        }
        return raw.create_render_pipeline(layout=layout, **(state | stages))

    def check(self, steps: Iterable[Step], looks: Iterable[Look], report: Report, *, builtins: bool = False) -> None:
        """Compiles the game's passes and its materials' shaders or, with `builtins`, every pass."""
        materials = [Variant.of(look, shape_mesh("cube")) for look in looks if look.shader]
        for step in steps:
            declared = step.declared
            own = not declared.is_cull and (not declared.is_tested or (builtins and declared.type != "clear"))
            variants: list[Variant | None] = [Variant() if declared.type == "geometry" else None] * own
            is_like_lighting = step.bindings and declared.draw in ("opaque", "transparent")
            if declared.type == "geometry" and declared.mesh is None and (own or is_like_lighting):
                variants += materials
            for variant in variants:
                try:
                    self.pipeline(step, variant)
                except ManifestError as error:
                    report.add(*error.diagnostics)


def _render_state(step: Step, variant: Variant | None, mirrored: bool) -> dict[str, Any]:
    declared = step.declared
    primitive = {"topology": declared.supplier.pass_type.topology} if declared.supplier else {}
    if codegen.is_overlay(declared):
        target = {"format": "rgba8unorm-srgb", "blend": _BLENDS["premultiplied"]}  # the picture, whatever `ldr` is
        return {"vertex": {}, "fragment": {"targets": [target]}, "primitive": primitive}
    if variant is not None:
        topology = mesh.LINES if declared.wireframe and variant.topology == mesh.TRIANGLES else variant.topology
        cull = ("none" if variant.double_sided else "back") if declared.cull == "material" else declared.cull
        cull = "back" if variant.closed or codegen.turns_over(step, variant) else cull
        primitive = {"topology": topology, "front_face": "cw" if mirrored else "ccw", "cull_mode": cull}
    depth = step.depth and {
        "format": step.depth.spec.format,
        "depth_write_enabled": step.writes_depth,
        "depth_compare": "always" if declared.type == "fullscreen" and step.writes_depth else "greater-equal",
    }
    blends = {declared.marks: "alpha"}
    targets = [
        {"format": each.spec.format, "blend": _BLENDS[blends.get(each.name, declared.blend)]} for each in step.colors
    ]
    return {
        "vertex": {"buffers": _vertex_buffers(step, variant) if variant else []},
        "fragment": {"targets": targets} if codegen.has_fragment(step, variant) else None,
        "primitive": primitive,
        "depth_stencil": depth,
        "multisample": {"count": step.choice.samples},
    }
