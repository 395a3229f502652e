// What fog does to a colour that is seen through it.
//
// `fog_light` has what the fog scatters towards the camera from suns and lamps, for every second pixel. Its alpha is the
// opacity of the fog before that pixel's surface. Layer n has the light of the first ((n + 1) / 4)^2 of that opacity.

#library
#include "common.wgsl"
#include "fog_density.wgsl"

#if has.fog_light
// Of one texel, up to a share of its opacity.
fn fog_light_within(texel: vec2i, share: f32) -> vec3f {
    let layer = min(i32(sqrt(share) * f32(FOG_LAYERS)), FOG_LAYERS - 1);
    let ends = vec2f(f32(layer), f32(layer + 1)) / f32(FOG_LAYERS);
    let before = textureLoad(fog_light, texel, max(layer - 1, 0), 0).rgb * f32(layer > 0);
    let after = textureLoad(fog_light, texel, layer, 0).rgb;
    return mix(before, after, (min(share, 1.0) - ends.x * ends.x) / (ends.y * ends.y - ends.x * ends.x)) * max(share, 1.0);
}

// Before a point in view. Of the four nearest texels, those with as much fog before them count most.
fn fog_light_before(point: vec3f, opacity: f32) -> vec3f {
    let at = uv_of_clip(frame_constants.view_projection * vec4f(point, 1.0)) * frame_constants.size / 2.0 - 0.25;
    let last = vec2i(textureDimensions(fog_light)) - 1;
    var sum = vec4f(0.0);
    for (var corner = 0; corner < 4; corner++) {
        let place = floor(at) + vec2f(vec2i(corner % 2, corner / 2));
        let texel = clamp(vec2i(place), vec2i(0), last);
        let share = opacity / max(textureLoad(fog_light, texel, 0, 0).a, 1e-7);
        let nearness = 1.0 - abs(at - place);
        let unlike = abs(log(max(share, 1e-6))) + 0.05;
        sum += vec4f(fog_light_within(texel, share), 1.0) * (nearness.x * nearness.y + 0.002) / (unlike * unlike);
    }
    return sum.rgb / sum.a;
}
#endif

// What reaches `origin` of a colour that is so many metres along a ray. In a pass that reads `fog_light`, the ray must be
// one of the camera's.
fn fogged(color: vec3f, origin: vec3f, direction: vec3f, metres: f32) -> vec3f {
    let thickness = optical_depth(origin, direction, metres);
    var result = mix(frame_constants.fog_color, color, exp(-thickness));
#if has.fog_light
    result += fog_light_before(origin + direction * metres, opacity_of(thickness));
#endif
    return result;
}
