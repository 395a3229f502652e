// Fills `fog_light` with single scattering along each ray, through the lights' shadows. Neighbouring texels take their
// steps at different places, in a pattern of 4 by 4 that the next passes average away. It uses no earlier frame.
// A lamp takes STEPS, and a sun takes as many in each layer.

#include "clusters.wgsl"
#include "fog_density.wgsl"
#include "lamps.wgsl"
#include "shadows.wgsl"

const LEAST_GLOW_PIXELS = 3.0;  // a lamp counts as at least this wide, or the middle of its glow would twinkle

struct Ray {
    origin: vec3f,
    direction: vec3f,
    metres: f32,
    opacity: f32,
    stagger: f32,  // from 0 to 1
}

var<private> layers: array<vec3f, FOG_LAYERS>;  // the light of each stretch alone

// Henyey and Greenstein's phase function, for a light at this cosine from the ray.
fn phase(cosine: f32) -> f32 {
    let g = frame_constants.fog_anisotropy;
    let base = 1.0 + g * g - 2.0 * g * cosine;
    return (1.0 - g * g) / (4.0 * PI * base * sqrt(base));
}

// -log(1 - x) / x
fn log_ratio(x: f32) -> f32 {
    return select(-log(max(1.0 - x, 1e-30)) / x, 1.0 + x / 2.0, abs(x) < 0.01);
}

// How far along the ray the fog has this opacity.
fn metres_to(ray: Ray, opacity: f32) -> f32 {
    let if_even = opacity * log_ratio(opacity) / (frame_constants.fog_density * exp(-fog_thinning(ray.origin.y)));
    return min(if_even * log_ratio(if_even * frame_constants.fog_falloff * ray.direction.y), ray.metres);
}

// The steps are by opacity, so a sun that nothing blocks is integrated exactly.
fn scatter_sun(ray: Ray, sun: u32) {
    let light = frame.sun_colors[sun].rgb * phase(dot(ray.direction, frame.sun_directions[sun].xyz)) * ray.opacity;
    let steps = select(1, STEPS, frame.sun_colors[sun].w != 0.0);
    for (var step = 0; step < FOG_LAYERS * steps; step++) {
        let ends = vec2f(f32(step), f32(step + 1)) / f32(FOG_LAYERS * steps);
        let shares = ends * ends;
        var lit = shares.y - shares.x;
#if has.sun_shadows
        let metres = metres_to(ray, mix(shares.x, shares.y, ray.stagger) * ray.opacity);
        lit *= sunlit_in_air(sun, ray.origin + ray.direction * metres);
#endif
        layers[step / steps] += light * lit;
    }
}

// The part of a stretch of the ray that is inside a spot's cone. `start` is the ray's origin, from the light.
fn within_cone(light: Light, start: vec3f, direction: vec3f, stretch: vec2f) -> vec2f {
    let cosine = -light.cone_offset / light.cone_scale;
    let rate = dot(direction, light.direction);
    let ahead = dot(start, light.direction);
    let a = rate * rate - cosine * cosine;
    let b = rate * ahead - dot(start, direction) * cosine * cosine;
    let discriminant = b * b - a * (ahead * ahead - dot(start, start) * cosine * cosine);
    if abs(a) < 1e-5 || cosine < 0.1 || (a > 0.0 && discriminant < 0.0) {
        return stretch;
    }
    let roots = -b / a + vec2f(-1.0, 1.0) * sqrt(max(discriminant, 0.0)) / abs(a);
    let inside = select(roots, select(vec2f(stretch.x, roots.x), vec2f(roots.y, stretch.y), rate > 0.0), a > 0.0);
    return vec2f(max(stretch.x, inside.x), min(stretch.y, inside.y));
}

// The steps are by equal angles at the lamp (Kulla and Fajardo, 2012), which cancels the inverse square.
fn scatter_lamp(ray: Ray, light: Light) {
    let nearest = dot(light.position - ray.origin, ray.direction);
    let passing = ray.origin + ray.direction * nearest - light.position;  // stretches are measured from there
    let half = sqrt(max(light.range * light.range - dot(passing, passing), 0.0));
    var stretch = vec2f(max(-half, -nearest), min(half, ray.metres - nearest));
    if light.cone_scale != 0.0 {
        stretch = within_cone(light, passing, ray.direction, stretch);
    }
    if stretch.x >= stretch.y {
        return;
    }
    let core = max(light.radius, LEAST_GLOW_PIXELS * pixel_width(max(nearest, frame_constants.near)));
    let miss = max(length(passing), core);
    let angles = atan(stretch / miss);
    for (var step = 0; step < STEPS; step++) {
        let along = miss * tan(mix(angles.x, angles.y, (f32(step) + ray.stagger) / f32(STEPS)));
        let length_of_step = (miss + along * along / miss) * (angles.y - angles.x) / f32(STEPS);
        let offset = passing + ray.direction * along;
        let point = light.position + offset;
        let arriving = arriving_from(light, point);
        let depth = optical_depth(ray.origin, ray.direction, nearest + along);
        let clear = exp(-depth - optical_depth(point, arriving.towards, length(offset)));
        var lit = arriving.strength * min(dot(offset, offset) / (core * core), 1.0) * phase(dot(ray.direction, arriving.towards));
#if has.shadow_atlas
        if light.first_tile >= 0 {
            lit *= lamplit_in_air(light, point);
        }
#endif
        let density = frame_constants.fog_density * exp(-fog_thinning(point.y));
        let layer = min(i32(sqrt(opacity_of(depth) / ray.opacity) * f32(FOG_LAYERS)), FOG_LAYERS - 1);
        layers[layer] += light.color * (lit * clear * density * length_of_step);
    }
}

fn scatter_lamps(ray: Ray, uv: vec2f) {
    let cell = min(vec2u(uv * vec2f(CLUSTERS.xy)), CLUSTERS.xy - 1u);
    for (var word = 0u; word * 32u < frame.light_count; word++) {
        var marks = 0xffffffffu >> (32u - min(frame.light_count - word * 32u, 32u));
#if has.light_bands
        if word < BAND_WORDS {
            marks &= light_bands[cell.x * BAND_WORDS + word] & light_bands[(CLUSTERS.x + cell.y) * BAND_WORDS + word];
        }
#endif
        for (; marks != 0u; marks &= marks - 1u) {
            scatter_lamp(ray, lights[word * 32u + countTrailingZeros(marks)]);
        }
    }
}

fn ray_of(texel: vec2u, uv: vec2f) -> Ray {
    let value = textureLoad(depth, vec2u(uv * frame_constants.size), 0);
    let start = view_position(uv, 0.0);
    let span = view_position(uv, distance_of_depth(value)) - start;
    var ray: Ray;
    ray.origin = (frame_constants.inverse_view * vec4f(start, 1.0)).xyz;
    ray.direction = safe_normalize((frame_constants.inverse_view * vec4f(span, 0.0)).xyz);
    ray.metres = select(NO_HIT, length(span), value > 0.0);
    ray.opacity = max(opacity_of(optical_depth(ray.origin, ray.direction, ray.metres)), 1e-20);
    let mixed = texel.x ^ texel.y;  // Bayer's matrix
    ray.stagger = (f32((mixed & 1u) * 8u + (texel.y & 1u) * 4u + (mixed & 2u) + (texel.y & 2u) / 2u) + 0.5) / 16.0;
    return ray;
}

fn compute(id: vec3u) {
    let uv = (vec2f(id.xy * 2u) + 0.5) / frame_constants.size;
    let ray = ray_of(id.xy, uv);
    for (var sun = 0u; sun < frame.sun_count; sun++) {
        scatter_sun(ray, sun);
    }
    scatter_lamps(ray, uv);
    var sum = vec3f(0.0);
    for (var layer = 0; layer < FOG_LAYERS; layer++) {
        sum += layers[layer] * frame_constants.fog_scattering;
        textureStore(fog_light, id.xy, layer, vec4f(clamp(finite(sum), vec3f(0.0), vec3f(65504.0)), ray.opacity));
    }
}
