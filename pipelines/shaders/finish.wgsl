// With FINISH, the prepass puts in the alpha of `normals` what a pass that traces light must know of a surface.

#library
#include "surface.wgsl"

const UNLIT_FINISH = -1.0;
const METAL_FINISH = 2.0;  // added to the smoothness
const GLOSSY = vec2f(0.55, 0.7);  // between these roughnesses, a non-metal's reflection becomes too faint to trace

// Its normal and its finish, which is its clear coat's if only that is glossy.
fn finish_of(shaded: Surface) -> vec4f {
#if look.unlit
    return vec4f(shaded.normal, UNLIT_FINISH);
#else
    let is_metal = shaded.metallic > 0.25;
    var smoothness = saturate(1.0 - shaded.roughness);
#if look.clearcoat
    if shaded.clearcoat > 0.25 && !is_metal && shaded.roughness > 0.3 {
        smoothness = max(smoothness, saturate(1.0 - shaded.clearcoat_roughness));
    }
#endif
    return vec4f(shaded.normal, smoothness + select(0.0, METAL_FINISH, is_metal));
#endif
}

fn roughness_of_finish(finish: f32) -> f32 {
    return 1.0 - select(finish, finish - METAL_FINISH, finish >= METAL_FINISH);
}

// How much of its reflection comes from rays.
fn traced_share(finish: f32) -> f32 {
    return 1.0 - smoothstep(GLOSSY.x, GLOSSY.y, 1.0 - finish);
}
