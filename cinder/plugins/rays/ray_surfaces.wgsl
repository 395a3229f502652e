// What a ray meets: the place and the material of a hit, and what lets it pass.

#library
#include "ray_materials.wgsl"
#include "ray_random.wgsl"

const MOST_CLEAR_LAYERS = 24;
const TRANSMISSION_SLOT = 5u;
const CLEAR_ROUGHNESS = 0.03;  // under which glass is not frosted at all

struct Met {
    hit: Hit,
    position: vec3f,
    facing: vec3f,  // the triangle's normal, on the side that the ray came from
    is_front: bool,
    clearance: f32,  // metres from it at which a ray is sure to be off it
    bulge: vec3f,  // from the triangle to the smooth surface that its normals describe
    material: u32,
    traits: u32,  // the material's flags
    uvs: vec4f,
    surface: Surface,
}

fn uvs_at(triangle: u32, corner: u32) -> vec4f {
    return vec4f(ray_floats(triangle + 3u + corner).yz, unpack2x16float(ray_words(triangle + corner).w));
}

// From the world to the cells of an instance's mesh, as rows: so it takes normals the other way.
fn linear_rows(instance: u32) -> mat3x3f {
    return mat3x3f(ray_floats(instance).xyz, ray_floats(instance + 1u).xyz, ray_floats(instance + 2u).xyz);
}

fn met_at(ray: Ray, hit: Hit) -> Met {
    var met: Met;
    let shares = vec3f(1.0 - hit.shares.x - hit.shares.y, hit.shares);
    let corners = mat3x3f(ray_floats(hit.triangle).xyz, ray_floats(hit.triangle + 1u).xyz, ray_floats(hit.triangle + 2u).xyz);
    var normal = vec3f(0.0);
    var color = vec4f(0.0);
    var height = 0.0;  // as in Hanika, "Hacking the Shadow Terminator", 2021
    for (var corner = 0u; corner < 3u; corner++) {
        let words = ray_words(hit.triangle + 3u + corner);
        let own = (vec3f(vec3u(words.x, words.x >> 10u, words.x >> 20u) & vec3u(1023u)) - 511.0) / 511.0;
        let root = unpack4x8unorm(words.w);
        normal += own * shares[corner];
        color += root * root * shares[corner];
        height += max(dot(corners[corner] - corners * shares, own), 0.0) * shares[corner];
        met.uvs += uvs_at(hit.triangle, corner) * shares[corner];
    }
    let rows = linear_rows(hit.instance);
    var outwards = safe_normalize(cross(corners[1] - corners[0], corners[2] - corners[0]));
    outwards = rows * select(outwards, -outwards, dot(outwards, normal) < 0.0);
    let cell = inverseSqrt(dot(outwards, outwards));  // metres, across the triangle
    met.hit = hit;
    met.position = ray.origin + ray.direction * hit.metres;
    met.is_front = dot(outwards, ray.direction) < 0.0;
    met.facing = outwards * select(-cell, cell, met.is_front);
    met.clearance = 4e-6 * (largest(abs(met.position)) + hit.metres) + 0.05 * cell + 1e-6;
    met.bulge = met.facing * (height * cell * f32(met.is_front));
    met.material = ray_words(hit.instance + 3u).y;
    met.traits = ray_words(met.material).x;
    met.surface = core_surface(hit.instance, met.material, color, met.uvs);
    let rounded = safe_normalize(rows * normal) * select(-1.0, 1.0, met.is_front);
    met.surface.normal = select(met.facing, rounded, dot(rounded, met.facing) > 0.1);
    // A shader may have moved the surface that the ray left, so that it starts inside the mesh as it is here.
    met.surface.base_color.a *= f32(hit.metres > 2.0 * ray_floats(met.material).w);
    return met;
}

fn is_unlit(met: Met) -> bool {
    return (met.traits & UNLIT_MATERIAL) != 0u;
}

fn glow_of(met: Met) -> vec3f {
    return met.surface.emissive + select(vec3f(0.0), met.surface.base_color.rgb, is_unlit(met));
}

fn has_just_moved(hit: Hit) -> bool {
    let moved_at = ray_words(hit.instance + 6u).y;
    return hit.triangle != 0u && moved_at != 0u && frame_constants.index - moved_at < 2u;
}

// Where a ray in this direction starts from it.
fn leaving(met: Met, direction: vec3f) -> vec3f {
    return met.position + met.facing * select(-met.clearance, met.clearance, dot(met.facing, direction) > 0.0);
}

// The share of light that goes through its glass, if that is taken not to bend it.
fn passed_by_glass(met: Met, direction: vec3f) -> vec3f {
    let glass = glass_of(met.material);
    let clearness = glass.transmission * material_texel(met.material, TRANSMISSION_SLOT, met.uvs).r * (1.0 - met.surface.metallic);
    let is_leaving = glass.is_solid && !met.is_front;
    let tint = select(met.surface.base_color.rgb, exp(-glass.absorption * met.hit.metres), is_leaving);
    return tint * clearness * (1.0 - boundary_reflectance(abs(dot(met.facing, direction)), glass.ior));
}

struct Arrival {
    met: Met,  // whose hit has no triangle if the ray gets to the sky
    metres: f32,
    passed: vec3f,  // the tint of the glass on the way
}

// Goes straight through glass, and through whatever else is clear, each by its chance.
fn follow_ray(start: Ray) -> Arrival {
    var arrival: Arrival;
    var ray = start;
    arrival.passed = vec3f(1.0);
    for (var layer = 0; layer < MOST_CLEAR_LAYERS; layer++) {
        let hit = first_hit(ray, ENDLESS, ANY_SURFACE, 0u);
        arrival.metres += hit.metres;
        if hit.triangle == 0u {
            arrival.met.hit = hit;
            break;
        }
        arrival.met = met_at(ray, hit);
        if (hit.flags & SOLID) != 0u {
            break;
        }
        let clearness = glass_of(arrival.met.material).transmission * (1.0 - arrival.met.surface.metallic);
        if random() < arrival.met.surface.base_color.a {
            if random() >= clearness {
                break;
            }
            arrival.passed *= passed_by_glass(arrival.met, ray.direction) / clearness;
        }
        ray.origin = leaving(arrival.met, ray.direction);
    }
    return arrival;
}

// The share of a light that gets along so many metres. Unless it `passes_glass`, only clear panes let it by.
fn light_along(start: Ray, metres: f32, wanted: u32, passes_glass: bool) -> vec3f {
    var passed = vec3f(1.0);
    var ray = start;
    var left = metres;
    for (var layer = 0; layer < MOST_CLEAR_LAYERS && left > 0.0 && largest(passed) > 1e-3; layer++) {
        let hit = first_hit(ray, left, wanted, SOLID);
        if hit.triangle == 0u || (hit.flags & SOLID) != 0u {
            return passed * f32(hit.triangle == 0u);
        }
        let met = met_at(ray, hit);
        let is_pane = !glass_of(met.material).is_solid && met.surface.roughness < CLEAR_ROUGHNESS;
        passed *= mix(vec3f(1.0), passed_by_glass(met, ray.direction) * f32(passes_glass || is_pane), met.surface.base_color.a);
        ray.origin = leaving(met, ray.direction);
        left -= hit.metres;
    }
    return passed * f32(left <= 0.0);
}
