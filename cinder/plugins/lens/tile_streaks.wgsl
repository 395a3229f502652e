// The longest streak in each tile.

#include "tiles.wgsl"

fn fragment(uv: vec2f) -> vec4f {
    let pixels = pixels_of_tile(uv, textureDimensions(streaks));
    var longest = vec2f(0.0);
    for (var y = pixels.y; y < pixels.w; y++) {
        for (var x = pixels.x; x < pixels.z; x++) {
            let streak = textureLoad(streaks, vec2i(x, y), 0).xy;
            longest = select(longest, streak, dot(streak, streak) > dot(longest, longest));
        }
    }
    return vec4f(longest, 0.0, 0.0);
}
