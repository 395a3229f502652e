// One frame of a sheet on a quad.

#include "sprite_sheet.wgsl"

fn shape(v: Vertex, own: Own) -> Vertex {
    let axes = form_axes(v, own.is_billboard > 0.0, own.is_upright > 0.0);
    // A flip swaps the picture's sides, and not the quad's, so that its front stays its front.
    let low = min(own.corners.xy, own.corners.zw);
    let high = max(own.corners.xy, own.corners.zw);
    var placed = form_on_plane(v, axes, mix(vec2f(low.x, high.y), vec2f(high.x, low.y), v.uv));
    placed.uv = select(v.uv, 1.0 - v.uv, own.corners.zw < own.corners.xy);
    placed.color *= own.color;
    placed.notes[0] = own.grid;
    placed.notes[1] = vec4f(own.frame, own.is_nearest, 0.0, 0.0);
    return placed;
}

fn paint(in: Fragment, standard: Surface) -> Surface {
    var painted = standard;
    let frame_number = u32(in.notes[1].x);
    painted.base_color *= sample_frame(in.notes[0], frame_number, in.uv, dpdx(in.uv), dpdy(in.uv), in.notes[1].y > 0.0);
    return painted;
}
