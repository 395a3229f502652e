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

// A bit for each of 32 lights that is in all three of a cluster's bands.
fn candidates(cell: vec3u, word: u32) -> u32 {
#if has.light_bands
    let places = (cell + vec3u(0u, CLUSTERS.x, CLUSTERS.x + CLUSTERS.y)) * BAND_WORDS + word;
    return select(0xffffffffu, light_bands[places.x] & light_bands[places.y] & light_bands[places.z], word < BAND_WORDS);
#else
    return 0xffffffffu;
#endif
}

// The first candidate from `start` on; there is none if that is past the last light.
fn next_candidate(cell: vec3u, start: u32) -> u32 {
    var word = start / 32u;
    var marks = 0u;
    var wanted = 0xffffffffu << (start % 32u);
    loop {
        marks = candidates(cell, word) & wanted;
        wanted = 0xffffffffu;
        word++;
        continuing {
            break if marks != 0u || word * 32u >= frame.light_count;
        }
    }
    return word * 32u - 32u + countTrailingZeros(marks);
}

fn compute(cell: vec3u) {
    let first_uv = vec2f(cell.xy) / vec2f(CLUSTERS.xy);
    let last_uv = vec2f(cell.xy + 1u) / vec2f(CLUSTERS.xy);
    let depths = slice_span(cell.z);
    let corners = array(
        view_position(first_uv, depths.x),
        view_position(last_uv, depths.x),
        view_position(first_uv, depths.y),
        view_position(last_uv, depths.y),
    );
    let low = min(min(corners[0], corners[1]), min(corners[2], corners[3]));
    let high = max(max(corners[0], corners[1]), max(corners[2], corners[3]));
    let centre = (frame_constants.inverse_view * vec4f((low + high) / 2.0, 1.0)).xyz;
    let start = start_of(cell);
    let count = frame.light_count;
    var listed = 0u;
    var index = next_candidate(cell, 0u);
    for (; index < count; index = next_candidate(cell, index + 1u)) {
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
            break;
        }
        light_clusters[start + CLUSTER_HEADER + listed] = index;
        listed++;
    }
    if index < count {
        atomicAdd(&overfull_clusters[0], 1u);
    }
    light_clusters[start] = listed;
    light_clusters[start + 1u] = min(index, count);
}
