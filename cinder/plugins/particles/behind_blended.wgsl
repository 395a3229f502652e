// Puts a particle behind the blended surfaces that have been drawn already. Where those add G to the picture and let T
// of it through, a particle of colour C and cover A under them gives what one of colour T C + A G gives over them.

#library
#include "cinder:common.wgsl"

const SAME_DEPTH = 1e-4;  // as a share of the distance. A particle that is level with a surface is on top
const HALF_ERROR = 0.003;  // the most that blending in half floats is out by, as a share

fn under(layers: vec4f, color: vec4f) -> vec4f {
    return vec4f(color.rgb * (1.0 - layers.a) + layers.rgb * color.a, color.a);
}

// From 0 to 1 as the particle goes through a surface.
fn share_behind(metres: f32, surface: f32, softness: f32) -> f32 {
    return saturate((metres - surface - SAME_DEPTH * abs(surface)) / max(softness, 1e-6));
}

fn behind_blended(pixel: vec2f, position: vec3f, softness: f32, color: vec4f) -> vec4f {
    var result = color;
#if has.nearest_cover_depth
    let metres = distance_of_point(position);
    let found = textureLoad(nearest_cover_depth, vec2i(pixel), 0);
    let nearest_metres = found.x + found.y;
    if found.z > 0.0 && metres > nearest_metres {
        let nearest = vec4f(textureLoad(nearest_cover, vec2i(pixel), 0).rgb, found.z);
        let whole = textureLoad(whole_cover, vec2i(pixel), 0);
        let weighted = textureLoad(whole_cover_depth, vec2i(pixel), 0).x;
        let weighted_rest = weighted + HALF_ERROR * abs(weighted) - nearest.a * nearest_metres;
        let rest_metres = max(weighted_rest / max(whole.a - nearest.a, 1e-3), nearest_metres);
        let before = mix(nearest, whole, share_behind(metres, rest_metres, softness));
        result = under(before * share_behind(metres, nearest_metres, softness), color);
    }
#endif
    return result;
}
