// How a surface returns the light that reaches it. It knows nothing of where that light comes from.

#library
#include "brdf.wgsl"

struct Reflector {
    color: vec3f,
    metallic: f32,
    normal: vec3f,
    roughness: f32,
    towards_eye: vec3f,
    n_dot_v: f32,
}

fn reflector_of(shaded: Surface, towards_eye: vec3f) -> Reflector {
    var it: Reflector;
    it.color = shaded.base_color.rgb;
    it.metallic = saturate(shaded.metallic);
    it.normal = shaded.normal;
    it.roughness = clamp(shaded.roughness, MIN_ROUGHNESS, 1.0);
    it.towards_eye = towards_eye;
    it.n_dot_v = max(dot(it.normal, it.towards_eye), 1e-4);
    return it;
}

// The BRDF times the cosine, for light from one direction.
fn reflected(it: Reflector, towards_light: vec3f) -> vec3f {
    let alpha = it.roughness * it.roughness;
    let half = safe_normalize(it.towards_eye + towards_light);
    let n_dot_l = saturate(dot(it.normal, towards_light));
    let specular = distribution(it.normal, half, alpha) * visibility(n_dot_l, it.n_dot_v, alpha);
    let edge = grazing(dot(it.towards_eye, half));
    let dielectric = mix(it.color / PI, vec3f(specular), mix(DIELECTRIC_F0, 1.0, edge));
    let metal = mix(it.color, vec3f(1.0), edge) * specular;
    return mix(dielectric, metal, it.metallic) * n_dot_l;
}

#if has.brdf_table
// The share of even light that is reflected specularly, after one bounce among the microfacets and after several
// (Fdez-Aguera, "A Multiple-Scattering Microfacet Model for Real-Time Image-based Lighting", 2019).
fn specular_shares(f0: vec3f, table: vec2f) -> array<vec3f, 2> {
    let once = f0 * table.x + table.y;
    let lost = 1.0 - table.x - table.y;
    let mean_fresnel = f0 + (1.0 - f0) / 21.0;
    return array(once, once * mean_fresnel * lost / (1.0 - mean_fresnel * lost));
}
#endif

// What it returns of the mean radiance over its hemisphere, and of the radiance in its specular lobe.
fn returned(it: Reflector, diffuse: vec3f, mirrored: vec3f) -> vec3f {
#if has.brdf_table
    let table = textureSampleLevel(brdf_table, linear_clamp, vec2f(it.n_dot_v, it.roughness), 0.0).rg;
    let coat = specular_shares(vec3f(DIELECTRIC_F0), table);
    let metal = specular_shares(saturate(it.color), table);
    let scattered = coat[1] + it.color * (1.0 - coat[0] - coat[1]);
    return mirrored * mix(coat[0], metal[0], it.metallic) + diffuse * mix(scattered, metal[1], it.metallic);
#else
    return it.color * mix(diffuse, mirrored, it.metallic);
#endif
}
