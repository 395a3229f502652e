// Which surface a pixel is blurred as.

#include "cinder:common.wgsl"

fn metres_at(texel: vec2i) -> f32 {
    let blended = textureLoad(blended_surfaces, texel, 0);
    return select(distance_of_depth(textureLoad(depth, texel, 0)), blended.z, blended.a > 0.0);
}

// Antialiasing has put an outline's colour into the pixels beside it, so those go with the nearer surface.
fn leading_texel(centre: vec2i) -> vec2i {
    var nearest = centre;
#if SMOOTHED
    var least = metres_at(centre);
    for (var index = 0; index < 9; index++) {
        let texel = clamp(centre + vec2i(index % 3, index / 3) - 1, vec2i(0), vec2i(output.size) - 1);
        let metres = metres_at(texel);
        nearest = select(nearest, texel, metres < least);
        least = min(least, metres);
    }
#endif
    return nearest;
}
