// The light of suns and lamps where a ray has hit. One of each is picked, by how much it brings, to stand for all.

#library
#include "cinder:lamps.wgsl"
#include "ray_surfaces.wgsl"

const MOST_CANDIDATES = 32u;  // lamps that are weighed for one pick

struct PickedLight {
    towards: vec3f,
    metres: f32,  // 0 if it casts no shadows
    lux: vec3f,  // over the chance of the pick
}

// `least` is the share of its light that counts even from behind the surface.
fn weight_of(lux: vec3f, cosine: f32, least: f32) -> f32 {
    return (lux.r + lux.g + lux.b) * max(cosine, least);
}

fn picked_sun(normal: vec3f, least: f32) -> PickedLight {
    var total = 0.0;
    var picked = 0u;
    var own = 1.0;
    for (var sun = 0u; sun < frame.sun_count; sun++) {
        let weight = weight_of(frame.sun_colors[sun].rgb, dot(normal, frame.sun_directions[sun].xyz), least);
        total += weight;
        if random() * total < weight {
            picked = sun;
            own = weight;
        }
    }
    let color = frame.sun_colors[picked];
    let middle = frame.sun_directions[picked];
    let pair = random_pair();
    let offset = direction_at(0.0, pair.y).xy * (sqrt(pair.x) * sin(middle.w));
    let towards = axes_about(middle.xyz) * vec3f(offset, sqrt(saturate(1.0 - dot(offset, offset))));
    return PickedLight(towards, ENDLESS * color.w, color.rgb * (total / own));
}

// Of many lamps, it weighs one from each run of the list. No lamp is nearer than `nearest` metres.
fn picked_lamp(position: vec3f, normal: vec3f, least: f32, nearest: f32) -> PickedLight {
    let stride = (frame.light_count + MOST_CANDIDATES - 1u) / MOST_CANDIDATES;
    var total = 0.0;
    var picked = 0u;
    var lux = vec3f(0.0);
    for (var lamp = u32(random() * f32(stride)); lamp < frame.light_count; lamp += stride) {
        let arriving = arriving_from(lights[lamp], position);
        let offset = lights[lamp].position - position;
        let own = lights[lamp].color * (arriving.strength * min(dot(offset, offset) / (nearest * nearest), 1.0));
        let weight = weight_of(own, dot(normal, arriving.towards), least);
        total += weight;
        if random() * total < weight {
            picked = lamp;
            lux = own / weight;
        }
    }
    let pair = random_pair();
    let middle = lights[picked].position - position;
    let offset = middle + axes_about(safe_normalize(middle)) * direction_at(0.0, pair.y) * (sqrt(pair.x) * lights[picked].radius);
    let metres = max(length(offset) - max(lights[picked].radius, LIGHT_NEAR), 0.0) * f32(lights[picked].tile_count > 0u);
    return PickedLight(safe_normalize(offset), metres, lux * total * f32(stride));
}

// Pick 0 is a sun and pick 1 a lamp. Its `lux` is what gets there. A lamp that is faint beside `sunlight` is mostly
// left out, and made up for when it is not, which saves its ray.
fn light_at(met: Met, pick: u32, sunlight: f32, least: f32, nearest: f32) -> PickedLight {
    var light: PickedLight;
    if pick == 0u {
        light = picked_sun(met.surface.normal, least);
    } else {
        light = picked_lamp(met.position, met.surface.normal, least, nearest);
    }
    let chance = min(4.0 * largest(light.lux) / max(sunlight, 1e-20), 1.0);
    let is_wanted = random() < chance && !is_unlit(met);
    let start = leaving(met, light.towards) + met.bulge * f32(dot(met.surface.normal, light.towards) > 0.0);
    light.lux *= light_along(Ray(start, light.towards), select(0.0, light.metres, is_wanted), CASTER, true);
    light.lux = select(vec3f(0.0), light.lux / chance, is_wanted);
    return light;
}

// The picks that can bring any light: from the first, up to the second.
fn picks_of_light() -> vec2u {
    return vec2u(u32(frame.sun_count == 0u), 1u + u32(frame.light_count > 0u));
}
