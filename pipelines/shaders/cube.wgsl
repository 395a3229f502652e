// Directions on cube maps and panoramas, and sampling them.

#library
#include "common.wgsl"

// Not of unit length: its largest part is 1.
fn cube_direction(face: u32, uv: vec2f) -> vec3f {
    let across = uv * 2.0 - 1.0;
    switch face {
        case 0u: { return vec3f(1.0, -across.y, -across.x); }
        case 1u: { return vec3f(-1.0, -across.y, across.x); }
        case 2u: { return vec3f(across.x, 1.0, across.y); }
        case 3u: { return vec3f(across.x, -1.0, -across.y); }
        case 4u: { return vec3f(across.x, -across.y, 1.0); }
        default: { return vec3f(-across.x, -across.y, -1.0); }
    }
}

// The environment's file. Its middle is towards -Z until it is turned.
fn panorama(direction: vec3f, level: f32) -> vec3f {
    let turn = atan2(direction.x, -direction.z) + frame_constants.map_rotation;
    let tilt = acos(clamp(direction.y, -1.0, 1.0));
    let edge = 0.5 * exp2(ceil(level)) / f32(textureDimensions(environment_map).y);
    let uv = vec2f(turn / (2.0 * PI) + 0.5, clamp(tilt / PI, edge, 1.0 - edge));
    return textureSampleLevel(environment_map, linear_repeat, uv, level).rgb;
}
