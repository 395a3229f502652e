// How a surface returns the light that reaches it. It knows nothing of where that light comes from.
// From the top, its layers are a clear coat, sheen, the specular reflection, and what scatters or passes through.

#library
#include "lobes.wgsl"
#include "surface.wgsl"

// Below the first roughness, glass shows a light behind it no more than air does.
const FROSTED = vec2f(0.05, 0.2);

struct Reflector {
    color: vec3f,
    metallic: f32,
    normal: vec3f,
    roughness: f32,
    towards_eye: vec3f,
    n_dot_v: f32,
    f0: vec3f,  // with `f90`, the Fresnel term of the part that is no metal
    f90: f32,
    table: vec2f,  // one bounce returns f0 * x + f90 * y of even light
    metal_gain: vec3f,
    dielectric_gain: vec3f,
    uncovered: f32,  // the share that the coat and the sheen leave
    transmission: f32,
#if look.transmission
    transmission_alpha: f32,
#endif
#if look.clearcoat
    coat: f32,
    coat_normal: vec3f,
    coat_roughness: f32,
#endif
#if look.sheen
    sheen: vec3f,
    sheen_roughness: f32,
#endif
#if look.anisotropy
    anisotropy: f32,
    direction: vec3f,
#endif
#if look.iridescence
    iridescence: f32,
    metal_film: vec3f,
    dielectric_film: vec3f,
#endif
}

fn reflector_of(shaded: Surface, towards_eye: vec3f) -> Reflector {
    var it: Reflector;
    it.color = shaded.base_color.rgb;
    it.metallic = saturate(shaded.metallic);
    it.normal = shaded.normal;
    it.roughness = clamp(shaded.roughness, MIN_ROUGHNESS, 1.0);
    it.towards_eye = towards_eye;
    it.n_dot_v = max(dot(it.normal, it.towards_eye), 1e-4);
    it.uncovered = 1.0;
    it.f90 = 1.0;
    it.f0 = vec3f(DIELECTRIC_F0);
#if look.specular
    it.f90 = saturate(shaded.specular);
    it.f0 = dielectric_f0(ior_of(shaded), it.f90, max(shaded.specular_color, vec3f(0.0)));
#elif look.ior
    it.f0 = vec3f(f0_of_ior(shaded.ior));
#endif
#if look.transmission
    it.transmission = saturate(shaded.transmission);
    it.transmission_alpha = transmission_alpha(it.roughness * it.roughness, ior_of(shaded));
#endif
#if look.anisotropy
    it.anisotropy = saturate(shaded.anisotropy);
    it.direction = safe_normalize(shaded.anisotropy_direction - it.normal * dot(it.normal, shaded.anisotropy_direction));
#endif
#if look.iridescence
    it.iridescence = saturate(shaded.iridescence);
    it.metal_film = film_reflectance(it.n_dot_v, it.color, shaded.iridescence_ior, shaded.iridescence_thickness);
    it.dielectric_film = film_reflectance(it.n_dot_v, it.f0, shaded.iridescence_ior, shaded.iridescence_thickness);
#endif
#if look.clearcoat
    it.coat_normal = shaded.clearcoat_normal;
    it.coat_roughness = clamp(shaded.clearcoat_roughness, MIN_ROUGHNESS, 1.0);
    it.coat = clearcoat_share(abs(dot(it.coat_normal, towards_eye)), saturate(shaded.clearcoat));
    it.uncovered = 1.0 - it.coat;
#endif
#if look.sheen
    it.sheen = saturate(shaded.sheen_color) * it.uncovered;
    it.sheen_roughness = shaded.sheen_roughness;
    it.uncovered -= largest(it.sheen) * sheen_albedo(it.n_dot_v, it.sheen_roughness);
#endif
#if has.brdf_table
    it.table = textureSampleLevel(brdf_table, linear_clamp, vec2f(it.n_dot_v, mean_roughness(it)), 0.0).rg;
#else
    it.table = vec2f(1.0 - grazing(it.n_dot_v), grazing(it.n_dot_v));
#endif
    it.metal_gain = scattering_gain(saturate(it.color), it.table.x + it.table.y);
    it.dielectric_gain = scattering_gain(it.f0, it.table.x + it.table.y);
    return it;
}

// Of the round lobe that loses as much light as its own does.
fn mean_roughness(it: Reflector) -> f32 {
#if look.anisotropy
    let alphas = anisotropic_alphas(it.roughness * it.roughness, it.anisotropy);
    return sqrt(mix(alphas.y, alphas.x, 0.55));
#else
    return it.roughness;
#endif
}

// The normal about which its specular lobe gathers light.
fn mirroring_normal(it: Reflector) -> vec3f {
#if look.anisotropy
    return anisotropic_normal(it.normal, it.direction, it.towards_eye, it.roughness, it.anisotropy);
#else
    return it.normal;
#endif
}

// What gets out of its own light.
fn emitted(it: Reflector, emissive: vec3f) -> vec3f {
#if look.clearcoat
    return emissive * (1.0 - it.coat);
#else
    return emissive;
#endif
}

// Whether `reflected` can be above 0.
fn takes_light_from(it: Reflector, towards_light: vec3f) -> bool {
#if look.transmission
    return true;
#elif look.clearcoat
    return max(dot(it.normal, towards_light), dot(it.coat_normal, towards_light)) > 0.0;
#else
    return dot(it.normal, towards_light) > 0.0;
#endif
}

// The BRDF times the cosine, for light from one direction.
fn reflected(it: Reflector, towards_light: vec3f) -> vec3f {
    let alpha = it.roughness * it.roughness;
    let half = safe_normalize(it.towards_eye + towards_light);
    let n_dot_l = saturate(dot(it.normal, towards_light));
#if look.anisotropy
    let specular = anisotropic_lobe(it.normal, it.direction, it.towards_eye, towards_light, anisotropic_alphas(alpha, it.anisotropy));
#else
    let specular = distribution(it.normal, half, alpha) * visibility(n_dot_l, it.n_dot_v, alpha);
#endif
    let edge = grazing(dot(it.towards_eye, half));
    var dielectric_fresnel = mix(it.f0, vec3f(it.f90), edge);
    var metal_fresnel = mix(it.color, vec3f(1.0), edge);
#if look.iridescence
    dielectric_fresnel = mix(dielectric_fresnel, it.dielectric_film, it.iridescence);
    metal_fresnel = mix(metal_fresnel, it.metal_film, it.iridescence);
#endif
    let scattered = it.color * ((1.0 - it.transmission) * (1.0 - largest(dielectric_fresnel)) / PI);
    let dielectric = scattered + dielectric_fresnel * it.dielectric_gain * specular;
    var sum = mix(dielectric, metal_fresnel * it.metal_gain * specular, it.metallic) * (it.uncovered * n_dot_l);
#if look.transmission
    let mirrored = reflect(towards_light, it.normal);
    let frosted = smoothstep(FROSTED.x, FROSTED.y, sqrt(it.transmission_alpha));
    let passing = specular_lobe(it.normal, it.towards_eye, mirrored, max(it.transmission_alpha, 1e-3));
    sum += transmitted(it) * (passing * frosted * saturate(dot(it.normal, mirrored)));
#endif
#if look.sheen
    sum += it.sheen * (sheen_lobe(it.normal, it.towards_eye, towards_light, it.sheen_roughness) * n_dot_l);
#endif
#if look.clearcoat
    let varnish = specular_lobe(it.coat_normal, it.towards_eye, towards_light, it.coat_roughness * it.coat_roughness);
    sum += it.coat * varnish * saturate(dot(it.coat_normal, towards_light));
#endif
    return sum;
}

// The share of even light that is reflected after one bounce among the microfacets, if it is no metal and if it is.
fn single_bounce(it: Reflector) -> array<vec3f, 2> {
    let dielectric = it.f0 * it.table.x + it.f90 * it.table.y;
    let metal = saturate(it.color) * it.table.x + it.table.y;
#if look.iridescence
    let albedo = it.table.x + it.table.y;
    return array(mix(dielectric, it.dielectric_film * albedo, it.iridescence), mix(metal, it.metal_film * albedo, it.iridescence));
#else
    return array(dielectric, metal);
#endif
}

// The share of the light behind it that comes through its surface.
fn transmitted(it: Reflector) -> vec3f {
    let entering = 1.0 - largest(single_bounce(it)[0] * it.dielectric_gain);
    return it.color * (entering * it.transmission * (1.0 - it.metallic) * it.uncovered);
}

// What it returns of the mean radiance over its hemisphere, and of the radiance in its specular lobe. That leaves out
// what its clear coat mirrors, which is `coat` of the radiance in the coat's own lobe.
fn returned(it: Reflector, diffuse: vec3f, mirrored: vec3f) -> vec3f {
    let once = single_bounce(it);
    let dielectric = once[0] * it.dielectric_gain;
    let scattered = dielectric - once[0] + it.color * ((1.0 - it.transmission) * (1.0 - largest(dielectric)));
    var sum = mirrored * mix(once[0], once[1], it.metallic) + diffuse * mix(scattered, once[1] * (it.metal_gain - 1.0), it.metallic);
    sum *= it.uncovered;
#if look.sheen
    sum += diffuse * it.sheen * sheen_albedo(it.n_dot_v, it.sheen_roughness);
#endif
    return sum;
}
