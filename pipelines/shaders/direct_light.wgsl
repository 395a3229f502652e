// The light that comes straight from suns and lamps, with their shadows.

#library
#include "clusters.wgsl"
#include "lamps.wgsl"
#include "penumbra.wgsl"
#include "reflector.wgsl"
#include "tinted_sun.wgsl"

// A coarse level of detail may lie up to a pixel inside the mesh that cast the shadows.
fn footprint_of(in: Fragment, metres: f32) -> f32 {
    return select(0.0, pixel_width(metres), in.lod > 0u);
}

fn from_sun(in: Fragment, it: Reflector, sun: u32, footprint: f32) -> vec3f {
    let towards = frame_constants.sun_directions[sun].xyz;
    var light = reflected(it, towards) * frame_constants.sun_colors[sun].rgb;
#if has.sun_shadows and SUN_SHADOWS
    if takes_light_from(it, towards) {
        light *= tinted_share(sun, in.position, share_of_sun(sun, in.position, in.normal, footprint));
    }
#endif
#if has.sun_contacts
    light *= select(1.0, textureLoad(sun_contacts, vec2i(in.pixel), 0)[sun % 4u], sun < 4u);
#endif
    return light;
}

// SUNS is how many there may be, where 2 is any number. An absent sun is black.
fn from_suns(in: Fragment, it: Reflector, footprint: f32) -> vec3f {
    var sum = vec3f(0.0);
#if SUNS > 1 and has.several_shadowed_suns
    for (var sun = 0u; sun < frame.sun_count; sun++) {
        sum += from_sun(in, it, sun, footprint);
    }
#elif SUNS > 0
    sum = from_sun(in, it, 0u, footprint);
#if SUNS > 1
    for (var sun = 1u; sun < frame.sun_count; sun++) {
        sum += reflected(it, frame_constants.sun_directions[sun].xyz) * frame_constants.sun_colors[sun].rgb;
    }
#endif
#endif
    return sum;
}

#if has.light_clusters
fn from_light(in: Fragment, it: Reflector, light: Light, footprint: f32) -> vec3f {
    let arriving = arriving_from(light, in.position);
    var strength = arriving.strength;
#if has.shadow_atlas
    if light.first_tile >= 0 && strength > 0.0 && takes_light_from(it, arriving.towards) {
        strength *= share_of_lamp(light, in.position, in.normal, footprint);
    }
#endif
    return reflected(it, arriving.towards) * light.color * strength;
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
