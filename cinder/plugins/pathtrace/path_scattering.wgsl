// Where a path goes from a surface. What it then carries follows from `reflected`, which the lit passes use too.

#library
#include "cinder:ray_surfaces.wgsl"
#include "cinder:reflector.wgsl"

struct Scattered {
    direction: vec3f,
    weight: vec3f,
    density: f32,  // for each steradian, or 0 if no light was looked for that way
    passes: bool,  // through the surface
    is_diffuse: bool,
}

fn lobe_axes(it: Reflector) -> mat3x3f {
    return mat3x3f(it.direction, cross(it.normal, it.direction), it.normal);
}

fn lobe_alphas(it: Reflector) -> vec2f {
    return anisotropic_alphas(it.roughness * it.roughness, it.anisotropy);
}

// Smith's share of the microfacets that a direction sees, with the normal along +Z.
fn unmasked(direction: vec3f, alphas: vec2f) -> f32 {
    let height = max(abs(direction.z), 1e-4);
    return 2.0 * height / (height + length(vec3f(direction.xy * alphas, height)));
}

// Of the directions that mirroring the eye in `visible_facet` gives.
fn lobe_density(axes: mat3x3f, alphas: vec2f, towards_eye: vec3f, towards_light: vec3f) -> f32 {
    let eye = towards_eye * axes;
    let half = safe_normalize(eye + towards_light * axes) / vec3f(alphas, 1.0);
    let squared = max(dot(half, half), 1e-10);
    return f32(half.z > 0.0) * unmasked(eye, alphas) / (4.0 * max(eye.z, 1e-4) * PI * alphas.x * alphas.y * squared * squared);
}

// The chances of the diffuse lobe, the specular one and the coat's, by what each returns.
fn lobe_chances(it: Reflector) -> vec3f {
    let shares = vec3f(largest(returned(it, vec3f(1.0), vec3f(0.0))), largest(returned(it, vec3f(0.0), vec3f(1.0))), it.coat);
    let roots = sqrt(max(shares, vec3f(0.0))) * vec3f(1.0 - 0.7 * it.metallic, 1.0, 1.0) + vec3f(1e-4, 1e-4, 0.0);
    return roots / (roots.x + roots.y + roots.z);
}

fn density_of(it: Reflector, towards_light: vec3f) -> f32 {
    let specular = lobe_density(lobe_axes(it), lobe_alphas(it), it.towards_eye, towards_light);
    let coat = lobe_density(axes_about(it.coat_normal), vec2f(it.coat_roughness * it.coat_roughness), it.towards_eye, towards_light);
    return dot(lobe_chances(it), vec3f(saturate(dot(it.normal, towards_light)) / PI, specular, coat));
}

fn facet_of(it: Reflector, is_coat: bool, pair: vec2f) -> vec3f {
    var axes = lobe_axes(it);
    if is_coat {
        axes = axes_about(it.coat_normal);
    }
    let alphas = select(lobe_alphas(it), vec2f(it.coat_roughness * it.coat_roughness), is_coat);
    return axes * visible_facet(it.towards_eye * axes, alphas, pair);
}

// From a surface that lets nothing through.
fn bounced(it: Reflector, pair: vec2f) -> Scattered {
    let chances = lobe_chances(it);
    let lot = random();
    let is_diffuse = lot < chances.x;
    let mirrored = reflect(-it.towards_eye, facet_of(it, lot >= chances.x + chances.y, pair));
    let direction = select(mirrored, diffuse_direction(it.normal, pair), is_diffuse);
    let density = max(density_of(it, direction), 1e-12);
    return Scattered(direction, reflected(it, direction) / density, density, false, is_diffuse);
}

// From glass, which reflects by Fresnel's equations. A solid bends the rest (Walter et al., 2007), and a wall does not.
fn through_glass(it: Reflector, surface: Surface, is_solid: bool, is_front: bool, pair: vec2f) -> Scattered {
    let is_coat = random() < it.coat * f32(is_front || !is_solid);
    let is_clear = surface.roughness < CLEAR_ROUGHNESS;
    let facet = select(facet_of(it, is_coat, pair), it.normal, is_clear && !is_coat);
    let is_leaving = is_solid && !is_front;
    let ratio = select(surface.ior, 1.0 / surface.ior, is_leaving);
    let bare = boundary_reflectance(saturate(dot(facet, it.towards_eye)), ratio);
    let tinted = bare * it.f90 * mix(saturate(surface.specular_color), vec3f(1.0), grazing(it.n_dot_v));
    let fresnel = select(mix(tinted, it.dielectric_film, it.iridescence), vec3f(1.0), is_coat || bare >= 1.0);
    let mirrored = reflect(-it.towards_eye, facet);
    let passes = random() >= largest(fresnel);
    let onwards = select(reflect(mirrored, it.normal), refract(-it.towards_eye, facet, 1.0 / ratio), is_solid);
    let direction = safe_normalize(select(mirrored, onwards, passes));
    let color = select(fresnel / max(largest(fresnel), 1e-9), select(it.color, vec3f(1.0), is_leaving), passes);
    let kept = select(unmasked(direction * lobe_axes(it), lobe_alphas(it)), 1.0, is_clear || is_coat);
    return Scattered(direction, color * kept, 0.0, passes, false);
}
