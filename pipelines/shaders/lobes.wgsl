// What glTF's extensions add to the microfacet model, as functions of their arguments alone, for any kind of pass.
// Directions are of unit length and point away from the surface. `alpha` is roughness squared.

#library
#include "brdf.wgsl"

const MIN_SHEEN_ROUGHNESS = 0.07;  // where the fit of its visibility ends

// KHR_materials_ior: the share that a boundary reflects head on. `ratio` is of the indices on its two sides.
fn f0_of_ior(ratio: f32) -> f32 {
    let amplitude = (ratio - 1.0) / (ratio + 1.0);
    return amplitude * amplitude;
}

// KHR_materials_specular: a non-metal's Fresnel term is mix(this, weight, grazing(cosine)).
fn dielectric_f0(ior: f32, weight: f32, tint: vec3f) -> vec3f {
    return min(f0_of_ior(ior) * tint, vec3f(1.0)) * weight;
}

// Fresnel's equations for unpolarised light. `ratio` is the far side's index over the near side's.
fn boundary_reflectance(cosine: f32, ratio: f32) -> f32 {
    let bent = sqrt(max(ratio * ratio - 1.0 + cosine * cosine, 1e-20));  // 0 where all is reflected
    let across = (cosine - bent) / (cosine + bent);
    let along = (ratio * ratio * cosine - bent) / (ratio * ratio * cosine + bent);
    return 0.5 * (across * across + along * along);
}

// KHR_materials_volume: light is multiplied by exp(-this * metres).
fn absorption_of(attenuation_color: vec3f, attenuation_distance: f32) -> vec3f {
    return -log(clamp(attenuation_color, vec3f(1e-6), vec3f(1.0))) / max(attenuation_distance, 1e-9);
}

// The distribution times the visibility: the specular lobe without its Fresnel term.
fn specular_lobe(normal: vec3f, towards_eye: vec3f, towards_light: vec3f, alpha: f32) -> f32 {
    let spread = distribution(normal, safe_normalize(towards_eye + towards_light), alpha);
    return spread * visibility(saturate(dot(normal, towards_light)), max(dot(normal, towards_eye), 1e-4), alpha);
}

// KHR_materials_transmission: a thin wall's lobe is the specular one, mirrored in the wall. An index of 1 bends nothing.
fn transmission_alpha(alpha: f32, ior: f32) -> f32 {
    return alpha * saturate(2.0 * ior - 2.0);
}

// KHR_materials_anisotropy: alpha along the direction of the stretch, and across it.
fn anisotropic_alphas(alpha: f32, strength: f32) -> vec2f {
    return vec2f(mix(alpha, 1.0, strength * strength), alpha);
}

// As `specular_lobe`. `direction` is that of the stretch, at right angles to the normal.
fn anisotropic_lobe(normal: vec3f, direction: vec3f, towards_eye: vec3f, towards_light: vec3f, alphas: vec2f) -> f32 {
    let axes = mat3x3f(direction, cross(normal, direction), normal);
    let eye = towards_eye * axes;
    let light = towards_light * axes;
    let stretch = vec3f(alphas, 1.0);
    let half = safe_normalize(eye + light) / stretch;
    let squared = max(dot(half, half), 1e-10);
    let spread = 1.0 / (PI * alphas.x * alphas.y * squared * squared);
    let masking = saturate(light.z) * length(eye * stretch) + max(eye.z, 1e-4) * length(light * stretch);
    return spread * 0.5 / max(masking, 1e-8);
}

// The normal of the round lobe that reflects most like the stretched one (McAuley, "Rendering the World of Far Cry 4").
fn anisotropic_normal(normal: vec3f, direction: vec3f, towards_eye: vec3f, roughness: f32, strength: f32) -> vec3f {
    let groove = cross(normal, direction);
    let bent = safe_normalize(towards_eye - groove * dot(groove, towards_eye));
    let kept = 1.0 - strength * (1.0 - roughness);
    return safe_normalize(mix(bent, normal, kept * kept * kept * kept));
}

// KHR_materials_clearcoat: the share that the coat reflects, and so takes from all that is under it.
fn clearcoat_share(n_dot_v: f32, strength: f32) -> f32 {
    return strength * mix(DIELECTRIC_F0, 1.0, grazing(n_dot_v));
}

// The logarithm of the fibres' masking, as Conty and Kulla fit it ("Production Friendly Microfacet Sheen BRDF", 2017).
fn sheen_masking_fit(cosine: f32, alpha: f32) -> f32 {
    let smoothness = (1.0 - alpha) * (1.0 - alpha);
    let curve = mix(vec3f(21.5473, 3.82987, 0.19823), vec3f(25.3245, 3.32435, 0.16801), smoothness);
    let line = mix(vec2f(-1.9776, -4.32054), vec2f(-1.27393, -4.85967), smoothness);
    return curve.x / (1.0 + curve.y * pow(max(cosine, 1e-8), curve.z)) + line.x * cosine + line.y;
}

fn sheen_masking(cosine: f32, alpha: f32) -> f32 {
    let low = sheen_masking_fit(min(cosine, 1.0 - cosine), alpha);
    return exp(select(2.0 * sheen_masking_fit(0.5, alpha) - low, low, cosine < 0.5));
}

// KHR_materials_sheen: the BRDF of white fibres.
fn sheen_lobe(normal: vec3f, towards_eye: vec3f, towards_light: vec3f, roughness: f32) -> f32 {
    let bounded = clamp(roughness, MIN_SHEEN_ROUGHNESS, 1.0);
    let alpha = bounded * bounded;
    let n_dot_h = dot(normal, safe_normalize(towards_eye + towards_light));
    let n_dot_v = clamp(dot(normal, towards_eye), 1e-4, 1.0);
    let n_dot_l = clamp(dot(normal, towards_light), 1e-4, 1.0);
    let spread = (2.0 + 1.0 / alpha) * pow(max(1.0 - n_dot_h * n_dot_h, 1e-8), 0.5 / alpha) / (2.0 * PI);
    return spread / ((1.0 + sheen_masking(n_dot_v, alpha) + sheen_masking(n_dot_l, alpha)) * 4.0 * n_dot_v * n_dot_l);
}

fn cubic_terms(x: f32) -> vec4f {
    return vec4f(1.0, x, x * x, x * x * x);
}

// The share of even light that `sheen_lobe` reflects. A least-squares fit to its integral, out by 0.007 on average.
fn sheen_albedo(n_dot_v: f32, roughness: f32) -> f32 {
    const FIT = mat4x4f(
        2.3991, -5.6827, -2.6003, 6.5893,
        -4.1819, 16.9789, 1.8542, -18.5733,
        3.7653, -19.4452, 6.8051, 15.4213,
        -0.8944, 7.4689, -6.0801, -3.4176,
    );
    let by_angle = FIT * cubic_terms(sqrt(clamp(roughness, MIN_SHEEN_ROUGHNESS, 1.0)));
    let root = saturate(dot(by_angle, cubic_terms(sqrt(saturate(n_dot_v)))));
    return root * root;
}

// The eye's response, in linear sRGB, to light whose two parts' paths differ by so many nanometres. The Gaussians are
// Belcour and Barla's fit to the Fourier transform of the CIE curves; the fourth is X's second peak.
fn fringe_color(nanometres: f32, shift: vec3f) -> vec3f {
    const HEIGHTS = vec4f(5.4856e-13, 4.4201e-13, 5.2481e-13, 9.747e-14) / 1.0685e-7;
    const FREQUENCIES = vec4f(1.681e6, 1.7953e6, 2.2084e6, 2.2399e6);
    const VARIANCES = vec4f(4.3278e9, 9.3046e9, 6.6121e9, 4.5282e9);
    const SRGB_OF_XYZ = mat3x3f(3.240454, -0.969266, 0.055643, -1.537139, 1.876011, -0.204026, -0.498531, 0.041556, 1.057225);
    let phase = 2e-9 * PI * nanometres;
    let peaks = HEIGHTS * sqrt(2.0 * PI * VARIANCES) * cos(FREQUENCIES * phase + shift.xyzx) * exp(-phase * phase * VARIANCES);
    return SRGB_OF_XYZ * vec3f(peaks.x + peaks.w, peaks.yz);
}

// KHR_materials_iridescence: the Fresnel term of a film over a base that would reflect `f0` head on (Belcour and Barla,
// "A Practical Extension to Microfacet Theory for the Modeling of Varying Iridescence", 2017).
fn film_reflectance(cosine: f32, f0: vec3f, film_ior: f32, nanometres: f32) -> vec3f {
    let ior = mix(1.0, max(film_ior, 1.0), smoothstep(0.0, 0.03, nanometres));  // no film at all has no index
    let inner_cosine = sqrt(saturate(1.0 - (1.0 - cosine * cosine) / (ior * ior)));
    let top = mix(f0_of_ior(ior), 1.0, grazing(cosine) * f32(ior > 1.0));
    let root = sqrt(clamp(f0, vec3f(0.0), vec3f(0.9999)));
    let base_ior = (1.0 + root) / (1.0 - root);
    let amplitude = (base_ior - ior) / (base_ior + ior);
    let bottom = mix(amplitude * amplitude, vec3f(1.0), grazing(inner_cosine));
    let shift = select(vec3f(PI), vec3f(2.0 * PI), base_ior < vec3f(ior));
    let round_trip = clamp(top * bottom, vec3f(1e-10), vec3f(0.9999));
    let from_below = (1.0 - top) * (1.0 - top) * bottom / (1.0 - round_trip);
    let path = 2.0 * ior * nanometres * inner_cosine;
    let fringes = sqrt(round_trip) * fringe_color(path, shift) + round_trip * fringe_color(2.0 * path, 2.0 * shift);
    return saturate(top + from_below + 2.0 * (from_below - (1.0 - top)) * fringes);
}

// What a lobe that bounces once among the microfacets is multiplied by, for the light that bounces again. `albedo` is
// the share of even light that one bounce returns from a perfect mirror (Fdez-Aguera, "A Multiple-Scattering Microfacet
// Model for Real-Time Image-based Lighting", 2019).
fn scattering_gain(f0: vec3f, albedo: f32) -> vec3f {
    let mean_fresnel = f0 + (1.0 - f0) / 21.0;
    return 1.0 / (1.0 - mean_fresnel * (1.0 - albedo));
}
