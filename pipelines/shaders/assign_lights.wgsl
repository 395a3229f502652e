// Lists the lights that can reach each cluster. A full list says where it stopped, and pixels there go through all the
// remaining lights: slower, but the picture is the same.

#include "clusters.wgsl"
#include "common.wgsl"

// Whether a sphere is wholly outside a spot light's cone.
fn outside_cone(light: Light, centre: vec3f, radius: f32) -> bool {
    let cosine = -light.cone_offset / light.cone_scale;
    let offset = centre - light.position;
    let along = dot(offset, light.direction);
    let across = sqrt(max(dot(offset, offset) - along * along, 0.0));
    return across * cosine - along * sqrt(max(1.0 - cosine * cosine, 0.0)) > radius;
}

fn compute(cell: vec3u) {
    let first_uv = vec2f(cell.xy) / vec2f(CLUSTERS.xy);
    let last_uv = vec2f(cell.xy + 1u) / vec2f(CLUSTERS.xy);
    let near = select(slice_end(cell.z - 1u), 0.0, cell.z == 0u);
    let far = slice_end(cell.z);
    let corners = array(
        view_position(first_uv, near),
        view_position(last_uv, near),
        view_position(first_uv, far),
        view_position(last_uv, far),
    );
    let low = min(min(corners[0], corners[1]), min(corners[2], corners[3]));
    let high = max(max(corners[0], corners[1]), max(corners[2], corners[3]));
    let centre = (frame_constants.inverse_view * vec4f((low + high) / 2.0, 1.0)).xyz;
    let start = start_of(cell);
    var listed = 0u;
    var index = 0u;
    for (; index < frame.light_count; index++) {
        let light = lights[index];
        let position = (frame_constants.view * vec4f(light.position, 1.0)).xyz;
        let gap = position - clamp(position, low, high);
        if dot(gap, gap) > light.range * light.range {
            continue;
        }
        if light.cone_scale != 0.0 && outside_cone(light, centre, distance(low, high) / 2.0) {
            continue;
        }
        if listed == CLUSTER_STRIDE - CLUSTER_HEADER {
            atomicAdd(&overfull_clusters[0], 1u);
            break;
        }
        light_clusters[start + CLUSTER_HEADER + listed] = index;
        listed++;
    }
    light_clusters[start] = listed;
    light_clusters[start + 1u] = index;
}
