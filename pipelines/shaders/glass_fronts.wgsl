// What refraction needs to know of the nearest glass.

#include "glass_faces.wgsl"
#include "lobes.wgsl"

fn fragment(in: Fragment, shaded: Surface) -> Targets {
    var targets: Targets;
    targets.glass_front = texel_of_face(in.position, shaded.normal, in.entity);
    targets.glass_finish = vec4f(ior_of(shaded), saturate(shaded.roughness), 0.0, 1.0);
#if look.specular
    targets.glass_finish.w = saturate(shaded.specular);
#endif
#if look.volume
    targets.glass_finish.z = select(0.0, max(shaded.thickness * in.scale, 1e-4), in.front);
    targets.glass_absorption = vec4f(absorption_of(shaded.attenuation_color, shaded.attenuation_distance), 0.0);
#endif
    return targets;
}
