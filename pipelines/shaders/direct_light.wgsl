// The light that comes straight from suns and lamps, with their shadows.

#library
#include "clusters.wgsl"
#include "reflector.wgsl"
#include "shadows.wgsl"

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
    if takes_light_from(it, towards) {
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
    if light.first_tile >= 0 && strength > 0.0 && takes_light_from(it, towards) {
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
