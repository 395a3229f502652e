// The light that reaches a surface from all around: the sky's, which is the ambient light and the environment's map,
// and what passes have traced. Their textures hold the light from the scene, and in alpha the share of the sky.

#library
#include "common.wgsl"

// The sky's mean radiance over the hemisphere about `normal`, weighted by the cosine.
fn diffuse_sky(normal: vec3f) -> vec3f {
    var sum = frame_constants.ambient;
#if has.irradiance_cube
    sum += textureSampleLevel(irradiance_cube, linear_clamp, normal, 0.0).rgb * frame_constants.map_intensity;
#endif
    return sum;
}

// The sky's radiance about a direction, as a surface of this roughness blurs it.
fn blurred_sky(direction: vec3f, roughness: f32) -> vec3f {
    var sum = frame_constants.ambient;
#if has.reflection_cube
    let level = roughness * f32(textureNumLevels(reflection_cube) - 1u);
    sum += textureSampleLevel(reflection_cube, linear_clamp, direction, level).rgb * frame_constants.map_intensity;
#endif
    return sum;
}

// The sky's mean radiance in the specular lobe of a surface with this normal and roughness.
fn mirrored_sky(normal: vec3f, towards_eye: vec3f, roughness: f32) -> vec3f {
    let alpha = roughness * roughness;
    return blurred_sky(mix(reflect(-towards_eye, normal), normal, alpha * alpha), roughness);  // a rough lobe leans inwards
}

#if mesh.shaded
// The first layer is for opaque surfaces, and the last for the nearest blended one.
fn with_traced(sky: vec3f, traced: texture_2d_array<f32>, in: Fragment) -> vec3f {
#if look.blended or look.transmission
    let layer = textureNumLayers(traced) - 1u;
#else
    let layer = 0u;
#endif
    let found = textureLoad(traced, vec2u(in.pixel * vec2f(textureDimensions(traced)) / output.size), layer, 0);
    return found.rgb + sky * found.a;
}

fn diffuse_around(in: Fragment, normal: vec3f) -> vec3f {
#if has.bounced_light
    return with_traced(diffuse_sky(normal), bounced_light, in);
#else
    return diffuse_sky(normal);
#endif
}

fn mirrored_around(in: Fragment, normal: vec3f, towards_eye: vec3f, roughness: f32) -> vec3f {
    let sky = mirrored_sky(normal, towards_eye, roughness);
#if has.mirrored_light
    return with_traced(sky, mirrored_light, in);
#elif has.bounced_light
    return with_traced(sky, bounced_light, in);
#else
    return sky;
#endif
}
#endif

// How much of a specular lobe is open. The occlusion of a hemisphere says nothing of one direction in it, so a mirror
// has none, and a lobe has more of it the wider it is. But what shades an underside is the ground, which it mirrors too.
fn open_to_mirroring(normal: vec3f, roughness: f32, unoccluded: f32) -> f32 {
    return mix(1.0, unoccluded, max(smoothstep(0.15, 0.85, roughness), smoothstep(0.05, 0.4, -normal.y)));
}
