// The microfacet model of the glTF specification, appendix B. `alpha` is roughness squared.

#library
#include "common.wgsl"

const DIELECTRIC_F0 = 0.04;
const MIN_ROUGHNESS = 0.045;  // a perfect mirror would reflect a point light as an infinitely bright point

// Trowbridge-Reitz (GGX). The sine comes from a cross product, which keeps its precision near the peak.
fn distribution(normal: vec3f, half: vec3f, alpha: f32) -> f32 {
    let across = cross(normal, half);
    let along = dot(normal, half) * alpha;
    let ratio = alpha / (dot(across, across) + along * along + 1e-20);
    return ratio * ratio / PI;
}

// Height-correlated Smith masking and shadowing, over 4 (n.l) (n.v).
fn visibility(n_dot_l: f32, n_dot_v: f32, alpha: f32) -> f32 {
    let squared = saturate(alpha * alpha);
    let to_view = n_dot_l * sqrt(n_dot_v * n_dot_v * (1.0 - squared) + squared);
    let to_light = n_dot_v * sqrt(n_dot_l * n_dot_l * (1.0 - squared) + squared);
    return 0.5 / max(to_view + to_light, 1e-8);
}

// Schlick's Fresnel term is mix(f0, 1, this).
fn grazing(cosine: f32) -> f32 {
    let rest = saturate(1.0 - cosine);
    let squared = rest * rest;
    return squared * squared * rest;
}

// A microfacet normal about +Z, drawn in proportion to its distribution, for point `index` of a Hammersley set.
fn sampled_half(index: u32, count: u32, alpha: f32) -> vec3f {
    let turn = 2.0 * PI * f32(reverseBits(index)) / 4294967296.0;
    let share = (f32(index) + 0.5) / f32(count);
    let cosine = sqrt((1.0 - share) / (1.0 + (alpha * alpha - 1.0) * share));
    return vec3f(sqrt(max(1.0 - cosine * cosine, 0.0)) * vec2f(cos(turn), sin(turn)), cosine);
}
