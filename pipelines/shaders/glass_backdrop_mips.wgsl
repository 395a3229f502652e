// Halves the level above, with four bilinear taps that weigh its texels 1, 3, 3, 1 along each axis.

fn fragment(uv: vec2f) -> vec4f {
    var sum = vec4f(0.0);
    for (var tap = 0; tap < 4; tap++) {
        let offset = (vec2f(f32(tap & 1), f32(tap >> 1u)) - 0.5) * 0.75 / output.size;
        sum += textureSampleLevel(glass_backdrop, linear_clamp, uv + offset, 0.0);
    }
    return sum / 4.0;
}
