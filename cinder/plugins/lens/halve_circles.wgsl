// A texel has the circle of the nearest surface in it, so that no colour of that spreads as part of what is behind.

fn fragment(uv: vec2f) -> vec4f {
    let size = vec2f(textureDimensions(focus_circles));
    let first = vec2i((uv - 0.499 / output.size) * size);
    let last = vec2i((uv + 0.499 / output.size) * size);
    var nearest = 1e4;
    for (var y = first.y; y <= last.y; y++) {
        for (var x = first.x; x <= last.x; x++) {
            nearest = min(nearest, textureLoad(focus_circles, vec2i(x, y), 0).r);
        }
    }
    return vec4f(nearest);
}
