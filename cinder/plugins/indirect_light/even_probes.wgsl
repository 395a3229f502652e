// One step of a filter with holes (Dammertz et al., 2010), among the probes of one surface. Light changes quickly only
// where other surfaces are near (Ward et al., 1988), so there it reaches less far. That keeps the shade in corners, and
// keeps it from reaching over a wall.

#include "probes.wgsl"

const SHARPENING = 0.45;  // with the root of a probe's certainty
const SHARPEST = 0.5;  // so that the next probe always counts
const TRUSTED_AGE = 8.0;
const BALANCE = 0.9;
const NOISIEST = 30.0;

fn light_before(texel: vec2i, layer: u32) -> mat2x4f {
#if has.probe_light
    return mat2x4f(textureLoad(probe_light, texel, layer, 0), textureLoad(probe_lean, texel, layer, 0));
#else
    return mat2x4f(textureLoad(even_light, texel, layer, 0), textureLoad(even_lean, texel, layer, 0));
#endif
}

// The square of its light over the variance: its age, or less where one ray in many finds nearly all of the light.
fn certainty_of(uv: vec2f, layer: u32, age: f32) -> f32 {
    let size = vec2f(textureDimensions(light_changes));
    var sum = vec2f(0.0);
    for (var tap = 0; tap < 4; tap++) {
        let corner = floor(uv * size - 0.5) + vec2f(vec2i(tap & 1, tap >> 1u));
        let shares = 1.0 - abs(uv * size - 0.5 - corner);
        sum += textureLoad(light_changes, vec2i(clamp(corner, vec2f(0.0), size - 1.0)), layer, 0).zw * shares.x * shares.y;
    }
    return age / clamp(TILE_PROBES * sum.y / max(sum.x * sum.x, 1e-30), 1.0, NOISIEST);
}

fn weight_at(centre: vec2i, offset: vec2i, layer: u32, own: Probe, notes: vec4f, certainty: f32) -> f32 {
    let texel = in_grid(centre + offset * STRIDE);
    let other = probe_at(texel, layer);
    let theirs = textureLoad(probe_notes, texel, layer, 0);
    let spacing = probe_spacing(own.position);
    let tolerance = spacing * (0.3 + 0.05 * STRIDE) * (1.0 + min(8.0 / certainty, 3.0)) * select(1.0, 3.0, layer >= SEEN_LAYERS);
    let reach = distance(other.position, own.position) / spacing * min(max(notes.y, theirs.y) * SHARPENING * sqrt(certainty), SHARPEST);
    let weight = fit_of(other, own.position, own.normal, tolerance) * exp2(-reach * reach - 0.7 * f32(dot(offset, offset)));
    return weight * min(theirs.x, TRUSTED_AGE) * f32(all(texel == centre + offset * STRIDE));
}

fn fragment(uv: vec2f) -> Targets {
    let centre = vec2i(uv * output.size);
    let layer = own_layer();
    let own = probe_at(centre, layer);
    let notes = textureLoad(probe_notes, centre, layer, 0);
    // Opposite taps that count alike leave a gradient as it is. Noise is the greater evil while a probe is uncertain.
    let certainty = max(certainty_of(uv, layer, notes.x), 0.01);
    let balance = BALANCE * saturate(certainty / (2.0 * TRUSTED_AGE)) * f32(STRIDE > 1);
    var total = clamp(notes.x, 1.0, TRUSTED_AGE);
    var sum = light_before(centre, layer) * total;
    for (var pair = 0; pair < 4 && own.exists; pair++) {
        let offset = vec2i(pair % 3, pair / 3) - 1;
        var weights = vec2f(weight_at(centre, offset, layer, own, notes, certainty), weight_at(centre, -offset, layer, own, notes, certainty));
        weights = mix(weights, vec2f(min(weights.x, weights.y)), balance);
        sum += light_before(in_grid(centre + offset * STRIDE), layer) * weights.x;
        sum += light_before(in_grid(centre - offset * STRIDE), layer) * weights.y;
        total += weights.x + weights.y;
    }
    var targets: Targets;
    targets.even_light = sum[0] * (1.0 / total);
    targets.even_lean = sum[1] * (1.0 / total);
    return targets;
}
