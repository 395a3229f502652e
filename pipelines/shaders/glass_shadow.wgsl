// What glass does to the light of a pass that looks from a sun or a lamp.

#library
#include "reflector.wgsl"

// The share that it neither reflects nor absorbs.
fn let_through(in: Fragment, shaded: Surface) -> vec3f {
    let rows = transpose(output.view_projection);
    let clip = vec4f(in.position, 1.0) * rows;
    let ray = safe_normalize(cross(rows[0].xyz - rows[3].xyz * clip.x / clip.w, rows[1].xyz - rows[3].xyz * clip.y / clip.w));
    var passing = transmitted(reflector_of(shaded, ray * sign(dot(ray, shaded.normal))));
#if look.volume
    passing *= exp(-absorption_of(shaded.attenuation_color, shaded.attenuation_distance) * shaded.thickness * in.scale);
    passing *= 1.0 - boundary_reflectance(abs(dot(ray, shaded.normal)), ior_of(shaded));  // on the way out
#endif
    return mix(vec3f(1.0), passing, saturate(shaded.base_color.a));
}
