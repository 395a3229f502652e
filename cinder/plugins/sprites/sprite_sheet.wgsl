// Samples one frame of a sheet, and never its neighbours. `grid` is its columns, rows, margin and spacing.

const TEXEL_BIAS = 1.0 / 512.0;  // decides a pixel whose centre is just on the edge between two texels

// `uv` is within the frame, and `across` and `down` say how it changes from one pixel to the next.
fn sample_frame(grid: vec4f, number: u32, uv: vec2f, across: vec2f, down: vec2f, is_nearest: bool) -> vec4f {
    let size = vec2f(textureDimensions(sheet_texture));
    let cell = max((size - 2.0 * grid.z - grid.w * (grid.xy - 1.0)) / grid.xy, vec2f(1.0));
    let place = vec2u(number % u32(grid.x), number / u32(grid.x) % u32(grid.y));
    let low = grid.z + vec2f(place) * (cell + grid.w);
    let texel = low + uv * cell;
    let first = ceil(low - TEXEL_BIAS);
    let end = max(floor(low + cell + TEXEL_BIAS), first + 1.0);
    let wanted = log2(max(max(length(across * cell), length(down * cell)), 1.0));
    if is_nearest && wanted <= 1.0 + TEXEL_BIAS {
        return textureLoad(sheet_texture, vec2i(min(clamp(texel + TEXEL_BIAS, first, end - 1.0), size - 1.0)), 0);
    }
    // Up to the level `clean`, no texel of a mip lies across the frame's edge. Past it, more of the edge is left out.
    let edges = vec2u(first) | vec2u(end) | vec2u(size);
    let is_whole = all(end - first == size);
    let clean = select(f32(countTrailingZeros(edges.x | edges.y)), 16.0, is_whole);
    let level = min(wanted, max(clean, floor(log2(min(cell.x, cell.y) / 4.0))));
    let inset = select(2.0, 0.5, ceil(level) <= clean) * exp2(ceil(level)) * f32(!is_whole);
    let inside = min(max(texel, first + inset), end - inset);
    return textureSampleLevel(sheet_texture, linear_clamp, inside / size, level);
}
