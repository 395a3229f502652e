// The view is cut into a grid of clusters, in slices that deepen with distance. Each has a list of lights:
// how many are listed, the first light that there was no room to consider, and then the listed lights' indices.

const CLUSTERS = vec3u(16u, 9u, 24u);
const CLUSTER_STRIDE = 128u;
const CLUSTER_HEADER = 2u;
const FIRST_SLICE_END = 0.5;  // metres

// How many times deeper each slice ends than the one before, as a power of 2.
fn slice_growth() -> f32 {
    return log2(frame_constants.light_reach / FIRST_SLICE_END) / f32(CLUSTERS.z - 1u);
}

fn slice_end(slice: u32) -> f32 {
    return FIRST_SLICE_END * exp2(slice_growth() * f32(slice));
}

fn start_of(cell: vec3u) -> u32 {
    return ((cell.z * CLUSTERS.y + cell.y) * CLUSTERS.x + cell.x) * CLUSTER_STRIDE;
}

fn cluster_start(uv: vec2f, metres: f32) -> u32 {
    let slice = ceil(log2(max(metres / FIRST_SLICE_END, 1.0)) / slice_growth());
    return start_of(min(vec3u(vec2u(uv * vec2f(CLUSTERS.xy)), u32(slice)), CLUSTERS - 1u));
}
