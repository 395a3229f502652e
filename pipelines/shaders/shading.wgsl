// The colour that a surface adds to the picture, and how much of it it covers.

#library
#include "lighting.wgsl"
#include "fog.wgsl"
#include "glazing.wgsl"

fn as_seen(in: Fragment, color: vec3f) -> vec3f {
#if FOG
    let towards = towards_camera(in.position);
    let metres = dot(frame_constants.camera_position - in.position, towards);
    return fogged(color, in.position + towards * metres, -towards, metres);
#else
    return color;
#endif
}

fn shade(in: Fragment, shaded: Surface) -> vec4f {
#if has.glass_front
    if !is_for_this_pass(in) {
        discard;
    }
#endif
#if look.unlit
    var color = vec4f(as_seen(in, shaded.base_color.rgb + shaded.emissive), saturate(shaded.base_color.a));
#else
    var color = vec4f(as_seen(in, radiance(in, shaded)), saturate(shaded.base_color.a));
#endif
#if look.transmission and not look.unlit
    color = glazed(in, shaded, color.rgb, as_seen(in, vec3f(0.0)));
#endif
    return vec4f(max(finite(color.rgb), vec3f(0.0)), color.a);
}
