// One ray from each glossy surface, in a direction from its specular lobe. It returns the light of what it hits, or in
// alpha that it got to the sky, which the lit pass then looks up for each pixel.

#include "cinder:ray_lights.wgsl"
#include "cinder:reflector.wgsl"
#include "cinder:surroundings.wgsl"
#include "probes.wgsl"

const TRUSTED_AGE = 16.0;  // frames; the few probes on a small, new image may all have missed the light
const LAST_RESORT = 0.015;
const FURTHEST = 1000.0;  // metres, for the sky

// The bounced light and the share of the sky where a ray from this place in the picture has hit. It comes from the
// probes that stand where such rays go and, failing those, from the ones on the mirror.
fn surroundings_of(met: Met, uv: vec2f, layer: u32) -> vec4f {
#if has.even_light
    let at = uv * probe_grid() - 0.5;
    let tolerance = 4.0 * probe_spacing(met.position);
    var sum = vec4f(0.0);
    var total = 0.0;
    for (var tap = 0; tap < 13; tap++) {
        let is_near = tap < 9;
        let offset = select(vec2i(tap & 1, (tap >> 1u) & 1), vec2i(tap % 3, tap / 3) - 1, is_near);
        let texel = in_grid(vec2i(select(floor(at), round(at), is_near)) + offset);
        let own = select(layer, SEEN_LAYERS, is_near);
        let probe = probe_at(texel, own);
        let shares = saturate(1.5 - abs(vec2f(texel) - at));
        let trust = saturate(textureLoad(probe_notes, texel, own, 0).x / TRUSTED_AGE);
        let fit = select(LAST_RESORT, fit_of(probe, met.position, met.facing, tolerance) * trust * trust, is_near);
        let weight = fit * shares.x * shares.y * f32(probe.exists);
        let light = textureLoad(even_light, texel, own, 0);
        sum += weight * vec4f(light.rgb, sky_share(light, textureLoad(even_lean, texel, own, 0)));
        total += weight;
    }
    return select(vec4f(0.0, 0.0, 0.0, 1.0), sum / total, total > 0.0);
#else
    return vec4f(0.0, 0.0, 0.0, 1.0);
#endif
}

fn lobe_direction(normal: vec3f, towards_eye: vec3f, roughness: f32, pair: vec2f) -> vec3f {
    let axes = axes_about(normal);
    let eye = towards_eye * axes;
    var direction = reflect(-eye, visible_facet(eye, vec2f(roughness * roughness), pair));
    if direction.z < 0.0 {
        direction = reflect(-eye, visible_facet(eye, vec2f(roughness * roughness), random_pair()));
    }
    return axes * vec3f(direction.xy, abs(direction.z));
}

fn fragment(uv: vec2f) -> Targets {
    let texel = vec2i(uv * output.size);
    let pixel = pixel_of(texel, output.size);
    let layer = own_layer();
    let seen = seen_at(pixel, layer);
    var targets: Targets;
    if !seen.is_lit || traced_share(seen.finish) == 0.0 {
        return targets;
    }
    seed_random(vec2u(texel) + layer * 65536u, frame_constants.index);
    let roughness = saturate(roughness_of_finish(seen.finish));
    let flat = flat_normal(pixel, layer, seen);
    // The view from anywhere in the texel, which smooths the edges in a mirror as the frames add up.
    let within = (vec2f(texel) + spread_pair(0u, frame_constants.index * 3u)) * frame_constants.size / output.size;
    let beside = world_position(within, seen.metres);
    let pair = spread_pair(hilbert_index(vec2u(texel)), frame_constants.index);
    var ray = Ray(ray_start(seen, flat), lifted_off(lobe_direction(seen.normal, towards_camera(beside), roughness, pair), flat));
    var carried = vec3f(1.0);
    var sum = vec4f(0.0);
    var reach = 0.0;
    for (var mirror = 0; mirror < MOST_MIRRORS; mirror++) {
        let arrival = follow_ray(ray);
        let met = arrival.met;
        carried *= arrival.passed;
        reach = select(reach, min(arrival.metres, FURTHEST), mirror == 0);
        if met.hit.triangle == 0u {
            sum.a = select(0.0, -largest(-carried), mirror == 0);
            sum += vec4f((carried - sum.a) * blurred_sky(ray.direction, roughness), 0.0);
            break;
        }
        // A highlight is as blurred as the surface that shows it, or single rays would find it and sparkle.
        var surface = met.surface;
        surface.roughness = max(surface.roughness, max(roughness, 0.15));
        let it = reflector_of(surface, -ray.direction);
        let picks = picks_of_light();
        var light = vec3f(0.0);
        var sunlight = 0.0;
        for (var pick = picks.x; pick < picks.y; pick++) {
            let picked = light_at(met, pick, sunlight, 0.0, 0.01);
            light += picked.lux * reflected(it, picked.towards);
            sunlight = largest(picked.lux);
        }
        let around = surroundings_of(met, uv, layer);
        let goes_on = mirror + 1 < MOST_MIRRORS && surface.metallic >= 0.9 && met.surface.roughness <= MIRROR_ROUGHNESS;
        let mirrored = around.rgb + around.a * mirrored_sky(it.normal, it.towards_eye, it.roughness);
        light += returned(it, around.rgb + around.a * diffuse_sky(it.normal), mirrored * f32(!goes_on));
        sum += vec4f(carried * (glow_of(met) + light * f32(!is_unlit(met))), 0.0);
        if !goes_on || is_unlit(met) {
            break;
        }
        carried *= returned(it, vec3f(0.0), vec3f(1.0));
        ray.direction = lifted_off(lobe_direction(it.normal, it.towards_eye, met.surface.roughness, random_pair()), met.facing);
        ray.origin = leaving(met, ray.direction);
    }
    targets.reflection_rays = vec4f(finite(sum.rgb), sum.a);
    targets.reflectors = vec4f(flattened(seen.normal), roughness, max(seen.metres, 1e-3));
    targets.reflection_reach = vec4f(reach);
    return targets;
}
