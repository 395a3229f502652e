// What the two prepasses have seen at a pixel: layer 0 is the opaque surface, and layer 1 the blended one.

#library
#include "cinder:finish.wgsl"
#include "cinder:common.wgsl"

#if has.blended_depth or has.blended_motion
const SEEN_LAYERS = 2u;
#else
const SEEN_LAYERS = 1u;
#endif

// A branch on a uniform alone would make Mesa's software driver compile the shader again for each layer.
fn own_layer() -> u32 {
    return output.layer + (frame.orthographic >> 1u);
}

// The pixel that a texel of a smaller texture stands for.
fn pixel_of(texel: vec2i, size: vec2f) -> vec2i {
    return vec2i(min((vec2f(texel) + 0.5) * frame_constants.size / size + 0.01, frame_constants.size - 0.5));
}

fn world_position(pixel: vec2f, metres: f32) -> vec3f {
    return (frame_constants.inverse_view * vec4f(view_position(pixel / frame_constants.size, metres), 1.0)).xyz;
}

// Octahedral, from -1 to 1.
fn flattened(normal: vec3f) -> vec2f {
    let point = normal.xy / max(abs(normal.x) + abs(normal.y) + abs(normal.z), 1e-9);
    return select(point, (1.0 - abs(point.yx)) * select(vec2f(-1.0), vec2f(1.0), point >= vec2f(0.0)), normal.z < 0.0);
}

fn unflattened(point: vec2f) -> vec3f {
    let height = 1.0 - abs(point.x) - abs(point.y);
    return normalize(vec3f(point + select(vec2f(1.0), vec2f(-1.0), point >= vec2f(0.0)) * saturate(-height), height));
}

// Falls from 1, but never to 0, so that the best of several bad matches still wins.
fn closeness(misfit: f32) -> f32 {
    let squared = min(misfit * misfit, 1e4);
    return 1.0 / (1.0 + squared * squared);
}

#if has.depth
fn depth_at(pixel: vec2i, layer: u32) -> f32 {
    let inside = clamp(pixel, vec2i(0), vec2i(frame_constants.size) - 1);
#if has.blended_depth
    return select(textureLoad(depth, inside, 0), textureLoad(blended_depth, inside, 0), layer == 1u);
#else
    return textureLoad(depth, inside, 0);
#endif
}

fn position_at(pixel: vec2i, layer: u32) -> vec3f {
    return world_position(vec2f(pixel) + 0.5, distance_of_depth(depth_at(pixel, layer)));
}
#endif

#if has.motion
fn motion_at(pixel: vec2i, layer: u32) -> vec2f {
#if has.blended_motion
    return select(textureLoad(motion, pixel, 0).xy, textureLoad(blended_motion, pixel, 0).xy, layer == 1u);
#else
    return textureLoad(motion, pixel, 0).xy;
#endif
}

// How far a point that stood still has crossed the picture since the last frame, in uv.
fn motion_of_still(position: vec3f) -> vec2f {
    return motion_between(position, position);
}
#endif

#if has.normals
struct Seen {
    is_lit: bool,
    metres: f32,
    position: vec3f,
    normal: vec3f,
    finish: f32,
}

fn seen_at(pixel: vec2i, layer: u32) -> Seen {
    let stored = depth_at(pixel, layer);
    var normal = textureLoad(normals, pixel, 0);
#if has.blended_normals
    normal = select(normal, textureLoad(blended_normals, pixel, 0), layer == 1u);
#endif
    let metres = distance_of_depth(stored);
    let position = world_position(vec2f(pixel) + 0.5, metres);
    return Seen(stored > 0.0 && normal.a > UNLIT_FINISH, metres, position, safe_normalize(normal.xyz), normal.a);
}

// To the neighbour along an axis that is more likely on the same surface, which is the one whose depth runs on straight.
fn step_along(pixel: vec2i, axis: vec2i, layer: u32, position: vec3f) -> vec3f {
    let own = depth_at(pixel, layer);
    let near = vec2f(depth_at(pixel + axis, layer), depth_at(pixel - axis, layer));
    let far = vec2f(depth_at(pixel + 2 * axis, layer), depth_at(pixel - 2 * axis, layer));
    let bends = abs(2.0 * near - far - own);
    let at = dot(vec2f(pixel), vec2f(axis));
    let is_back = (bends.y < bends.x && at >= 2.0) || at + 2.0 >= dot(frame_constants.size, vec2f(axis));
    let other = world_position(vec2f(pixel + select(axis, -axis, is_back)) + 0.5, distance_of_depth(select(near.x, near.y, is_back)));
    return other - position;
}

// The normal of the triangle itself, or the shading normal on what is too thin to tell.
fn flat_normal(pixel: vec2i, layer: u32, seen: Seen) -> vec3f {
    let across = step_along(pixel, vec2i(1, 0), layer, seen.position);
    let found = safe_normalize(cross(safe_normalize(across), safe_normalize(step_along(pixel, vec2i(0, 1), layer, seen.position))));
    let turned = select(found, -found, dot(found, towards_camera(seen.position)) < 0.0);
    return select(seen.normal, turned, dot(turned, seen.normal) > 0.6);
}

// Where rays start from a surface: clear of it, though they see its finest level of detail and the camera may not. The
// way to the camera is known to be free, so it does not cross the next wall in a corner.
fn ray_start(seen: Seen, flat: vec3f) -> vec3f {
    let lift = pixel_width(seen.metres) + 4e-6 * largest(abs(seen.position));
    return seen.position + (0.5 * towards_camera(seen.position) + 0.25 * flat) * lift;
}

// Keeps a direction above a surface, which its normal map may not.
fn lifted_off(direction: vec3f, flat: vec3f) -> vec3f {
    return normalize(direction + flat * max(0.01 - dot(direction, flat), 0.0));
}
#endif
