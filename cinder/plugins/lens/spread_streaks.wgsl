// The longest streak that reaches into each tile.

#include "streaks.wgsl"
#include "tiles.wgsl"

fn fragment(uv: vec2f) -> vec4f {
    let centre = vec2i(uv * output.size);
    let far = tiles_within(LONGEST_STREAK * frame_constants.size.y);
    var longest = vec2f(0.0);
    for (var y = max(centre.y - far.y, 0); y <= min(centre.y + far.y, i32(output.size.y) - 1); y++) {
        for (var x = max(centre.x - far.x, 0); x <= min(centre.x + far.x, i32(output.size.x) - 1); x++) {
            let streak = textureLoad(streak_tiles, vec2i(x, y), 0).xy;
            let offset = vec2i(x, y) - centre;
            let aside = abs(f32(offset.x) * streak.y - f32(offset.y) * streak.x);
            let reaches = gap_between_tiles(offset) < length(streak) && aside < 0.99 * (abs(streak.x) + abs(streak.y));
            longest = select(longest, streak, reaches && length(streak) > length(longest));
        }
    }
    return vec4f(longest, 0.0, 0.0);
}
