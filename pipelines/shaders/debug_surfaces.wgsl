// Shows one property of each surface in place of its lighting.

#library
#include "clusters.wgsl"
#include "occlusion.wgsl"
#include "shadows.wgsl"

const MANY_LIGHTS = 128.0;  // shown as full red

// So that the value itself, not its brightness, is what a screenshot holds.
fn as_stored(value: vec3f) -> vec3f {
    return select(pow((value + 0.055) / 1.055, vec3f(2.4)), value / 12.92, value <= vec3f(0.04045));
}

// Red, green, blue, yellow, then grey.
fn numbered(number: u32) -> vec3f {
    var colors = array(vec3f(1.0, 0.1, 0.1), vec3f(0.1, 1.0, 0.1), vec3f(0.1, 0.2, 1.0), vec3f(1.0, 0.9, 0.1), vec3f(0.5));
    return colors[min(number, 4u)];
}

fn fragment(in: Fragment, shaded: Surface) -> vec4f {
    let metres = distance_of_point(in.position);
    let relief = 0.35 + 0.65 * abs(dot(in.normal, towards_camera(in.position)));
    var color = vec3f(0.05 * relief);
#if VIEW == "albedo"
    color = shaded.base_color.rgb;
#elif VIEW == "normals"
    color = as_stored(shaded.normal * 0.5 + 0.5);
#elif VIEW == "roughness"
    color = as_stored(vec3f(shaded.roughness));
#elif VIEW == "depth"
    color = as_stored(vec3f(10.0 / (10.0 + metres)));
#elif VIEW == "occlusion"
    color = as_stored(vec3f(min(shaded.occlusion, occlusion_at(in.pixel, metres))));
#elif VIEW == "lods"
    color = numbered(in.lod) * relief;
#elif VIEW == "cascades" and has.sun_shadows
    let cascade = u32(cascade_of(in.position));
    let lit = sun_visibility(in.position, in.normal, pixel_width(metres));
    color = numbered(select(4u, cascade, cascade < frame_constants.cascade_count)) * relief * mix(0.3, 1.0, lit);
#elif VIEW == "lights" and has.light_clusters
    let start = cluster_start(in.pixel / output.size, metres);
    let count = f32(light_clusters[start] + frame.light_count - light_clusters[start + 1u]);
    let heat = saturate(log2(max(count, 1.0)) / log2(MANY_LIGHTS));
    if count > 0.0 {
        color = saturate(vec3f(2.0 * heat - 1.0, 1.0 - abs(2.0 * heat - 1.0), 1.0 - 2.0 * heat)) * relief;
    }
#endif
    return vec4f(color, 1.0);
}
