// As the tiles, but of all the circles that reach into each.

#include "circles.wgsl"
#include "tiles.wgsl"

fn fragment(uv: vec2f) -> vec4f {
    let centre = vec2i(uv * output.size);
    let far = tiles_within(1.25 * WIDEST_CIRCLE * frame_constants.size.y + 1.0);
    var nearest = 1e4;
    var widest = 0.0;
    var levels = 0u;
    for (var y = max(centre.y - far.y, 0); y <= min(centre.y + far.y, i32(output.size.y) - 1); y++) {
        for (var x = max(centre.x - far.x, 0); x <= min(centre.x + far.x, i32(output.size.x) - 1); x++) {
            let tile = textureLoad(focus_tiles, vec2i(x, y), 0);
            if gap_between_tiles(vec2i(x, y) - centre) < 1.25 * tile.y {  // a mip's texels widen a circle
                nearest = min(nearest, tile.x);
                widest = max(widest, tile.y);
                levels |= u32(tile.z);
            }
        }
    }
    return vec4f(nearest, widest, f32(levels), 0.0);
}
