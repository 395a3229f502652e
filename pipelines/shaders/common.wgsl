// Helpers for any pass. View space has the camera at the origin, looking along -Z.

#library

const PI = 3.14159265359;
const NO_HIT = 60000.0;  // metres; the distance of the background, within what a half float holds

fn luminance(color: vec3f) -> f32 {
    return dot(color, vec3f(0.2126, 0.7152, 0.0722));
}

// Blending can take a half float past its range, which a GPU may store as infinity, and two of those make NaN.
// `min` and `max` are undefined for both, so this looks at the exponent's bits.
fn finite(color: vec3f) -> vec3f {
    let bits = bitcast<vec3u>(color);
    let is_special = (bits & vec3u(0x7f800000u)) == vec3u(0x7f800000u);
    return select(color, select(vec3f(0.0), vec3f(65504.0), bits == vec3u(0x7f800000u)), is_special);
}

fn srgb_of_linear(color: vec3f) -> vec3f {
    return select(1.055 * pow(max(color, vec3f(0.0031308)), vec3f(1.0 / 2.4)) - 0.055, 12.92 * color, color <= vec3f(0.0031308));
}

fn linear_of_srgb(color: vec3f) -> vec3f {
    return select(pow((max(color, vec3f(0.04045)) + 0.055) / 1.055, vec3f(2.4)), color / 12.92, color <= vec3f(0.04045));
}

fn largest(color: vec3f) -> f32 {
    return max(color.r, max(color.g, color.b));
}

fn safe_normalize(vector: vec3f) -> vec3f {
    return vector * inverseSqrt(max(dot(vector, vector), 1e-30));
}

// Metres along the view axis, for a value from the depth buffer.
fn distance_of_depth(value: f32) -> f32 {
    if frame.orthographic != 0u {
        return mix(frame_constants.far, frame_constants.near, value);
    }
    return frame_constants.near / max(value, frame_constants.near / NO_HIT);
}

// Metres along the view axis, for a point in the world.
fn distance_of_point(position: vec3f) -> f32 {
    return -(frame_constants.view * vec4f(position, 1.0)).z;
}

fn view_position(uv: vec2f, metres: f32) -> vec3f {
    let across = (uv - frame_constants.jitter - 0.5) * vec2f(2.0, -2.0) * frame_constants.view_scale;
    return vec3f(across * select(metres, 1.0, frame_constants.orthographic != 0u), -metres);
}

fn towards_camera(position: vec3f) -> vec3f {
    return select(safe_normalize(frame_constants.camera_position - position), frame_constants.inverse_view[2].xyz, frame_constants.orthographic != 0u);
}

// The width, in metres, of one pixel at this distance along the view axis.
fn pixel_width(metres: f32) -> f32 {
    return 2.0 * frame_constants.view_scale.y / frame_constants.size.y * select(metres, 1.0, frame_constants.orthographic != 0u);
}

fn uv_of_clip(clip: vec4f) -> vec2f {
    return clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5;
}

// How far a point has crossed the picture since the last frame, in uv, as `motion` has it.
fn motion_between(position: vec3f, previous_position: vec3f) -> vec2f {
    let now = uv_of_clip(frame_constants.steady_view_projection * vec4f(position, 1.0));
    return now - uv_of_clip(frame_constants.previous_view_projection * vec4f(previous_position, 1.0));
}

// What `motion` would be for a surface that stands still at this distance.
fn camera_motion(uv: vec2f, metres: f32) -> vec2f {
    let position = frame_constants.inverse_view * vec4f(view_position(uv, metres), 1.0);
    return uv - frame_constants.jitter - uv_of_clip(frame_constants.previous_view_projection * position);
}
