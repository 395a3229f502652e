// Puts a probe on the surface that each texel sees and, in the last layer, on what that surface mirrors.

#include "cinder:ray_surfaces.wgsl"
#include "probes.wgsl"

fn fragment(uv: vec2f) -> vec4u {
    let pixel = pixel_of(vec2i(uv * output.size), output.size);
    let is_mirrored = own_layer() == SEEN_LAYERS;
    let layer = select(own_layer(), u32(SEEN_LAYERS > 1u && depth_at(pixel, 1u) > 0.0), is_mirrored);
    let seen = seen_at(pixel, layer);
    let flat = flat_normal(pixel, layer, seen);
    var words = select(vec4u(0u), words_of_probe(ray_start(seen, flat), flat), seen.is_lit && !is_mirrored);
#if MIRROR_LAYER
    seed_random(vec2u(pixel), 0u);
    var ray = Ray(ray_start(seen, flat), lifted_off(reflect(-towards_camera(seen.position), seen.normal), flat));
    let is_traced = is_mirrored && seen.is_lit && traced_share(seen.finish) > 0.0;
    for (var mirror = 0; mirror < MOST_MIRRORS && is_traced; mirror++) {
        let met = follow_ray(ray).met;
        let is_lit = met.hit.triangle != 0u && !is_unlit(met);
        let clear = met.position + met.facing * met.clearance - ray.direction * min(pixel_width(seen.metres), met.hit.metres);
        words = select(vec4u(0u), words_of_probe(clear, met.facing), is_lit);
        if !is_lit || met.surface.metallic < 0.9 || met.surface.roughness > MIRROR_ROUGHNESS {
            break;
        }
        ray.direction = lifted_off(reflect(ray.direction, met.surface.normal), met.facing);
        ray.origin = leaving(met, ray.direction);
    }
#endif
    return words;
}
