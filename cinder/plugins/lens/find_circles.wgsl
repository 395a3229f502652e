// The thin lens's circle of confusion for each pixel.

#include "circles.wgsl"
#include "surfaces.wgsl"

fn fragment(uv: vec2f) -> Targets {
    let texel = vec2i(uv * output.size);
    let metres = metres_at(leading_texel(texel));
    let defocus = (metres - params.focus) / select(metres, params.focus, frame_constants.orthographic != 0u);
    let color = textureLoad(hdr, texel, 0);
    var targets: Targets;
    targets.focus_circles = vec4f(clamp(params.far_blur * defocus, -WIDEST_CIRCLE, WIDEST_CIRCLE) * output.size.y);
    targets.focus_colors = vec4f(finite(color.rgb), color.a);
    return targets;
}
