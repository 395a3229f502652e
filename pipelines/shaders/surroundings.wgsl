// The light that reaches a surface from all around: the ambient light and the environment's map.

#library
#include "common.wgsl"

// The mean radiance over the hemisphere about `normal`, weighted by the cosine.
fn diffuse_around(in: Fragment, normal: vec3f) -> vec3f {
    var sum = frame_constants.ambient;
#if has.irradiance_cube
    sum += textureSampleLevel(irradiance_cube, linear_clamp, normal, 0.0).rgb * frame_constants.map_intensity;
#endif
    return sum;
}

// The mean radiance in the specular lobe of a surface with this normal and roughness.
fn mirrored_around(in: Fragment, normal: vec3f, towards_eye: vec3f, roughness: f32) -> vec3f {
    var sum = frame_constants.ambient;
#if has.reflection_cube
    let alpha = roughness * roughness;
    let direction = mix(reflect(-towards_eye, normal), normal, alpha * alpha);  // a rough lobe leans inwards
    let level = roughness * f32(textureNumLevels(reflection_cube) - 1u);
    sum += textureSampleLevel(reflection_cube, linear_clamp, direction, level).rgb * frame_constants.map_intensity;
#endif
    return sum;
}

// How much of that lobe is open: Lagarde and de Rousiers, "Moving Frostbite to Physically Based Rendering", 2014.
fn open_to_mirroring(n_dot_v: f32, roughness: f32, unoccluded: f32) -> f32 {
    return saturate(pow(max(n_dot_v + unoccluded, 1e-6), exp2(-16.0 * roughness - 1.0)) - 1.0 + unoccluded);
}
