// The vertex stage of every fullscreen pass: one triangle over the whole target, on the far plane.

#library

@vertex
fn cinder_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    let corner = vec2f(f32(index & 1u), f32(index >> 1u));
    return vec4f(corner * 4.0 - 1.0, 0.0, 1.0);
}
