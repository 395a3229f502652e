// Marks, for each column, row and slice of the clusters, the lights that reach into it. A thread fills one word.

#include "clusters.wgsl"
#include "common.wgsl"

// How far a point in view space is to the right of, and above, the planes through a place in the picture.
fn past(point: vec3f, uv: vec2f) -> vec2f {
    let slope = view_position(uv, 1.0).xy;
    return select((point.xy + slope * point.z) * inverseSqrt(1.0 + slope * slope), point.xy - slope, frame_constants.orthographic != 0u);
}

// How far outside the band a point is.
fn distance_from(band: u32, point: vec3f) -> f32 {
    let column = f32(band);
    let row = column - f32(CLUSTERS.x);
    let first = past(point, vec2f(column, row) / vec2f(CLUSTERS.xy));
    let last = past(point, vec2f(column + 1.0, row + 1.0) / vec2f(CLUSTERS.xy));
    let depths = slice_span(band - CLUSTERS.x - CLUSTERS.y);
    let in_picture = select(max(first.y, -last.y), max(-first.x, last.x), band < CLUSTERS.x);
    return select(max(depths.x + point.z, -point.z - depths.y), in_picture, band < CLUSTERS.x + CLUSTERS.y);
}

fn compute(id: vec3u) {
    let first = id.y * 32u;
    var marks = 0u;
    for (var index = first; index < min(first + 32u, frame.light_count); index++) {
        let point = (frame_constants.view * vec4f(lights[index].position, 1.0)).xyz;
        marks |= u32(distance_from(id.x, point) <= lights[index].range) << (index - first);
    }
    light_bands[id.x * BAND_WORDS + id.y] = marks;
}
