// Each probe sends a few rays, and averages what they bring with what it knew. A ray to the sky counts by how bright
// the sky is there, and only the share of those is kept, so that in the open the sky's light has no noise at all.

#include "probe_history.wgsl"
#include "probe_paths.wgsl"

const GOLDEN_STEP = 2654435769u;  // the golden ratio in fixed point, which keeps clear of the directions' steps
const MOST_RAYS = 16u;
const MOVER_MEMORY = 0.2;
const BLOCK = 4;  // probes a side, which a GPU runs in step, and which therefore all send as many rays
const YOUNG = 1.5;  // frames
const YOUNG_EFFORT = 3.0;
const SETTLED = 7.0;  // frames

// How many frames' worth of rays the block sends: more while its light is unknown, and half where that has little noise,
// as in the open. A probe that is young by itself leans on its neighbours.
fn effort_of(texel: vec2i, layer: u32) -> f32 {
    var ages = vec2f(1e9, 0.0);  // the least and the greatest
    for (var corner = 0; corner < 2; corner++) {
        let other = in_grid(texel / BLOCK * BLOCK + corner * (BLOCK - 1));
        let probe = probe_at(other, layer);
        let age = select(SETTLED, history_of(other, layer, probe, max(params.frames, SETTLED)).notes.x, probe.exists);
        ages = vec2f(min(ages.x, age), max(ages.y, age));
    }
    let tiles = vec2f(textureDimensions(previous_light_changes));
    let tile = textureLoad(previous_light_changes, vec2i(vec2f(texel / BLOCK * BLOCK) / probe_grid() * tiles), layer, 0);
    return select(select(1.0, 0.5, ages.x >= SETTLED && tile.w * TILE_PROBES < tile.z * tile.z), YOUNG_EFFORT, ages.y < YOUNG);
}

fn fragment(uv: vec2f) -> Targets {
    let texel = vec2i(uv * output.size);
    let layer = own_layer();
    let probe = probe_at(texel, layer);
    var targets: Targets;
    if !probe.exists {
        return targets;
    }
    let history = history_of(texel, layer, probe, max(params.frames, 1.0));
    let age = history.notes.x;
    let usual = clamp(u32(params.rays), 1u, MOST_RAYS);
    let effort = effort_of(texel, layer);
    let is_resting = effort < 1.0 && age > 0.0 && ((u32(texel.x / BLOCK + texel.y / BLOCK) + frame_constants.index) & 1u) == 0u;
    let count = select(usual * u32(ceil(effort)), 0u, is_resting);
    let sky = luminance(diffuse_sky(probe.normal));
    let spacing = probe_spacing(probe.position);
    let place = hilbert_index(vec2u(texel));
    let block = hilbert_index(vec2u(texel / BLOCK));
    seed_random(vec2u(texel) + layer * 65536u, frame_constants.index);
    var fresh: History;
    for (var number = 0u; number < count; number++) {
        let turn = frame_constants.index * usual + number % usual + number / usual * 7919u;
        let direction = diffuse_direction(probe.normal, spread_pair(place, turn));
        let found = gather(Ray(probe.position, direction), fract(spread_pair(block, 0u).x + unit_of(turn * GOLDEN_STEP)));
        let light = finite(found.light);
        let weight = (luminance(blurred_sky(direction, SKY_BLUR)) + 1e-12) / (sky + 1e-12);
        fresh.light += vec4f(light, weight * found.open);
        fresh.lean += vec4f(direction * luminance(light), weight * (1.0 - found.open));
        fresh.notes += vec4f(0.0, min(spacing / found.metres, 1.0), f32(found.is_moving), 0.0);
    }
    // A block that rests every other frame counts its rays twice, so that it follows a change as quickly.
    let worth = select(select(effort, 2.0, effort < 1.0), 0.0, is_resting);
    let scale = 1.0 / f32(max(count, 1u));
    let share = worth / (age + worth);
    let surprise = fresh.light * scale - history.light;
    targets.probe_light = history.light + surprise * share;
    targets.probe_lean = mix(history.lean, fresh.lean * scale, share);
    targets.probe_notes = vec4f(
        age + select(effort, 1.0, effort < 1.0),
        mix(history.notes.y, fresh.notes.y * scale, share),
        mix(history.notes.z, fresh.notes.z * scale, MOVER_MEMORY * f32(!is_resting)),
        (luminance(surprise.rgb) + surprise.a * sky) * f32(age > 0.0 && !is_resting),
    );
    return targets;
}
