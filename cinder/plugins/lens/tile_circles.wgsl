// Of a tile's blurred pixels: the nearest circle, the widest, and a bit for each mip that they are drawn from.

#include "circles.wgsl"
#include "tiles.wgsl"

fn fragment(uv: vec2f) -> vec4f {
    let pixels = pixels_of_tile(uv, textureDimensions(focus_circles));
    var nearest = 1e4;
    var widest = 0.0;
    var levels = 0u;
    for (var y = pixels.y; y < pixels.w; y++) {
        for (var x = pixels.x; x < pixels.z; x++) {
            let circle = textureLoad(focus_circles, vec2i(x, y), 0).r;
            if abs(circle) > SHARP {
                nearest = min(nearest, circle);
                widest = max(widest, abs(circle));
                levels |= 1u << u32(level_of_circle(circle));
            }
        }
    }
    return vec4f(nearest, widest, f32(levels), 0.0);
}
