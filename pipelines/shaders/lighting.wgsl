// `radiance` lights a surface with whichever of the shadows, clusters, maps and occlusion its pass reads.

#library
#include "direct_light.wgsl"
#include "occlusion.wgsl"
#include "reflector.wgsl"
#include "surroundings.wgsl"

fn from_surroundings(in: Fragment, it: Reflector, unoccluded: f32) -> vec3f {
    let diffuse = diffuse_around(in, it.normal) * unoccluded;
    let mirrored = mirrored_around(in, mirroring_normal(it), it.towards_eye, it.roughness);
    var sum = returned(it, diffuse, mirrored * open_to_mirroring(it.normal, it.roughness, unoccluded));
#if look.clearcoat
    let in_coat = mirrored_around(in, it.coat_normal, it.towards_eye, it.coat_roughness);
    sum += it.coat * in_coat * open_to_mirroring(it.normal, it.coat_roughness, unoccluded);
#endif
    return sum;
}

fn radiance(in: Fragment, shaded: Surface) -> vec3f {
    let it = reflector_of(shaded, towards_camera(in.position));
    let metres = distance_of_point(in.position);
    var sum = emitted(it, shaded.emissive) + from_suns(in, it, footprint_of(in, metres));
#if has.light_clusters
    sum += from_lights(in, it, metres);
#endif
    return sum + from_surroundings(in, it, min(shaded.occlusion, occlusion_at(in.pixel, metres)));
}
