// The environment, for the path tracer: what a ray finds there, and directions drawn towards the bright parts of its map.

#library
#include "cinder:cube.wgsl"
#include "cinder:ray_random.wgsl"

fn map_radiance(direction: vec3f) -> vec3f {
#if has.environment_cube
    return textureSampleLevel(environment_cube, linear_clamp, direction, 0.0).rgb * frame_constants.map_intensity;
#else
    return vec3f(0.0);
#endif
}

// What the camera sees behind everything, also through glass.
fn backdrop(direction: vec3f) -> vec3f {
#if has.environment_cube
    return select(frame_constants.background.rgb, map_radiance(direction), frame.show_map != 0u);
#else
    return frame_constants.background.rgb;
#endif
}

#if has.environment_cube
fn map_brightness(direction: vec3f, level: u32) -> f32 {
    return textureSampleLevel(map_weights, nearest_clamp, direction, f32(level)).r + 1e-20;
}

fn face_brightness(face: u32) -> f32 {
    return map_brightness(cube_direction(face, vec2f(0.5)), textureNumLevels(map_weights) - 1u);
}

fn quarter_brightness(face: u32, corner: vec2f, side: f32, level: u32) -> vec4f {
    var found: vec4f;
    for (var quarter = 0u; quarter < 4u; quarter++) {
        found[quarter] = map_brightness(cube_direction(face, corner + (vec2f(vec2u(quarter & 1u, quarter >> 1u)) + 0.5) * side), level);
    }
    return found;
}

// Picks a face, and then one quarter after another.
fn map_direction() -> vec3f {
    var face = 0u;
    var total = 0.0;
    for (var other = 0u; other < 6u; other++) {
        total += face_brightness(other);
        face = select(face, other, random() * total < face_brightness(other));
    }
    var corner = vec2f(0.0);
    var side = 1.0;
    for (var level = textureNumLevels(map_weights) - 1u; level > 0u; level--) {
        side /= 2.0;
        let parts = quarter_brightness(face, corner, side, level - 1u);
        let lot = random() * dot(parts, vec4f(1.0));
        let quarter = u32(lot >= parts.x) + u32(lot >= parts.x + parts.y) + u32(lot >= parts.x + parts.y + parts.z);
        corner += vec2f(vec2u(quarter & 1u, quarter >> 1u)) * side;
    }
    return normalize(cube_direction(face, corner + random_pair() * side));
}
#endif

// The density, for each steradian, with which `map_direction` gives a direction. A face is 2 by 2, and 1 away.
fn map_density(direction: vec3f) -> f32 {
#if has.environment_cube
    let away = 1.0 / largest(abs(direction));
    var total = 0.0;
    for (var face = 0u; face < 6u; face++) {
        total += face_brightness(face);
    }
    return map_brightness(direction, 0u) / (4.0 * total) * away * away * away;
#else
    return 0.0;
#endif
}
