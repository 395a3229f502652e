// Averages `fog_light` over one period of its pattern, along one axis, but not across edges in depth.

const TOLERANCE = 0.5;  // as a logarithm of the ratio of two texels' opacities

fn fragment(uv: vec2f) -> vec4f {
    let centre = vec2i(uv * output.size);
    let own = max(textureLoad(fog_light, centre, output.layer, 0).a, 1e-7);
    var sum = vec4f(0.0);
    for (var step = -2; step <= 2; step++) {
        let texel = centre + step * select(vec2i(1, 0), vec2i(0, 1), DOWN);
        let other = textureLoad(fog_light, clamp(texel, vec2i(0), vec2i(output.size) - 1), output.layer, 0);
        let ratio = own / max(other.a, 1e-7);
        let weight = select(1.0, 0.5, abs(step) == 2) * saturate(2.0 - 2.0 * abs(log(ratio)) / TOLERANCE);
        sum += vec4f(other.rgb * ratio, 1.0) * weight;
    }
    return vec4f(sum.rgb / sum.a, own);
}
