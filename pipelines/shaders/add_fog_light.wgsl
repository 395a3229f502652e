// Adds the fog's light before opaque surfaces. The sky and blended surfaces add their own.

#include "fog.wgsl"

fn light_before(point: vec3f) -> vec4f {
    let towards = towards_camera(point);
    let metres = dot(frame_constants.camera_position - point, towards);
    return vec4f(fog_light_before(point, opacity_of(optical_depth(point + towards * metres, -towards, metres))), 0.0);
}

#if BY_SURFACE
fn fragment(in: Fragment, shaded: Surface) -> vec4f {
    return light_before(in.position);
}
#else
fn fragment(uv: vec2f) -> vec4f {
    let value = textureLoad(depth, vec2i(uv * output.size), 0);
    let point = frame_constants.inverse_view * vec4f(view_position(uv, distance_of_depth(value)), 1.0);
    return select(vec4f(0.0), light_before(point.xyz), value > 0.0);
}
#endif
