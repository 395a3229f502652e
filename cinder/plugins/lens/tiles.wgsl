// A tile sums up about 16 by 16 pixels, so that a pixel looks only as far as something can reach it from.

// The first pixel of this tile, and the one past its last.
fn pixels_of_tile(uv: vec2f, picture: vec2u) -> vec4i {
    let tile = floor(uv * output.size);
    return vec4i(vec4f(floor(tile / output.size * vec2f(picture)), ceil((tile + 1.0) / output.size * vec2f(picture))));
}

// The least distance between the pixels of two tiles that are so far apart.
fn gap_between_tiles(offset: vec2i) -> f32 {
    return length(vec2f(max(abs(offset) - 1, vec2i(0))) * frame_constants.size / output.size);
}

fn tiles_within(pixels: f32) -> vec2i {
    return vec2i(ceil(pixels * output.size / frame_constants.size));
}
