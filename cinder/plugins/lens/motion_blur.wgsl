// The mean of a pixel over the time that the shutter is open, in two layers: its own surface with what that uncovers,
// and what passes before it. Nothing is smeared over what is nearer.

#include "cinder:common.wgsl"
#include "streaks.wgsl"

fn color_at(texel: vec2i) -> vec4f {
    let color = textureLoad(hdr, texel, 0);
    return vec4f(finite(color.rgb), color.a);
}

fn texel_at(pixel: vec2f) -> vec2i {
    return vec2i(clamp(pixel, vec2f(0.0), output.size - 0.5));
}

// From 0 for what moves with this surface, to 1.
fn unlikeness(other: vec3f, own: vec3f) -> f32 {
    return saturate(min(distance(other.xy, own.xy), length(other.xy + own.xy)) / (STILL + 0.15 * length(own.xy)) - 1.0);
}

fn is_before(other: vec3f, own: vec3f) -> bool {
    return other.z < own.z || (other.z == own.z && length(other.xy) > length(own.xy));
}

// Steps of one pixel along a streak's longer axis, or as few longer ones as TAPS allows, each way from a pixel.
struct Walk {
    stride: vec2f,
    steps: i32,
    start: f32,
}

fn walk_along(streak: vec2f, pixel: vec2f) -> Walk {
    let longer = max(abs(streak.x), abs(streak.y));
    let pixels = max(2.0 * longer / TAPS, 1.0);
    let noise = fract(52.9829189 * fract(dot(pixel, vec2f(0.06711056, 0.00583715)))) - 0.5;  // Jimenez, 2014
    return Walk(streak / longer * pixels, i32(ceil(longer / pixels + 0.5)), noise * saturate(pixels - 1.0));
}

// The share of the shutter's time that a step stands for, where a streak of this length passes it.
fn share_of_step(walk: Walk, step: f32, streak: f32) -> f32 {
    let reach = max(streak / length(walk.stride), 1e-3);
    return max(min(step + 0.5, reach) - max(step - 0.5, -reach), 0.0) / (2.0 * reach);
}

// What the surface hides is taken to look like the nearest that shows beside it.
fn own_layer(pixel: vec2f, own: vec3f) -> vec4f {
    let walk = walk_along(own.xy, pixel);
    var surface = color_at(vec2i(pixel)) * 1e-4;
    var behind = vec4f(0.0);
    var shares = vec2f(1e-4, 0.0);
    var nearness = 1e-20;
    for (var index = -walk.steps; index <= walk.steps; index++) {
        let step = f32(index) + walk.start;
        let texel = texel_at(pixel + walk.stride * step);
        let other = textureLoad(streaks, texel, 0).xyz;
        let color = color_at(texel);
        let unlike = unlikeness(other, own);
        let parts = share_of_step(walk, step, length(own.xy)) * vec2f(1.0 - unlike, unlike * f32(!is_before(other, own)));
        let near = parts.y / (1.0 + step * step);
        surface += color * parts.x;
        behind += color * near;
        shares += parts;
        nearness += near;
    }
    return (surface + behind / nearness * shares.y) / (shares.x + shares.y);
}

fn covered(color: vec4f, pixel: vec2f, own: vec3f, longest: vec2f) -> vec4f {
    let walk = walk_along(longest, pixel);
    var light = vec4f(0.0);
    var share = 0.0;
    for (var index = -walk.steps; index <= walk.steps; index++) {
        let step = f32(index) + walk.start;
        let texel = texel_at(pixel + walk.stride * step);
        let other = textureLoad(streaks, texel, 0).xyz;
        let along = abs(dot(other.xy, normalize(longest)));
        let weight = unlikeness(other, own) * share_of_step(walk, step, along) * f32(along > STILL && is_before(other, own));
        if weight > 0.0 {
            light += color_at(texel) * weight;
            share += weight;
        }
    }
    return light / max(share, 1.0) + color * saturate(1.0 - share);
}

fn fragment(uv: vec2f) -> vec4f {
    let pixel = floor(uv * output.size) + 0.5;
    let longest = textureLoad(streak_reach, vec2i(uv * vec2f(textureDimensions(streak_reach))), 0).xy;
    let own = textureLoad(streaks, vec2i(pixel), 0).xyz;
    var color = color_at(vec2i(pixel));
    if length(own.xy) > STILL {
        color = own_layer(pixel, own);
    }
    if length(longest) > STILL {
        color = covered(color, pixel, own, longest);
    }
    return color;
}
