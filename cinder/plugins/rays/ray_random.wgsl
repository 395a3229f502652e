// Random numbers and directions for rays. The same pixel gets the same ones whenever its frame is drawn.

#library
#include "cinder:common.wgsl"

var<private> random_state: u32;

// The output function of O'Neill's PCG.
fn scrambled(value: u32) -> u32 {
    let state = value * 747796405u + 2891336453u;
    let word = ((state >> ((state >> 28u) + 4u)) ^ state) * 277803737u;
    return (word >> 22u) ^ word;
}

fn seed_random(cell: vec2u, turn: u32) {
    random_state = scrambled(cell.x + scrambled(cell.y + scrambled(turn)));
}

fn unit_of(bits: u32) -> f32 {
    return f32(bits >> 8u) / 16777216.0;
}

fn random() -> f32 {
    random_state = scrambled(random_state);
    return unit_of(random_state);
}

fn random_pair() -> vec2f {
    let first = random();
    return vec2f(first, random());
}

// A cell's place along Hilbert's curve through a square of 64.
fn hilbert_index(cell: vec2u) -> u32 {
    var at = cell & vec2u(63u);
    var index = 0u;
    for (var side = 32u; side > 0u; side >>= 1u) {
        let is_far = (at & vec2u(side)) != vec2u(0u);
        index += side * side * ((3u * u32(is_far.x)) ^ u32(is_far.y));
        at = select(select(at, 63u - at, is_far.x).yx, at, is_far.y);
    }
    return index;
}

// A point of the unit square. Near places get points that cover it evenly, and so do one place's turns: the steps are
// multiples of the plastic number's reciprocals, and of the square roots of 2 and 3, in fixed point.
fn spread_pair(place: u32, turn: u32) -> vec2f {
    let bits = place * vec2u(3242174889u, 2447445414u) + turn * vec2u(1779033704u, 3144134278u);
    return vec2f(unit_of(bits.x), unit_of(bits.y));
}

// Axes whose third is `normal` (Duff et al., "Building an Orthonormal Basis, Revisited", 2017).
fn axes_about(normal: vec3f) -> mat3x3f {
    let side = select(-1.0, 1.0, normal.z >= 0.0);
    let a = -1.0 / (side + normal.z);
    let b = normal.x * normal.y * a;
    let tangent = vec3f(1.0 + side * normal.x * normal.x * a, side * b, -side * normal.x);
    return mat3x3f(tangent, vec3f(b, side + normal.y * normal.y * a, -normal.y), normal);
}

fn direction_at(cosine: f32, turns: f32) -> vec3f {
    return vec3f(sqrt(saturate(1.0 - cosine * cosine)) * vec2f(cos(2.0 * PI * turns), sin(2.0 * PI * turns)), cosine);
}

// In proportion to the cosine.
fn diffuse_direction(normal: vec3f, pair: vec2f) -> vec3f {
    return axes_about(normal) * direction_at(sqrt(1.0 - pair.x), pair.y);
}

// A microfacet's normal, in proportion to how much of it the eye sees, with the surface's normal along +Z (Dupuy and
// Benyoub, "Sampling Visible GGX Normals with Spherical Caps", 2023).
fn visible_facet(eye: vec3f, alphas: vec2f, pair: vec2f) -> vec3f {
    let stretched = normalize(vec3f(eye.xy * alphas, max(eye.z, 1e-4)));
    let half = direction_at(mix(1.0, -stretched.z, pair.x), pair.y) + stretched;
    return safe_normalize(vec3f(half.xy * alphas, half.z));
}
