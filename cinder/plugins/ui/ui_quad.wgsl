// The vertex stage of every overlay pass: a strip of two triangles for each quad. Lengths are the frame's pixels.

#library

struct Quad {
    rect: vec4f,    // left, top, right, bottom
    sprite: vec4f,  // x, y, width and height in the atlas
    fill: vec4f,    // linear, not premultiplied
    border: vec4f,
    clip: vec4f,    // like `rect`
    radius: f32,
    border_width: f32,
    softness: f32,  // how far the edge is blurred
    textured: f32,  // 1, or 2 for the nearest texel
}

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(flat) quad: u32,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) number: u32) -> Corner {
    let quad = quads[number];
    let low = max(quad.rect.xy - quad.softness, quad.clip.xy);
    let high = max(min(quad.rect.zw + quad.softness, quad.clip.zw), low);
    let uv = mix(low, high, vec2f(f32(index & 1u), f32(index >> 1u))) / frame_size.xy;
    return Corner(vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0), number);
}
