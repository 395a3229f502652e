// The opaque and transparent passes.

#include "lighting.wgsl"
#include "fog.wgsl"

fn fragment(in: Fragment, shaded: Surface) -> vec4f {
#if look.unlit
    var color = shaded.base_color.rgb + shaded.emissive;
#else
    var color = radiance(in, shaded);
#endif
#if FOG
    let towards = towards_camera(in.position);
    let metres = dot(frame_constants.camera_position - in.position, towards);
    color = fogged(color, in.position + towards * metres, -towards, metres);
#endif
    return vec4f(max(finite(color), vec3f(0.0)), saturate(shaded.base_color.a));
}
