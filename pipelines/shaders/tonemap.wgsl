// Exposure, grading and a tone curve, from radiance to linear 0 to 1. A colour times a matrix takes its columns as rows.

#include "common.wgsl"

const MIDDLE_GREY = 0.18;

// Khronos PBR Neutral, which leaves colours below a peak of 0.76 as they are but for a 4% reflection.
fn neutral(color: vec3f) -> vec3f {
    const REFLECTION = 0.04;
    const KNEE = 0.8 - REFLECTION;
    const DESATURATION = 0.15;
    let least = min(color.r, min(color.g, color.b));
    let shifted = color - select(REFLECTION, least - least * least / (4.0 * REFLECTION), least < 2.0 * REFLECTION);
    let peak = largest(shifted);
    if peak <= KNEE {
        return shifted;
    }
    let limited = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    return mix(vec3f(limited), shifted * limited / peak, 1.0 / (DESATURATION * (peak - limited) + 1.0));
}

// Troy Sobotka's AgX, with Benjamin Wrensch's polynomial fit to its curve.
fn agx(color: vec3f) -> vec3f {
    const INSET = mat3x3f(0.842479, 0.078434, 0.079224, 0.042328, 0.878469, 0.079166, 0.042376, 0.078434, 0.879143);
    const OUTSET = mat3x3f(1.196879, -0.098021, -0.09903, -0.052897, 1.151903, -0.098961, -0.052972, -0.098043, 1.151074);
    const STOPS = vec2f(-10.0, 6.5);  // about middle grey
    let x = saturate((log2(max(color * INSET, vec3f(1e-10)) / MIDDLE_GREY) - STOPS.x) / (STOPS.y - STOPS.x));
    let curved = (((((15.5 * x - 40.14) * x + 31.96) * x - 6.868) * x + 0.4298) * x + 0.1191) * x - 0.00232;
    return pow(max(curved * OUTSET, vec3f(1e-10)), vec3f(2.2));
}

// The ACES reference and sRGB output transforms, with Stephen Hill's fit.
fn aces(color: vec3f) -> vec3f {
    const INTO = mat3x3f(0.59719, 0.35458, 0.04823, 0.076, 0.90834, 0.01566, 0.0284, 0.13383, 0.83777);
    const BACK = mat3x3f(1.60475, -0.53108, -0.07367, -0.10208, 1.10813, -0.00605, -0.00327, -0.07276, 1.07602);
    let x = color * INTO;
    return (x * (x + 0.0245786) - 0.000090537) / (x * (0.983729 * x + 0.432951) + 0.238081) * BACK;
}

fn graded(exposed: vec3f) -> vec3f {
    let tinted = exposed * params.tint.rgb;
    let color = max(mix(vec3f(luminance(tinted)), tinted, params.saturation), vec3f(0.0));
    if params.contrast == 1.0 {
        return color;
    }
    return pow(max(color, vec3f(1e-10)) / MIDDLE_GREY, vec3f(params.contrast)) * MIDDLE_GREY;
}

fn fragment(uv: vec2f) -> vec4f {
    var light = finite(textureLoad(hdr, vec2i(uv * vec2f(textureDimensions(hdr))), 0).rgb);
#if has.bloom_glow
    let glow = textureSampleLevel(bloom_glow, linear_clamp, uv, 0.0);
    light = light * (1.0 - glow.a) + glow.rgb;
#endif
#if has.adapted_exposure
    let adapted = textureLoad(adapted_exposure, vec2i(0), 0).x;
    light *= select(1.0, adapted, adapted > 0.0);
#endif
    let color = graded(light * frame_constants.exposure * exp2(params.stops));
#if CURVE == "neutral"
    return vec4f(saturate(neutral(color)), 1.0);
#elif CURVE == "agx"
    return vec4f(saturate(agx(color)), 1.0);
#elif CURVE == "aces"
    return vec4f(saturate(aces(color)), 1.0);
#elif CURVE == "none"
    return vec4f(saturate(color), 1.0);
#else
#error CURVE is 'neutral', 'agx', 'aces' or 'none'
#endif
}
