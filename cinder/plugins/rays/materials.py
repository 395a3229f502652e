"""Materials in `ray_scene`, as ray_materials.wgsl reads them.

One is a texel (flags, alpha cutoff, normal scale, displacement), then the floats of its `Optics`, and then two texels
for each of glTF's textures: the rows of its transform, each followed by a word that places it in `ray_textures`.
"""

import numpy as np

from cinder.extend import EFFECTS, STANDARD_TEXTURES, Array, Batch, Image, Look, LookTexture, Optics, words_in
from cinder.plugins.rays.atlas import Atlas
from cinder.plugins.rays.layout import BLENDED, CASTER, IN_WORLD, SOLID, SURFACE

_OPTICS_TEXELS = 6
MATERIAL_TEXELS = 1 + _OPTICS_TEXELS + 2 * len(STANDARD_TEXTURES)
_UNLIT, _MASKED, _BLENDED, _FADED, _HAS_OPTICS, _TWO_SIDED = (1 << bit for bit in range(6))
_WRAPS = {"repeat": 0, "mirror-repeat": 1, "clamp-to-edge": 2}


def textures_of(look: Look) -> dict[int, LookTexture]:
    """Those that rays read, by their place among glTF's. They find occlusion for themselves."""
    names = list(STANDARD_TEXTURES)
    return {names.index(name): each for name, each in look.textures if name in names and name != "occlusion"}


def images_of(look: Look) -> list[Image | int]:
    return [each.image for each in textures_of(look).values()]


def instance_flags(batch: Batch) -> int:
    look = batch.look
    is_solid = not (look.alpha in ("blend", "mask") or "transmission" in look.effects or look.max_displacement)
    flags = SURFACE | CASTER * look.casts_shadows | BLENDED * batch.variant.is_blended | SOLID * is_solid
    return flags | IN_WORLD * batch.variant.skinned


def changes_with_time(look: Look) -> bool:
    """Whether its shader may draw it differently once time has passed."""
    if not (look.shader and look.shader_files):
        return False
    return bool(look.reads) or "time" in words_in(look.shader_files.own_code(look.shader))


def material_texels(batch: Batch, atlas: Atlas) -> Array:
    look = batch.look
    floats = np.zeros((MATERIAL_TEXELS, 4), np.float32)
    words = floats.view(np.uint32)
    words[0, 0] = _UNLIT * batch.variant.unlit | _MASKED * ("mask" in (look.alpha, look.fades))
    words[0, 0] |= _BLENDED * (look.alpha == "blend") | _FADED * bool(look.fades) | _HAS_OPTICS * bool(look.effects)
    words[0, 0] |= _TWO_SIDED * look.double_sided
    floats[0, 1:] = look.alpha_cutoff, look.normal_scale, look.max_displacement
    used = {key: getattr(look.optics, key) for name in look.effects for key in EFFECTS[name].keys}
    optics = np.hstack(Optics(**used)).clip(max=np.finfo(np.float32).max)
    floats[1:].flat[: len(optics)] = optics
    for slot, texture in textures_of(look).items():
        at, sampling = 1 + _OPTICS_TEXELS + 2 * slot, texture.sampling
        left, top, width, height = atlas.rect_of(texture.image)
        floats[at : at + 2, :3] = np.reshape(texture.transform, (2, 3))
        ways = _WRAPS[sampling.wrap_u] | _WRAPS[sampling.wrap_v] << 2
        ways |= (sampling.magnify == "nearest") << 4 | bool(texture.uv_set) << 5
        words[at : at + 2, 3] = left | top << 16, width | height << 10 | ways << 20
    return floats
