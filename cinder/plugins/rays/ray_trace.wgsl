// Finds the triangle that a ray hits first. layout.py says how `ray_scene` is laid out.

#library
#include "cinder:common.wgsl"

const NODE_LINK = 0u;
const TRIANGLE_LINK = 1u;
const INSTANCE_LINK = 2u;
const NO_LINK = 3u;
const RAY_STACK = 49;
const MOST_RAY_STEPS = 4096;  // so that no heap of triangles can hang a GPU
const EDGE_OVERLAP = 2e-6;  // of a triangle's width, so that no ray slips between two
const ENDLESS = 1e18;

// An instance's flags.
const ANY_SURFACE = 1u;
const CASTER = 2u;
const BLENDED = 4u;
const SOLID = 8u;

struct Ray {
    origin: vec3f,
    direction: vec3f,
}

struct Hit {
    metres: f32,
    triangle: u32,  // its address, or 0 if there is none
    instance: u32,
    flags: u32,
    shares: vec2f,  // of the second and the third corner
}

fn ray_words(address: u32) -> vec4u {
    return textureLoad(ray_scene, vec2u(address & 4095u, address >> 12u), 0);
}

fn ray_floats(address: u32) -> vec4f {
    return bitcast<vec4f>(ray_words(address));
}

// For how many frames the world and its light have been as they are.
fn quiet_frames() -> u32 {
    return frame_constants.index - ray_words(0u).x;
}

fn reciprocals(direction: vec3f) -> vec3f {
    return 1.0 / select(direction, vec3f(1e-18), abs(direction) < vec3f(1e-18));
}

// Where the ray enters a node's child, or past `reach` if it does not.
fn box_entry(child: vec4u, origin: vec3f, inverse: vec3f, reach: f32) -> f32 {
    let one = (vec3f(child.xyz & vec3u(0xffffu)) - origin) * inverse;
    let other = (vec3f(child.xyz >> vec3u(16u)) - origin) * inverse;
    let entry = max(largest(min(one, other)), 0.0);
    let exit = -largest(-max(one, other)) * 1.000001;
    return select(2.0 * ENDLESS, entry, entry <= min(exit, reach));
}

// Moller and Trumbore, 1997. It returns the two shares and the distance, which is negative for a miss.
fn triangle_crossing(ray: Ray, a: vec3f, b: vec3f, c: vec3f) -> vec3f {
    let first = b - a;
    let second = c - a;
    let across = cross(ray.direction, second);
    let volume = dot(first, across);
    let offset = ray.origin - a;
    let along = cross(offset, first);
    let found = vec3f(dot(offset, across), dot(ray.direction, along), dot(second, along)) / select(volume, 1.0, volume == 0.0);
    let is_inside = volume != 0.0 && min(found.x, found.y) >= -EDGE_OVERLAP && found.x + found.y <= 1.0 + EDGE_OVERLAP;
    return vec3f(found.xy, select(-1.0, found.z, is_inside));
}

// Among the instances that have a flag in `wanted`. If it hits one with a flag in `enough`, that need not be the first.
fn first_hit(world: Ray, reach: f32, wanted: u32, enough: u32) -> Hit {
    var hit = Hit(reach, 0u, 0u, 0u, vec2f(0.0));
    var stack: array<u32, RAY_STACK>;
    let trees = ray_words(0u).y;
    let addresses = ray_words(1u);
    for (var tree = 0u; tree < trees && (hit.flags & enough) == 0u; tree++) {
        let grid = ray_floats(addresses[tree]);
        let outer = Ray((world.origin - grid.xyz) * grid.w, world.direction * grid.w);
        var ray = outer;
        var link = (addresses[tree] + 1u) << 2u;
        var depth = 0;
        var entered_at = -1;  // the depth of the stack when the ray went into a mesh
        var inside = vec2u(0u);  // that instance, and its flags
        for (var step = 0; step < MOST_RAY_STEPS; step++) {
            let at = link >> 2u;
            let kind = link & 3u;
            let a = ray_words(at);
            let b = ray_words(at + 1u);
            link = NO_LINK;
            if kind == NODE_LINK {
                let inverse = reciprocals(ray.direction);
                let entries = vec2f(box_entry(a, ray.origin, inverse, hit.metres), box_entry(b, ray.origin, inverse, hit.metres));
                let links = (at << 2u) + select(vec2u(a.w, b.w), vec2u(b.w, a.w), entries.y < entries.x);
                link = select(NO_LINK, links.x, min(entries.x, entries.y) <= ENDLESS);
                stack[depth] = links.y;
                depth += i32(max(entries.x, entries.y) <= ENDLESS && a.w != b.w);
            } else {
                let rows = mat3x4f(bitcast<vec4f>(a), bitcast<vec4f>(b), ray_floats(at + 2u));
                if kind == TRIANGLE_LINK {
                    let crossing = triangle_crossing(ray, rows[0].xyz, rows[1].xyz, rows[2].xyz);
                    if crossing.z > 0.0 && crossing.z < hit.metres {
                        hit = Hit(crossing.z, at, inside.x, inside.y, crossing.xy);
                    }
                } else {
                    let record = ray_words(at + 3u);
                    if (record.z & wanted) != 0u && record.x != NO_LINK {
                        ray = Ray(vec4f(world.origin, 1.0) * rows, vec4f(world.direction, 0.0) * rows);
                        link = record.x;
                        entered_at = depth;
                        inside = vec2u(at, record.z);
                    }
                }
            }
            if link == NO_LINK {
                if depth == 0 || (hit.flags & enough) != 0u {
                    break;
                }
                depth--;
                link = stack[depth];
                if depth < entered_at {
                    ray = outer;
                    entered_at = -1;
                }
            }
        }
    }
    return hit;
}
