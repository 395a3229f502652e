// `radiance` lights a surface with whichever of the shadows, clusters, maps and occlusion its pass reads.

#library
#include "brdf.wgsl"
#include "clusters.wgsl"
#include "occlusion.wgsl"
#include "shadows.wgsl"

struct Reflector {
    color: vec3f,
    metallic: f32,
    normal: vec3f,
    roughness: f32,
    towards_eye: vec3f,
    n_dot_v: f32,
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

// A coarse level of detail may lie up to a pixel inside the mesh that cast the shadows.
fn footprint_of(in: Fragment, metres: f32) -> f32 {
    return select(0.0, pixel_width(metres), in.lod > 0u);
}

// SUNS is how many there may be, where 2 is any number. An absent sun is black.
fn from_suns(in: Fragment, it: Reflector, footprint: f32) -> vec3f {
    var sum = vec3f(0.0);
#if SUNS > 0
    let towards = frame_constants.sun_directions[0].xyz;
    sum = reflected(it, towards) * frame_constants.sun_colors[0].rgb;
#if has.sun_shadows and SUN_SHADOWS
    if dot(it.normal, towards) > 0.0 {
        sum *= sun_visibility(in.position, in.normal, footprint);
    }
#endif
#endif
#if SUNS > 1
    for (var index = 1u; index < frame.sun_count; index++) {
        sum += reflected(it, frame_constants.sun_directions[index].xyz) * frame_constants.sun_colors[index].rgb;
    }
#endif
    return sum;
}

#if has.light_clusters
// Fall-off with distance and angle as KHR_lights_punctual recommends.
fn from_light(in: Fragment, it: Reflector, light: Light, footprint: f32) -> vec3f {
    let offset = light.position - in.position;
    let squared = max(dot(offset, offset), 1e-4);
    let towards = offset * inverseSqrt(squared);
    let share = squared / (light.range * light.range);
    let cone = saturate(dot(-towards, light.direction) * light.cone_scale + light.cone_offset);
    var strength = saturate(1.0 - share * share) * cone * cone / squared;
#if has.shadow_atlas
    if light.first_tile >= 0 && strength * dot(it.normal, towards) > 0.0 {
        strength *= light_visibility(light, in.position, in.normal, footprint);
    }
#endif
    return reflected(it, towards) * light.color * strength;
}

fn from_lights(in: Fragment, it: Reflector, metres: f32) -> vec3f {
    let start = cluster_start(in.pixel / output.size, metres);
    let listed = light_clusters[start];
    let first_unlisted = light_clusters[start + 1u];
    let count = listed + frame.light_count - first_unlisted;
    let footprint = footprint_of(in, metres);
    var sum = vec3f(0.0);
    var number = 0u;
    loop {
        // Each pixel skips to its own next light in range, so that neighbours that run in step all have one to shade.
        var index = 0u;
        var reaches = false;
        loop {
            index = select(first_unlisted + number - listed, light_clusters[start + CLUSTER_HEADER + number], number < listed);
            let offset = lights[index].position - in.position;
            reaches = number < count && dot(offset, offset) < lights[index].range * lights[index].range;
            number++;
            continuing {
                break if reaches || number >= count;
            }
        }
        sum += select(vec3f(0.0), from_light(in, it, lights[index], footprint), reaches);
        continuing {
            break if number >= count;
        }
    }
    return sum;
}
#endif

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

fn from_surroundings(it: Reflector, unoccluded: f32) -> vec3f {
    var diffuse = frame_constants.ambient;
    var mirrored = frame_constants.ambient;
#if has.irradiance_cube
    diffuse += textureSampleLevel(irradiance_cube, linear_clamp, it.normal, 0.0).rgb * frame_constants.map_intensity;
#endif
#if has.reflection_cube
    let alpha = it.roughness * it.roughness;
    let direction = mix(reflect(-it.towards_eye, it.normal), it.normal, alpha * alpha);  // a rough lobe leans inwards
    let level = it.roughness * f32(textureNumLevels(reflection_cube) - 1u);
    mirrored += textureSampleLevel(reflection_cube, linear_clamp, direction, level).rgb * frame_constants.map_intensity;
#endif
    diffuse *= unoccluded;
    // Lagarde and de Rousiers, "Moving Frostbite to Physically Based Rendering", 2014.
    mirrored *= saturate(pow(max(it.n_dot_v + unoccluded, 1e-6), exp2(-16.0 * it.roughness - 1.0)) - 1.0 + unoccluded);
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

fn radiance(in: Fragment, shaded: Surface) -> vec3f {
    var it: Reflector;
    it.color = shaded.base_color.rgb;
    it.metallic = saturate(shaded.metallic);
    it.normal = shaded.normal;
    it.roughness = clamp(shaded.roughness, MIN_ROUGHNESS, 1.0);
    it.towards_eye = towards_camera(in.position);
    it.n_dot_v = max(dot(it.normal, it.towards_eye), 1e-4);
    let metres = distance_of_point(in.position);
    var sum = shaded.emissive + from_suns(in, it, footprint_of(in, metres));
#if has.light_clusters
    sum += from_lights(in, it, metres);
#endif
    return sum + from_surroundings(it, min(shaded.occlusion, occlusion_at(in.pixel, metres)));
}
