// What the probes at the same place knew in the last frame, and how much of it still holds.

#library
#include "cinder:ray_trace.wgsl"
#include "probes.wgsl"

const OLDEST = 128.0;  // frames, in a world that stands still
const MOVER_FRAMES = 6.0;  // on and beside what moves
const UNSETTLED_FRAMES = 64u;  // after a change, in which the light may still be on its way to another
const SURE = 3.0;  // standard errors

struct History {
    light: vec4f,
    lean: vec4f,
    notes: vec4f,
}

// Where the probe's surface was in the picture, and 1 if it has moved of itself.
fn earlier_place(texel: vec2i, layer: u32, probe: Probe) -> vec3f {
    let pixel = pixel_of(texel, probe_grid());
    let is_mirrored = layer == SEEN_LAYERS;
    let under = select(layer, u32(SEEN_LAYERS > 1u && depth_at(pixel, 1u) > 0.0), is_mirrored);
    let surface = position_at(pixel, under);
    let own = motion_at(pixel, under) - motion_of_still(surface);
    let image = surface - towards_camera(surface) * select(0.0, distance(surface, probe.position), is_mirrored);
    let shift = (own + motion_of_still(image)) * probe_grid();
    let is_moving = length(own * frame_constants.size) > 0.05 + 0.01 * length(shift);
    return vec3f(vec2f(texel) - shift, f32(is_moving));
}

fn carried_over(place: vec3f, layer: u32, probe: Probe) -> History {
    let spacing = probe_spacing(probe.position);
    let tolerance = spacing * select(0.5, 4.0, place.z > 0.0 || layer == SEEN_LAYERS);
    let corner = floor(place.xy + 0.01);
    let past = saturate(place.xy - corner);
    var sum: History;
    var total = 0.0;
    // The four round it and, if none of those is on its surface, the twelve round them.
    for (var tap = 0; tap < 4 || (tap < 20 && total < 0.01); tap++) {
        let offset = select(vec2i(tap & 3, (tap >> 2u) - 1) - 1, vec2i(tap & 1, tap >> 1u), tap < 4);
        let texel = vec2i(corner) + offset;
        let shares = select(1.0 - past, past, offset == vec2i(1));
        let fit = fit_of(probe_of(textureLoad(previous_probe_points, in_grid(texel), layer, 0)), probe.position, probe.normal, tolerance);
        let weight = select(0.0, fit * select(0.02, shares.x * shares.y, tap < 4), fit > 0.3 && all(texel == in_grid(texel)));
        sum.light += weight * textureLoad(previous_probe_light, in_grid(texel), layer, 0);
        sum.lean += weight * textureLoad(previous_probe_lean, in_grid(texel), layer, 0);
        sum.notes += weight * textureLoad(previous_probe_notes, in_grid(texel), layer, 0);
        total += weight;
    }
    let scale = 1.0 / max(total, 1e-9);
    return History(sum.light * scale, sum.lean * scale, sum.notes * scale);
}

// Its own rays are left out, or those that hit a mover would be the first to be forgotten.
fn moving_share(texel: vec2i, layer: u32) -> f32 {
    var sum = 0.0;
    for (var tap = 0; tap < 4; tap++) {
        sum += textureLoad(previous_probe_notes, in_grid(texel + 2 * vec2i(tap & 1, tap >> 1u) - 1), layer, 0).z;
    }
    return sum / 4.0;
}

// By what share the light round it is surely not what the probes hold.
fn proven_change(place: vec2f, layer: u32) -> f32 {
    let size = vec2f(textureDimensions(previous_light_changes));
    let at = (place + 0.5) / probe_grid() * size - 0.5;
    var sum = vec3f(0.0);
    for (var tap = 0; tap < 9; tap++) {
        let tile = round(at) + vec2f(vec2i(tap % 3, tap / 3) - 1);
        let near = saturate(1.5 - abs(tile - at));
        let weight = near.x * near.y * f32(all(tile == clamp(tile, vec2f(0.0), size - 1.0)));
        let change = textureLoad(previous_light_changes, vec2i(clamp(tile, vec2f(0.0), size - 1.0)), layer, 0);
        sum += weight * vec3f(change.x, weight * change.y, change.z);
    }
    return saturate((abs(sum.x) - SURE * sqrt(sum.y)) / max(sum.z + max(sum.x, 0.0), 1e-20));
}

// Its age is 0 if nothing is known. `frames` is the most that it is while anything in the world changes.
fn history_of(texel: vec2i, layer: u32, probe: Probe, frames: f32) -> History {
    let place = earlier_place(texel, layer, probe);
    var history = carried_over(place, layer, probe);
    let quiet = quiet_frames();
    let unrest = max(saturate(8.0 * moving_share(vec2i(round(place.xy)), layer) - 0.1), 0.5 * place.z);
    let usual = clamp(f32(quiet) / 3.0, frames, max(OLDEST, frames));
    let change = proven_change(place.xy, layer) * f32(quiet < UNSETTLED_FRAMES);
    let age = min(history.notes.x, 1.0 / mix(1.0 / usual, 1.0 / min(MOVER_FRAMES, usual), unrest));
    history.notes.x = max(age * saturate(1.0 - 4.0 * change), min(age, 1.0));
    return history;
}
