// One step of a filter with holes (Dammertz et al., 2010), among the probes of one surface. Light changes quickly only
// where other surfaces are near (Ward et al., 1988), so there it reaches less far. That keeps the shade in corners, and
// keeps it from reaching over a wall.

#include "probes.wgsl"

const SHARPENING = 0.45;  // with the root of a probe's age, as its noise falls
const SHARPEST = 0.5;  // so that the next probe always counts
const TRUSTED_AGE = 8.0;
const BALANCE = 0.9;

fn light_before(texel: vec2i, layer: u32) -> mat2x4f {
#if has.probe_light
    return mat2x4f(textureLoad(probe_light, texel, layer, 0), textureLoad(probe_lean, texel, layer, 0));
#else
    return mat2x4f(textureLoad(even_light, texel, layer, 0), textureLoad(even_lean, texel, layer, 0));
#endif
}

fn weight_at(centre: vec2i, offset: vec2i, layer: u32, own: Probe, notes: vec4f) -> f32 {
    let texel = in_grid(centre + offset * STRIDE);
    let other = probe_at(texel, layer);
    let theirs = textureLoad(probe_notes, texel, layer, 0);
    let spacing = probe_spacing(own.position);
    let tolerance = spacing * (0.3 + 0.05 * STRIDE) * select(1.0, 3.0, layer >= SEEN_LAYERS);
    let reach = distance(other.position, own.position) / spacing * min(max(notes.y, theirs.y) * SHARPENING * sqrt(notes.x), SHARPEST);
    let weight = fit_of(other, own.position, own.normal, tolerance) * exp2(-reach * reach - 0.7 * f32(dot(offset, offset)));
    return weight * min(theirs.x, TRUSTED_AGE) * f32(all(texel == centre + offset * STRIDE));
}

fn fragment(uv: vec2f) -> Targets {
    let centre = vec2i(uv * output.size);
    let layer = own_layer();
    let own = probe_at(centre, layer);
    let notes = textureLoad(probe_notes, centre, layer, 0);
    // Opposite taps that count alike leave a gradient as it is. Noise is the greater evil only while a probe is young.
    let balance = BALANCE * saturate(notes.x / (2.0 * TRUSTED_AGE)) * f32(STRIDE > 1);
    var total = clamp(notes.x, 1.0, TRUSTED_AGE);
    var sum = light_before(centre, layer) * total;
    for (var pair = 0; pair < 4 && own.exists; pair++) {
        let offset = vec2i(pair % 3, pair / 3) - 1;
        var weights = vec2f(weight_at(centre, offset, layer, own, notes), weight_at(centre, -offset, layer, own, notes));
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
