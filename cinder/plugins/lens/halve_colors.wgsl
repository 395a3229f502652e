// The mean of the texels that each one covers, by their areas, so that a point keeps its light at any size of picture.

fn fragment(uv: vec2f) -> vec4f {
    let size = vec2f(textureDimensions(focus_colors));
    let low = floor(uv * output.size) * size / output.size;
    let high = low + size / output.size;
    var sum = vec4f(0.0);
    for (var index = 0; index < 9; index++) {
        let corner = floor(low) + vec2f(vec2i(index % 3, index / 3));
        let covered = saturate(min(high, corner + 1.0) - max(low, corner));
        sum += textureLoad(focus_colors, vec2i(min(corner, size - 1.0)), 0) * covered.x * covered.y;
    }
    return sum / ((high.x - low.x) * (high.y - low.y));
}
