// Temporal antialiasing: mixes each jittered frame into last frame's result, fetched along the motion vectors and held
// within the colours that are nearby now. The mixing is on compressed colours, so that highlights do not flicker.

#include "common.wgsl"

const MARK_WEIGHT = 2.0;  // a sprite, text or line that covers half a pixel leaves it no history

fn compressed(color: vec3f) -> vec3f {
    return color / (1.0 + largest(color) * frame_constants.exposure);
}

fn expanded(color: vec3f) -> vec3f {
    return color / max(1.0 - largest(color) * frame_constants.exposure, 1e-5);
}

// The background has no motion vectors, but it does turn with the camera.
fn background_motion(uv: vec2f) -> vec2f {
    let far = frame_constants.inverse_view * vec4f(view_position(uv, NO_HIT), 1.0);
    return uv - frame_constants.jitter - uv_of_clip(frame_constants.previous_view_projection * far);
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

fn fragment(uv: vec2f) -> Targets {
    let centre = vec2i(uv * output.size);
    let now = compressed(finite(textureLoad(hdr, centre, 0).rgb));
    var low = now;
    var high = now;
    var nearest = centre;
    var nearest_depth = 0.0;
    var marked = 0.0;
    for (var index = 0; index < 9; index++) {
        let texel = clamp(centre + vec2i(index % 3, index / 3) - 1, vec2i(0), vec2i(output.size) - 1);
        let color = compressed(finite(textureLoad(hdr, texel, 0).rgb));
        let value = textureLoad(depth, texel, 0);
        low = min(low, color);
        high = max(high, color);
        nearest = select(nearest, texel, value > nearest_depth);
        nearest_depth = max(nearest_depth, value);
#if has.flat_marks
        marked = max(marked, textureLoad(flat_marks, texel, 0).r);
#endif
    }
    let source = uv - select(background_motion(uv), textureLoad(motion, nearest, 0).xy, nearest_depth > 0.0);
    let history = history_at(source);
    let usable = history.a > 0.5 && all(source == saturate(source));  // a new history is all zeros
    // Blended forms have no motion vectors. The history's alpha is 1 more than their mark, so that they leave no trace either.
    let share = max(params.new_share, saturate(MARK_WEIGHT * max(marked, history.a - 1.0)));
    let mixed = mix(clamp(compressed(history.rgb), low, high), now, select(1.0, share, usable));
    return Targets(vec4f(expanded(mixed), 1.0 + marked), vec4f(expanded(mixed), 1.0));
}
