// Temporal antialiasing: mixes each jittered frame into last frame's result, fetched along the motion vectors and held
// within the colours that are nearby now. The mixing is on compressed colours, so that highlights do not flicker.
// The history is dropped where it was of a surface that has moved away, and where the light has plainly changed.

#include "common.wgsl"

const MARK_WEIGHT = 2.0;  // a sprite, text or line that covers half a pixel leaves it no history
const SLIP_PIXELS = vec2f(0.1, 0.6);  // a frame; surfaces whose motions differ by the second share no history
const SLIP_OF_SPEED = 0.15;  // what one surface's motion may change by, as a share of it
const CHANGE_DEVIATIONS = vec2f(0.6, 1.2);  // jitter moves a neighbourhood's mean by less than the first
const LEAST_DEVIATION = 0.004;

fn compressed(color: vec3f) -> vec3f {
    return color / (1.0 + largest(color) * frame_constants.exposure);
}

fn expanded(color: vec3f) -> vec3f {
    return color / max(1.0 - largest(color) * frame_constants.exposure, 1e-5);
}

// Brightness and two colour differences (YCoCg), in which a range of greys holds no colour.
fn opponents(color: vec3f) -> vec3f {
    return color * mat3x3f(0.25, 0.5, 0.25, 0.5, 0.0, -0.5, -0.25, 0.5, -0.25);
}

fn color_of_opponents(parts: vec3f) -> vec3f {
    return parts * mat3x3f(1.0, 1.0, -1.0, 1.0, 0.0, 1.0, 1.0, -1.0, -1.0);
}

// Catmull-Rom filtering in five bilinear taps, which keeps a moving picture from going soft.
fn history_at(uv: vec2f) -> vec4f {
    let centre = floor(uv * output.size - 0.5) + 0.5;
    let t = uv * output.size - centre;
    let before = t * (t * (1.0 - 0.5 * t) - 0.5);
    let after = t * t * (0.5 * t - 0.5);
    let inner = 1.0 - before - after;
    let middle = centre + t * (0.5 + t * (2.0 - 1.5 * t)) / inner;
    var taps = array(
        vec3f(middle, inner.x * inner.y),
        vec3f(centre.x - 1.0, middle.y, before.x * inner.y),
        vec3f(centre.x + 2.0, middle.y, after.x * inner.y),
        vec3f(middle.x, centre.y - 1.0, inner.x * before.y),
        vec3f(middle.x, centre.y + 2.0, inner.x * after.y),
    );
    var sum = vec4f(0.0);
    var total = 0.0;
    for (var index = 0; index < 5; index++) {
        sum += textureSampleLevel(previous_taa_history, linear_clamp, taps[index].xy / output.size, 0.0) * taps[index].z;
        total += taps[index].z;
    }
    return max(sum / total, vec4f(0.0));
}

// The nine pixels round one.
struct Neighbourhood {
    low: vec3f,
    high: vec3f,
    mean: vec3f,
    deviation: vec3f,
    nearest: vec2i,
    nearest_depth: f32,
    marked: f32,
}

fn neighbourhood_of(centre: vec2i) -> Neighbourhood {
    var near = Neighbourhood(vec3f(1e30), vec3f(-1e30), vec3f(0.0), vec3f(0.0), centre, 0.0, 0.0);
    for (var index = 0; index < 9; index++) {
        let texel = clamp(centre + vec2i(index % 3, index / 3) - 1, vec2i(0), vec2i(output.size) - 1);
        let color = opponents(compressed(finite(textureLoad(hdr, texel, 0).rgb)));
        let value = textureLoad(depth, texel, 0);
        near.low = min(near.low, color);
        near.high = max(near.high, color);
        near.mean += color / 9.0;
        near.deviation += color * color / 9.0;
        near.nearest = select(near.nearest, texel, value > near.nearest_depth);
        near.nearest_depth = max(near.nearest_depth, value);
#if has.flat_marks
        near.marked = max(near.marked, textureLoad(flat_marks, texel, 0).r);
#endif
    }
    near.deviation = sqrt(max(near.deviation - near.mean * near.mean, vec3f(0.0)));
    return near;
}

// From 0 to 1. It finds what has no motion vectors: shadows, lights, blended surfaces, and things that come and go.
fn change_of_light(near: Neighbourhood, source: vec2f) -> f32 {
    var mean = vec3f(0.0);
    for (var index = 0; index < 9; index++) {
        let uv = source + vec2f(vec2i(index % 3, index / 3) - 1) / output.size;
        mean += opponents(compressed(textureSampleLevel(previous_taa_history, linear_clamp, uv, 0.0).rgb)) / 9.0;
    }
    let least = LEAST_DEVIATION / max(frame_constants.exposure, 1e-9);
    return smoothstep(CHANGE_DEVIATIONS.x, CHANGE_DEVIATIONS.y, largest(abs(mean - near.mean) / (near.deviation + least)));
}

// From 0 to 1: how differently the surface that was at `source` moves, if it goes on as it did. `surface` is a
// surface's own motion in pixels, without the camera's, and its distance.
fn change_of_surface(uv: vec2f, source: vec2f, surface: vec3f) -> f32 {
#if has.previous_taa_surfaces
    let earlier = textureLoad(previous_taa_surfaces, vec2i(saturate(source) * output.size), 0).xyz;
    let parallax = camera_motion(uv, max(earlier.z, frame_constants.near)) - camera_motion(uv, surface.z);
    let slip = length(parallax * output.size + earlier.xy - surface.xy);
    let allowed = SLIP_OF_SPEED * length((uv - source) * output.size);
    return smoothstep(SLIP_PIXELS.x, SLIP_PIXELS.y, slip - allowed);
#else
    return 0.0;
#endif
}

fn fragment(uv: vec2f) -> Targets {
    let centre = vec2i(uv * output.size);
    let now = compressed(finite(textureLoad(hdr, centre, 0).rgb));
    let near = neighbourhood_of(centre);
    let metres = distance_of_depth(near.nearest_depth);
    let of_camera = camera_motion((vec2f(near.nearest) + 0.5) / output.size, metres);
    let moved = select(of_camera, textureLoad(motion, near.nearest, 0).xy, near.nearest_depth > 0.0);  // the background has none
    let surface = vec3f((moved - of_camera) * output.size, metres);
    let source = uv - moved;
    let history = history_at(source);
    let usable = history.a > 0.5 && all(source == saturate(source));  // a new history is all zeros
    // Blended forms have no motion vectors. The history's alpha is 1 more than their mark, so that they leave no trace either.
    let marked = saturate(MARK_WEIGHT * max(near.marked, history.a - 1.0));
    let share = max(max(params.new_share, marked), max(change_of_light(near, source), change_of_surface(uv, source, surface)));
    let held = max(color_of_opponents(clamp(opponents(compressed(history.rgb)), near.low, near.high)), vec3f(0.0));
    let ceiling = max(largest(compressed(history.rgb)), largest(now));  // past which `expanded` would make a spark of it
    let mixed = expanded(mix(min(held, vec3f(ceiling)), now, select(1.0, share, usable)));
    var targets: Targets;
    targets.hdr = vec4f(mixed, 1.0);
    targets.taa_history = vec4f(mixed, 1.0 + near.marked);
#if wanted.taa_surfaces
    targets.taa_surfaces = vec4f(surface, 0.0);
#endif
    return targets;
}
