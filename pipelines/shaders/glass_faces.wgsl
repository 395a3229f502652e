// The faces of the nearest glass, as `glass_front` and `glass_back` hold them.

#library
#include "common.wgsl"

const SAME_FACE_PIXELS = 3.0;  // two levels of detail of one face lie within this

// In view space. Where there is no glass, `metres` and `owner` are 0.
struct Face {
    normal: vec3f,
    metres: f32,
    owner: f32,
}

fn owner_of(entity: u32) -> f32 {
    return f32((entity & 0x7fffffu) + 1u);
}

// The owner carries the sign of the normal's third part.
fn texel_of_face(position: vec3f, normal: vec3f, entity: u32) -> vec4f {
    let seen = (frame_constants.view * vec4f(normal, 0.0)).xyz;
    return vec4f(seen.xy, distance_of_point(position), select(1.0, -1.0, seen.z < 0.0) * owner_of(entity));
}

fn face_of_texel(texel: vec4f) -> Face {
    return Face(vec3f(texel.xy, sign(texel.w) * sqrt(saturate(1.0 - dot(texel.xy, texel.xy)))), texel.z, abs(texel.w));
}

#if has.glass_front
fn front_at(pixel: vec2f) -> Face {
    return face_of_texel(textureLoad(glass_front, vec2i(pixel), 0));
}

fn is_behind_glass(pixel: vec2f, position: vec3f) -> bool {
    let front = front_at(pixel);
    return front.owner > 0.0 && distance_of_point(position) > front.metres;
}

// Whether glass at this point is the nearest, or only a rounding away from it.
fn is_nearest_glass(pixel: vec2f, position: vec3f, entity: u32) -> bool {
    let front = front_at(pixel);
    let beyond = distance_of_point(position) - front.metres;
    let slack = SAME_FACE_PIXELS * pixel_width(front.metres) / max(abs(front.normal.z), 0.2);
    return front.owner == 0.0 || beyond <= select(1e-5 * front.metres, slack, front.owner == owner_of(entity));
}
#endif
