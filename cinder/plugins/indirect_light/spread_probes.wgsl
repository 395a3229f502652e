// Gives each pixel the light of the nearest probes on its own surface, turned to its own normal.

#include "probes.wgsl"

const ENOUGH = 0.02;  // of a weight, below which it looks further

fn fragment(uv: vec2f) -> vec4f {
    let pixel = vec2i(uv * output.size);
    let layer = u32(own_layer() == 1u && depth_at(pixel, 1u) > 0.0);
    let seen = seen_at(pixel, layer);
    let at = (vec2f(pixel) + 0.5) / output.size * probe_grid() - 0.5;
    let corner = floor(at);
    let tolerance = probe_spacing(seen.position) * 0.75;
    var light = vec4f(0.0, 0.0, 0.0, 1e-20);  // with no probe at all, it has the whole sky
    var lean = vec4f(0.0);
    var flat = vec3f(0.0);
    var total = 1e-20;
    for (var tap = 0; seen.is_lit && (tap < 4 || (tap < 20 && total < ENOUGH)); tap++) {
        let offset = select(vec2i(tap & 3, (tap >> 2u) - 1) - 1, vec2i(tap & 1, tap >> 1u), tap < 4);
        let texel = in_grid(vec2i(corner) + offset);
        let probe = probe_at(texel, layer);
        let shares = saturate(1.0 - abs(corner + vec2f(offset) - at));
        let weight = fit_of(probe, seen.position, seen.normal, tolerance) * select(ENOUGH, shares.x * shares.y, tap < 4);
        light += weight * textureLoad(even_light, texel, layer, 0);
        lean += weight * textureLoad(even_lean, texel, layer, 0);
        flat += weight * probe.normal;
        total += weight;
    }
    light /= total;
    lean /= total;
    // As if all of it came from its mean direction. Light that comes evenly leans nowhere, and so is left as it is.
    flat = safe_normalize(flat);
    let height = dot(lean.xyz, flat);
    let turned = dot(seen.normal - flat, lean.xyz - flat * height) / max(max(height, 0.3 * luminance(light.rgb)), 1e-20);
    return vec4f(light.rgb * clamp(1.0 + turned, 0.3, 1.7), sky_share(light, lean));
}
