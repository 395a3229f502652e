// Fast approximate antialiasing (Lottes, 2009): find an edge, walk along it to its ends, and from where this pixel
// lies between them work out how much of it the other side covers.

#include "common.wgsl"

const LEAST_CONTRAST = 0.04;
const LEAST_RELATIVE_CONTRAST = 0.125;
const SMALL_DETAIL_BLEND = 0.6;
const WALK_STEPS = 6;

fn color_at(uv: vec2f) -> vec4f {
#if has.camera_coverage
    return vec4f(textureSampleLevel(camera_coverage, linear_clamp, uv, 0.0).r);
#else
    return textureSampleLevel(ldr, linear_clamp, uv, 0.0);
#endif
}

// Sprites, texts and lines have the edges that they should, and so have the pixels beside them.
fn is_left_sharp(uv: vec2f) -> bool {
#if has.flat_marks
    let half = 0.5 / output.size;
    let upper = textureGather(0, flat_marks, nearest_clamp, uv - half);
    let lower = textureGather(0, flat_marks, nearest_clamp, uv + half);
    return any(max(upper, lower) > vec4f(0.25));
#else
    return false;
#endif
}

// Roughly as it is perceived.
fn brightness_at(uv: vec2f) -> f32 {
    return sqrt(max(luminance(color_at(uv).rgb), 0.0));
}

// The distance in pixels to the edge's end, and how the brightness there differs from the edge's.
fn walk(start: vec2f, heading: vec2f, on_edge: f32, threshold: f32) -> vec2f {
    var found = vec2f(0.0);
    for (var number = 0; number < WALK_STEPS && abs(found.y) < threshold; number++) {
        found.x += max(f32(number) - 0.5, 1.0);
        found.y = brightness_at(start + heading * found.x) - on_edge;
    }
    return found;
}

// How far to move the sample, in uv. `sides` are left, right, up and down.
fn shift_of(uv: vec2f, centre: f32, sides: vec4f, contrast: f32) -> vec2f {
    let texel = 1.0 / output.size;
    let upper = vec2f(brightness_at(uv - texel), brightness_at(uv + texel * vec2f(1.0, -1.0)));
    let lower = vec2f(brightness_at(uv + texel * vec2f(-1.0, 1.0)), brightness_at(uv + texel));
    let bends_down = abs(vec3f(upper, sides.z) + vec3f(lower, sides.w) - 2.0 * vec3f(sides.xy, centre));
    let bends_across = abs(vec3f(upper.x, lower.x, sides.x) + vec3f(upper.y, lower.y, sides.y) - 2.0 * vec3f(sides.zw, centre));
    let horizontal = dot(bends_down - bends_across, vec3f(1.0, 1.0, 2.0)) >= 0.0;
    let pair = select(sides.xy, sides.zw, horizontal);
    let first_is_beyond = abs(pair.x - centre) >= abs(pair.y - centre);
    let beyond = select(pair.y, pair.x, first_is_beyond);
    let along = texel * select(vec2f(0.0, 1.0), vec2f(1.0, 0.0), horizontal);
    let across = (texel - along) * select(1.0, -1.0, first_is_beyond);
    let on_edge = sqrt((centre * centre + beyond * beyond) / 2.0);  // filtering mixes the two in linear light
    let threshold = abs(beyond - centre) / 5.0;
    let ahead = walk(uv + across / 2.0, along, on_edge, threshold);
    let behind = walk(uv + across / 2.0, -along, on_edge, threshold);
    let nearer = select(behind, ahead, ahead.x < behind.x);
    let covered = select(0.0, 0.5 - nearer.x / (ahead.x + behind.x), (nearer.y < 0.0) != (centre < on_edge));
    let mean = dot(2.0 * sides + vec4f(upper, lower), vec4f(1.0 / 12.0));
    let lone = smoothstep(0.0, 1.0, abs(mean - centre) / contrast);
    return across * max(covered, lone * lone * SMALL_DETAIL_BLEND);
}

fn fragment(uv: vec2f) -> vec4f {
    let texel = 1.0 / output.size;
#if has.camera_coverage
    var color = vec4f(textureLoad(camera_coverage, vec2i(uv * output.size), 0).r);
#else
    var color = textureLoad(ldr, vec2i(uv * output.size), 0);
#endif
    let centre = sqrt(max(luminance(color.rgb), 0.0));
    let sides = vec4f(
        brightness_at(uv - vec2f(texel.x, 0.0)),
        brightness_at(uv + vec2f(texel.x, 0.0)),
        brightness_at(uv - vec2f(0.0, texel.y)),
        brightness_at(uv + vec2f(0.0, texel.y)),
    );
    let brightest = max(centre, max(largest(sides.xyz), sides.w));
    let contrast = brightest - min(centre, min(-largest(-sides.xyz), sides.w));
    if contrast >= max(LEAST_CONTRAST, brightest * LEAST_RELATIVE_CONTRAST) && !is_left_sharp(uv) {
        color = color_at(uv + shift_of(uv, centre, sides, contrast));
    }
    return color;
}
