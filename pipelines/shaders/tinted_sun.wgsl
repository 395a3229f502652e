// Colours the grey shadow that glass casts in the sun's cascades.

#library
#include "shadows.wgsl"

const SHADOW_ROUNDING = 1.0 / 32.0;  // a partial shadow comes in sixteenths

// `share` is what the cascades let through. A point that they leave lighter than the glass would is before that glass.
fn tinted_share(sun: u32, position: vec3f, share: f32) -> vec3f {
#if has.sun_tints and has.sun_shadows
    let cascade = u32(cascade_for(min(sun, cinder_shadowed_suns - 1u), position));
    if share < 1.0 && cascade < u32(cinder_cascades) {
        let uv = uv_of_clip(cascade_matrix(sun, cascade) * vec4f(position, 1.0));
        let tint = textureSampleLevel(sun_tints, linear_clamp, uv, sun * cinder_cascades + cascade, 0.0).rgb;
        let blocked = 1.0 - luminance(tint);
        let slack = min(SHADOW_ROUNDING, blocked / 2.0);
        let passed = mix(vec3f(1.0), tint, saturate((1.0 - share) / max(blocked - slack, 1e-4)));
        return passed * saturate(share / max(luminance(passed) - slack, 1e-4));
    }
#endif
    return vec3f(share);
}
