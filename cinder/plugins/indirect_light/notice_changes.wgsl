// For each tile of probes: by how much their rays have lately been brighter than they expected, the variance of that
// figure, how bright they are, and the variance of one frame's figure. Where the first stands out from its noise, the
// light has changed, and the probes forget what they knew.

#include "cinder:surroundings.wgsl"
#include "probes.wgsl"

const RECENT = 0.35;  // the share of the newest frame in the first figure
const LASTING = 0.1;  // and in the last, which rare bright rays would else make jump

fn fragment(uv: vec2f) -> vec4f {
    let layer = own_layer();
    let first = vec2i(round(uv * probe_grid())) - TILE / 2;
    var sum = vec3f(0.0);
    for (var index = 0; index < TILE * TILE; index++) {
        let texel = in_grid(first + vec2i(index % TILE, index / TILE));
        let probe = probe_at(texel, layer);
        let light = textureLoad(probe_light, texel, layer, 0);
        let surprise = textureLoad(probe_notes, texel, layer, 0).w;
        sum += vec3f(surprise, surprise * surprise, luminance(light.rgb) + light.a * luminance(diffuse_sky(probe.normal)));
    }
    let means = sum / TILE_PROBES;
    let before = textureLoad(previous_light_changes, vec2i(uv * output.size), layer, 0);
    let own = max(means.y - means.x * means.x, 0.0) / TILE_PROBES;
    let variance = mix(before.w, own, select(LASTING, 1.0, before.w == 0.0));
    return vec4f(mix(before.x, means.x, RECENT), max(variance, RECENT * own) * RECENT / (2.0 - RECENT), means.z, variance);
}
