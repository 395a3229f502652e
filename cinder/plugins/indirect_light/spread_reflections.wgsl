// Gives each pixel the reflection of the nearest texels on its own surface. One that is too rough for rays, or too
// thin to have had any, takes the bounced light, or else the sky.

#include "reflectors.wgsl"

const LEAST_WEIGHT = 1e-3;

fn fragment(uv: vec2f) -> vec4f {
    let pixel = vec2i(uv * output.size);
    let layer = u32(own_layer() == 1u && depth_at(pixel, 1u) > 0.0);
    let seen = seen_at(pixel, layer);
#if has.bounced_light
    let untraced = textureLoad(bounced_light, pixel, layer, 0);
#else
    let untraced = vec4f(0.0, 0.0, 0.0, 1.0);
#endif
    let own = vec4f(0.0, 0.0, roughness_of_finish(seen.finish), seen.metres);
    let size = vec2f(textureDimensions(reflectors));
    let at = uv * size - 0.5;
    let share = traced_share(seen.finish) * f32(seen.is_lit);
    var sum = untraced * LEAST_WEIGHT;
    var total = LEAST_WEIGHT;
    for (var tap = 0; tap < 4 && share > 0.0; tap++) {
        let corner = floor(at) + vec2f(vec2i(tap & 1, tap >> 1u));
        let texel = vec2i(clamp(corner, vec2f(0.0), size - 1.0));
        let shares = saturate(1.0 - abs(corner - at));
        let weight = shares.x * shares.y * kinship(own, seen.normal, textureLoad(reflectors, texel, layer, 0), 0.05);
        sum += weight * textureLoad(even_reflections, texel, layer, 0);
        total += weight;
    }
    return mix(untraced, sum / total, share);
}
