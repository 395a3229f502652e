"""Fits a material's textures and its pass's into the 16 that a shader may sample."""

from dataclasses import replace

from cinder.assets.texture_packs import MAX_SAMPLERS
from cinder.gfx.specs import TextureSpec
from cinder.render.execute.variant import Variant
from cinder.render.graph.plan import Step

_MOST_SAMPLED = 16


def fitted(step: Step, variant: Variant) -> tuple[Step, Variant]:
    """First the material is packed. If that is not enough, the pass does without the last of its `optional` ones."""
    if _excess(step, variant) > 0 or len(variant.textures) > MAX_SAMPLERS:
        variant = variant._replace(is_packed=bool(variant.places))
    if (excess := _excess(step, variant)) <= 0:
        return step, variant
    sampled = {each.name for each in step.bindings if isinstance(each.spec, TextureSpec)}
    left_out = [name for name in step.declared.optional if name in sampled][-excess:]
    return replace(step, bindings=tuple(each for each in step.bindings if each.name not in left_out)), variant


def _excess(step: Step, variant: Variant) -> int:
    specs = [*(each.spec for each in step.bindings), *(spec for _, spec in variant.reads)]
    count = sum(isinstance(spec, TextureSpec) for spec in specs) + len(variant.textures_apart) + variant.pack_count
    return count - _MOST_SAMPLED
