// Follows one ray of a probe through its bounces. Every surface on the way is taken to be matt, which keeps its energy
// and leaves out the rare, bright paths of caustics.

#library
#include "cinder:ray_lights.wgsl"
#include "cinder:surroundings.wgsl"

const MOST_BOUNCES = 16;
const SKY_BLUR = 0.4;  // a roughness; a sun in the map would be hit too rarely
const NEAREST_LAMP = 0.015;  // of a ray's length; so would the bright spot behind a lamp on a wall
const MATT_SHINE = 0.025;  // what a rough non-metal reflects specularly

struct Gathered {
    light: vec3f,
    open: f32,  // the share of the sky that it got to without a bounce
    metres: f32,
    is_moving: bool,  // what it hit first
}

fn matt_albedo(surface: Surface) -> vec3f {
    let color = saturate(surface.base_color.rgb);
    return mix(color * (1.0 - DIELECTRIC_F0) + MATT_SHINE, color, surface.metallic);
}

// The path ends once it carries less than `patience`. Neighbours share that number, so that their paths end together.
fn gather(start: Ray, patience: f32) -> Gathered {
    var found: Gathered;
    var ray = start;
    var carried = vec3f(1.0);
    var chance = 1.0;
    for (var bounce = 0; bounce < MOST_BOUNCES && chance > patience; bounce++) {
        let arrival = follow_ray(ray);
        let met = arrival.met;
        carried *= arrival.passed;
        if bounce == 0 {
            found.metres = arrival.metres;
            found.is_moving = has_just_moved(met.hit);
        }
        if met.hit.triangle == 0u {
            found.open = select(0.0, -largest(-carried), bounce == 0);
            found.light += (carried - found.open) / chance * blurred_sky(ray.direction, SKY_BLUR);
            break;
        }
        let albedo = matt_albedo(met.surface) * f32(!is_unlit(met));
        let picks = picks_of_light();
        var lux = vec3f(0.0);
        for (var pick = picks.x; pick < picks.y; pick++) {
            let light = light_at(met, pick, largest(lux), 0.0, NEAREST_LAMP * arrival.metres);
            lux += light.lux * saturate(dot(met.surface.normal, light.towards));
        }
        found.light += carried / chance * (glow_of(met) + albedo / PI * lux);
        carried *= albedo;
        chance = min(chance, largest(carried) * (1.0 + 0.25 * f32(bounce)));  // a long path is rare, and must not count for much
        ray.direction = diffuse_direction(met.facing, random_pair());
        ray.origin = leaving(met, ray.direction);
    }
    return found;
}
