// Follows paths from each pixel, and adds them to the mean of those before. At each surface it also looks straight for
// a sun, a lamp and the bright parts of the map; Veach's power heuristic shares the map between the two ways to find it.

#include "cinder:fog.wgsl"
#include "cinder:ray_lights.wgsl"
#include "path_optics.wgsl"
#include "path_scattering.wgsl"
#include "path_sky.wgsl"

const SURE_BOUNCES = 3;  // before a path may end by chance
const MOST_PATHS = 64u;  // in a frame
const MOST_BOUNCES = 64.0;
const MOST_COUNTED = 4194304.0;

struct Path {
    ray: Ray,
    carried: vec3f,
    light: vec3f,
    density: f32,  // as `Scattered.density`
    absorption: vec3f,  // of the solid that it is in
    least_roughness: f32,
    is_view: bool,  // whether it has only gone through things, and so sees the background
}

fn power_share(own: f32, other: f32) -> f32 {
    let ratio = other / max(own, 1e-20);
    return 1.0 / (1.0 + min(ratio * ratio, 1e20));
}

fn straight_light(met: Met, it: Reflector, is_glass: bool) -> vec3f {
    let picks = picks_of_light();
    var sum = vec3f(0.0);
    for (var pick = picks.x; pick < picks.y; pick++) {
        let light = light_at(met, pick, 0.0, select(0.0, 0.2, is_glass), 0.01);
        sum += light.lux * reflected(it, light.towards);
    }
#if has.environment_cube
    let towards = map_direction();
    let density = map_density(towards);
    let light = map_radiance(towards) * reflected(it, towards) / density * power_share(density, density_of(it, towards));
    let is_wanted = !is_glass && largest(light) > 0.0 && dot(towards, met.facing) > 0.0;
    let start = leaving(met, towards) + met.bulge;
    sum += select(vec3f(0.0), light * light_along(Ray(start, towards), ENDLESS * f32(is_wanted), ANY_SURFACE, false), is_wanted);
#endif
    return sum;
}

// A normal that a map has turned from the eye would be black.
fn turned_to(normal: vec3f, towards_eye: vec3f) -> vec3f {
    return normalize(normal + towards_eye * max(0.02 - dot(normal, towards_eye), 0.0));
}

// Adds what the surface sends along the path, and sends the path on. `met.surface` is whole.
fn scatter(before: Path, met: Met, pair: vec2f) -> Path {
    var path = before;
    var surface = met.surface;
    let towards_eye = -path.ray.direction;
    let glass = glass_of(met.material);
    let glass_share = saturate(surface.transmission) * (1.0 - surface.metallic);
    let is_glass = random() < glass_share;
    surface.transmission = f32(is_glass);
    surface.metallic = select(surface.metallic / max(1.0 - glass_share, 1e-6), 0.0, is_glass);
    surface.normal = turned_to(surface.normal, towards_eye);
    surface.clearcoat_normal = turned_to(surface.clearcoat_normal, towards_eye);
    surface.roughness = max(surface.roughness, path.least_roughness * f32(!is_glass));
    surface.clearcoat_roughness = max(surface.clearcoat_roughness, path.least_roughness);
    let it = reflector_of(surface, towards_eye);
    // A highlight on glass, seen from a matt surface, would be a rare and very bright path.
    let is_lit = !is_unlit(met) && !(is_glass && (path.least_roughness > 0.0 || (glass.is_solid && !met.is_front)));
    path.light += path.carried * emitted(it, glow_of(met));
    if is_lit {
        path.light += path.carried * straight_light(met, it, is_glass);
    }
    var next = bounced(it, pair);
    if is_glass {
        next = through_glass(it, surface, glass.is_solid, met.is_front, pair);
    }
    let is_pane = next.passes && !glass.is_solid && surface.roughness < CLEAR_ROUGHNESS;
    let is_astray = (dot(next.direction, met.facing) < 0.0) != next.passes;
    path.carried *= next.weight * f32(!is_unlit(met));
    path.density = select(next.density, path.density, is_pane);
    path.is_view = path.is_view && (next.passes || (is_glass && !met.is_front));
    path.least_roughness = select(path.least_roughness, params.blur, next.is_diffuse);
    path.absorption = select(path.absorption, glass.absorption * f32(met.is_front), next.passes && glass.is_solid);
    path.ray.direction = select(next.direction, reflect(next.direction, met.facing), is_astray);  // by its shading normal
    path.ray.origin = leaving(met, path.ray.direction);
    return path;
}

// The surface that was rasterised. Its extensions come from the ray's own hit, if that is on the same one.
fn first_surface(pixel: vec2i, ray: Ray, metres: f32, found: Met, is_same: bool) -> Met {
    var met = found;
    let normal = safe_normalize(textureLoad(normals, pixel, 0).xyz);
    let colors = textureLoad(path_colors, pixel, 0);
    let roughness = textureLoad(path_roughness, pixel, 0).r;
    if !is_same {
        met = Met();
        met.position = ray.origin + ray.direction * metres;
        met.facing = turned_to(normal, -ray.direction);
        met.is_front = true;
        met.clearance = pixel_width(distance_of_point(met.position));
        met.surface.normal = normal;
        met.surface = without_optics(met.surface);
    }
    met.traits = select(0u, UNLIT_MATERIAL, roughness < 0.0);
    met.surface.base_color = vec4f(colors.rgb * f32(roughness >= 0.0), 1.0);
    met.surface.emissive = textureLoad(hdr, pixel, 0).rgb;
    met.surface.normal = normal;
    met.surface.metallic = colors.a;
    met.surface.roughness = roughness;
    return met;
}

fn trace_path(pixel: vec2i, turn: u32) -> vec4f {
    let uv = (vec2f(pixel) + 0.5) / frame_constants.size;
    let stored = textureLoad(depth, pixel, 0);
    let near = (frame_constants.inverse_view * vec4f(view_position(uv, frame_constants.near), 1.0)).xyz;
    let onwards = (frame_constants.inverse_view * vec4f(view_position(uv, 1.0) - view_position(uv, 0.0), 0.0)).xyz;
    let camera = Ray(near, normalize(onwards));
    let drawn = select(ENDLESS, (distance_of_depth(stored) - frame_constants.near) * length(onwards), stored > 0.0);
    let slack = select(0.0, 2.0 * pixel_width(distance_of_depth(stored)), stored > 0.0);
    var path = Path(camera, vec3f(1.0), vec3f(0.0), 0.0, vec3f(0.0), 0.0, true);
    var first = 0.0;  // metres to the first surface
    var bounce = 0;
    let bounces = i32(clamp(params.bounces, 0.0, MOST_BOUNCES));
    for (var step = 0; step < bounces + MOST_CLEAR_LAYERS && bounce <= bounces && largest(path.carried) > 0.0; step++) {
        let is_first = bounce == 0;
        let hit = first_hit(path.ray, select(ENDLESS, drawn + slack - first, is_first), ANY_SURFACE, 0u);
        let has_hit = hit.triangle != 0u;
        if !has_hit && is_first && stored == 0.0 {
            return textureLoad(hdr, pixel, 0);
        }
        if !has_hit && !is_first {
            let share = select(power_share(path.density, map_density(path.ray.direction)), 1.0, path.density == 0.0);
            let sky = frame_constants.ambient + map_radiance(path.ray.direction) * share;
            path.light += path.carried * select(sky, backdrop(path.ray.direction), path.is_view);
            break;
        }
        var met = met_at(path.ray, hit);
        met.surface = whole_surface(met);
        path.carried *= exp(-path.absorption * hit.metres);
        let is_there = has_hit && random() < met.surface.base_color.a;
        // Of what the camera's own ray hits, only glass and what is blended have not been rasterised.
        let is_blended = has_hit && (hit.flags & BLENDED) != 0u;
        let is_drawn = is_first && !is_blended && (!has_hit || first + hit.metres > drawn - slack);
        let is_shown = is_blended && (met.is_front || (met.traits & TWO_SIDED_MATERIAL) != 0u);
        first = select(first, min(first + hit.metres, drawn), is_first);
        if is_drawn {
            let is_same = is_there && ray_words(hit.instance + 3u).w == textureLoad(entity_id, pixel, 0).r;
            met = first_surface(pixel, camera, drawn, met, is_same);
        } else if !is_there || (is_first && !is_shown) {
            path.ray.origin = leaving(met, path.ray.direction);
            continue;
        }
        let spread = spread_pair(scrambled(u32(pixel.x) + 65536u * u32(pixel.y)), turn);
        path = scatter(path, met, select(random_pair(), spread, is_first));
        bounce++;
        let chance = select(1.0, min(largest(path.carried), 1.0), bounce >= SURE_BOUNCES);
        path.carried = select(vec3f(0.0), path.carried / chance, random() < chance);
    }
#if FOG
    path.light = fogged(path.light, camera.origin, camera.direction, first);
#endif
    return vec4f(max(finite(path.light), vec3f(0.0)), 1.0);
}

// Of all that the picture depends on, as a whole number that a float holds.
fn signature() -> f32 {
    var sum = scrambled(ray_words(0u).x);
    for (var column = 0; column < 5; column++) {
        let own = vec4f(frame_constants.size, params.bounces, params.blur);
        let bits = bitcast<vec4u>(select(frame.steady_view_projection[min(column, 3)], own, column == 4));
        sum = scrambled(scrambled(scrambled(scrambled(sum ^ bits.x) ^ bits.y) ^ bits.z) ^ bits.w);
    }
    return f32(sum >> 8u);
}

fn compute(id: vec3u) {
    let pixel = vec2i(id.xy);
    let before = textureLoad(previous_path_count, vec2i(0), 0).xy;
    let own = signature();
    let count = select(0.0, min(before.x, MOST_COUNTED), before.y == own);
    let paths = clamp(u32(params.paths) + (frame.orthographic >> 1u), 1u, MOST_PATHS);
    var sum = vec4f(0.0);
    for (var number = 0u; number < paths; number++) {
        seed_random(id.xy, u32(count) + number);
        sum += trace_path(pixel, u32(count) + number);
    }
    let mean = select(vec4f(0.0), textureLoad(previous_path_mean, pixel, 0), count > 0.0);
    textureStore(path_mean, pixel, mean + (sum - mean * f32(paths)) / (count + f32(paths)));
    if all(pixel == vec2i(0)) {
        textureStore(path_count, pixel, vec4f(count + f32(paths), own, 0.0, 0.0));
    }
}
