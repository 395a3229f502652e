// Averages each reflection over frames. A mirror's image is looked for where it seemed to be, behind the mirror. While
// anything moves, what was known must lie within the range of this frame's rays, so that nothing leaves a trail.

#include "cinder:ray_trace.wgsl"
#include "reflectors.wgsl"

const OLDEST = 64.0;  // frames, in a world that stands still
const MIRROR_FRAMES = 4.0;
const UNSETTLED_FRAMES = 4u;
const LEEWAY = 1.25;  // standard deviations

struct Rays {
    mean: vec4f,
    deviation: vec4f,
    nearest: f32,  // metres to a hit
}

fn rays_about(centre: vec2i, layer: u32, own: vec4f, normal: vec3f) -> Rays {
    var rays = Rays(vec4f(0.0), vec4f(0.0), textureLoad(reflection_reach, centre, layer, 0).r);
    var total = 1e-9;
    let side = select(3, 5, own.z > 0.1);
    for (var tap = 0; tap < side * side && own.w > 0.0; tap++) {
        let texel = clamp(centre + vec2i(tap % side, tap / side) - side / 2, vec2i(0), vec2i(output.size) - 1);
        let weight = kinship(own, normal, textureLoad(reflectors, texel, layer, 0), 0.1);
        let light = textureLoad(reflection_rays, texel, layer, 0);
        rays.mean += weight * light;
        rays.deviation += weight * light * light;
        rays.nearest = select(rays.nearest, min(rays.nearest, textureLoad(reflection_reach, texel, layer, 0).r), weight > 0.5);
        total += weight;
    }
    rays.mean /= total;
    rays.deviation = sqrt(max(rays.deviation / total - rays.mean * rays.mean, vec4f(0.0)));
    return rays;
}

fn fragment(uv: vec2f) -> Targets {
    let texel = vec2i(uv * output.size);
    let layer = own_layer();
    let own = textureLoad(reflectors, texel, layer, 0);
    let normal = unflattened(own.xy);
    let rays = rays_about(texel, layer, own, normal);
    let pixel = pixel_of(texel, output.size);
    let surface = world_position(vec2f(pixel) + 0.5, own.w);
    let of_surface = motion_at(pixel, layer);
    let image = surface - towards_camera(surface) * rays.nearest * (1.0 - smoothstep(0.2, 0.7, own.z));
    let of_image = of_surface + motion_of_still(image) - motion_of_still(surface);
    // On a curved mirror the image is close behind the surface, and the other place has another normal.
    let there = textureLoad(previous_reflectors, vec2i(saturate(uv - of_image) * (output.size - 0.01)), layer, 0);
    let follows_image = there.w > 0.0 && dot(unflattened(there.xy), normal) > 0.9999;
    let before = uv - select(of_surface, of_image, follows_image);
    let at = vec2i(saturate(before) * (output.size - 0.01));
    let is_known = all(before == saturate(before)) && kinship(own, normal, textureLoad(previous_reflectors, at, layer, 0), 0.25) > 0.2;
    // Texels with no reflection hold zeros, so the filtered age says how much of the filtered light is real.
    let ages = textureSampleLevel(previous_reflection_ages, linear_clamp, before, layer, 0.0).rg;
    var history = textureSampleLevel(previous_steady_reflections, linear_clamp, before, layer, 0.0) / max(ages.y, 1e-3);
    let quiet = quiet_frames();
    let is_still = quiet >= UNSETTLED_FRAMES && length(of_surface * output.size) < 0.01;
    let usual = mix(min(MIRROR_FRAMES, params.frames), params.frames, smoothstep(0.03, 0.2, own.z));
    let age = min(ages.x / max(ages.y, 1e-3), select(usual, clamp(f32(quiet) / 2.0, usual, max(OLDEST, usual)), is_still)) * f32(is_known);
    history = select(clamp(history, rays.mean - LEEWAY * rays.deviation, rays.mean + LEEWAY * rays.deviation), history, is_still);
    var targets: Targets;
    if own.w > 0.0 {
        targets.steady_reflections = mix(history, textureLoad(reflection_rays, texel, layer, 0), 1.0 / (max(age, 0.0) + 1.0));
        targets.reflection_ages = vec4f(age + 1.0, 1.0, 0.0, 0.0);
    }
    return targets;
}
