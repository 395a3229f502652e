// A whole grid of tiles on one quad, so that there are no edges to crack. A texel of `tiles` is a frame and its flips.

#include "sprite_sheet.wgsl"

const FLIP_X = 4u;
const FLIP_Y = 2u;
const FLIP_DIAGONAL = 1u;

fn shape(v: Vertex, own: Own) -> Vertex {
    var placed = form_on_plane(v, v.axes, v.uv * own.size * vec2f(1.0, -1.0));
    placed.color *= own.color;
    placed.notes[0] = own.grid;
    placed.notes[1].x = own.is_nearest;
    return placed;
}

fn paint(in: Fragment, standard: Surface) -> Surface {
    let count = vec2f(textureDimensions(tiles_texture));
    let place = in.uv * count;
    let across = dpdx(place);
    let down = dpdy(place);
    let cell = clamp(floor(place + TEXEL_BIAS * (abs(across) + abs(down))), vec2f(0.0), count - 1.0);
    let tile = textureLoad(tiles_texture, vec2i(cell), 0);
    let flips = u32(tile.y);
    var uv = select(place - cell, 1.0 - (place - cell), vec2((flips & FLIP_X) != 0u, (flips & FLIP_Y) != 0u));
    uv = select(uv, uv.yx, (flips & FLIP_DIAGONAL) != 0u);
    var painted = standard;
    painted.base_color *= sample_frame(in.notes[0], u32(max(tile.x, 0.0)), uv, across, down, in.notes[1].x > 0.0);
    painted.base_color.a *= f32(tile.x >= 0.0);
    return painted;
}
