// The view is cut into a grid of clusters, in slices that deepen with distance. Each has a list of lights:
// how many are listed, the first light that there was no room to consider, and then the listed lights' indices.

#library

const CLUSTERS = vec3u(32u, 18u, 24u);
const CLUSTER_STRIDE = 128u;
const CLUSTER_HEADER = 2u;
// A band is a column, a row or a slice of the grid, in that order. It has a bit for each of the first 8,192 lights.
const BAND_WORDS = 256u;

// How many times deeper each slice ends than the one before, as a power of 2.
fn slice_growth() -> f32 {
    return frame_constants.light_depths.y / f32(CLUSTERS.z - 1u);
}

// The metres at which it starts and ends.
fn slice_span(slice: u32) -> vec2f {
    let ends = frame_constants.light_depths.x * exp2(slice_growth() * (f32(slice) - vec2f(1.0, 0.0)));
    return vec2f(select(ends.x, 0.0, slice == 0u), ends.y);
}

fn start_of(cell: vec3u) -> u32 {
    return ((cell.z * CLUSTERS.y + cell.y) * CLUSTERS.x + cell.x) * CLUSTER_STRIDE;
}

fn cluster_start(uv: vec2f, metres: f32) -> u32 {
    let slice = ceil(log2(max(metres / frame_constants.light_depths.x, 1.0)) / slice_growth());
    return start_of(min(vec3u(vec2u(uv * vec2f(CLUSTERS.xy)), u32(slice)), CLUSTERS - 1u));
}
