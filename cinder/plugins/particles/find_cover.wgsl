// What the blended surfaces add to each pixel, and how far away they are: the nearest alone, and all together. They come
// from far to near, so a target that is given an alpha of 1 ends with the nearest.

#include "cinder:shading.wgsl"

const LEAST_ALPHA = 0.004;

fn fragment(in: Fragment, shaded: Surface) -> Targets {
    let color = shade(in, shaded);
    if color.a < LEAST_ALPHA {
        discard;
    }
    let metres = distance_of_point(in.position);
    let roughly = bitcast<f32>(bitcast<u32>(metres) & 0xffffe000u);  // as much as a half float holds
    var targets: Targets;
    targets.nearest_cover = vec4f(color.rgb * color.a, 1.0);
    targets.nearest_cover_depth = vec4f(roughly, metres - roughly, color.a, 1.0);
    targets.whole_cover = color;
    targets.whole_cover_depth = vec4f(metres, 0.0, 0.0, color.a);
    return targets;
}
