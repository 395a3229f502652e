// Blends the smoothed level below into this one. A greater `spread` gives the wide levels more of the glow.

fn fragment(uv: vec2f) -> vec4f {
    var sum = vec3f(0.0);
    for (var tap = 0; tap < 4; tap++) {
        let offset = (vec2f(f32(tap & 1), f32(tap >> 1u)) - 0.5) * 2.0 / output.size;
        sum += textureSampleLevel(bloom_chain, linear_clamp, uv + offset, 0.0).rgb;
    }
    return vec4f(sum / 4.0, params.spread);
}
