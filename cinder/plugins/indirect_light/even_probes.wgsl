// One step of a filter with holes (Dammertz et al., 2010), among the probes of one surface. Light changes quickly only
// where other surfaces are near (Ward et al., 1988), so there it reaches less far. That keeps the shade in corners, and
// keeps it from reaching over a wall.

#include "probes.wgsl"

const NEARNESS = 1.0;
const SETTLED = 24.0;  // frames, before which noise is worse than blur

fn light_before(texel: vec2i, layer: u32) -> mat2x4f {
#if has.probe_light
    return mat2x4f(textureLoad(probe_light, texel, layer, 0), textureLoad(probe_lean, texel, layer, 0));
#else
    return mat2x4f(textureLoad(even_light, texel, layer, 0), textureLoad(even_lean, texel, layer, 0));
#endif
}

fn fragment(uv: vec2f) -> Targets {
    let centre = vec2i(uv * output.size);
    let layer = own_layer();
    let own = probe_at(centre, layer);
    let notes = textureLoad(probe_notes, centre, layer, 0);
    let spacing = probe_spacing(own.position);
    let tolerance = spacing * (0.3 + 0.05 * STRIDE) * select(1.0, 3.0, layer >= SEEN_LAYERS);
    let sharpness = NEARNESS * mix(0.5, 1.0, saturate(notes.x / SETTLED)) / spacing;
    var sum = light_before(centre, layer) * 1e-4;
    var total = 1e-4;
    for (var tap = 0; tap < 9 && own.exists; tap++) {
        let offset = vec2i(tap % 3, tap / 3) - 1;
        let texel = in_grid(centre + offset * STRIDE);
        let other = probe_at(texel, layer);
        let theirs = textureLoad(probe_notes, texel, layer, 0);
        let reach = distance(other.position, own.position) * max(notes.y, theirs.y) * sharpness;
        var weight = fit_of(other, own.position, own.normal, tolerance) * exp2(-reach * reach - 0.7 * f32(dot(offset, offset)));
        weight *= min(theirs.x, 8.0) * f32(all(texel == centre + offset * STRIDE));
        sum += light_before(texel, layer) * weight;
        total += weight;
    }
    var targets: Targets;
    targets.even_light = sum[0] / total;
    targets.even_lean = sum[1] / total;
    return targets;
}
