// Each probe sends a few rays, and averages what they bring with what it knew. A ray to the sky counts by how bright
// the sky is there, and only the share of those is kept, so that in the open the sky's light has no noise at all.

#include "probe_history.wgsl"
#include "probe_paths.wgsl"

const YOUNG = 4.0;  // frames
const YOUNG_RAYS = 3u;
const MOST_RAYS = 16u;
const MOVER_MEMORY = 0.2;
const BLOCK = 4;  // probes a side, which a GPU runs in step

// Whether the block's light is all but unknown, as after a cut. It then sends more rays. A probe that is young by
// itself leans on its neighbours, since its rays would keep all the block waiting.
fn is_block_young(texel: vec2i, layer: u32) -> bool {
    var oldest = 0.0;
    for (var corner = 0; corner < 2 && oldest < YOUNG; corner++) {
        let other = in_grid(texel / BLOCK * BLOCK + corner * (BLOCK - 1));
        let probe = probe_at(other, layer);
        oldest = select(YOUNG, history_of(other, layer, probe, max(params.frames, YOUNG)).notes.x, probe.exists);
    }
    return oldest < YOUNG;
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
    let count = usual * select(1u, YOUNG_RAYS, is_block_young(texel, layer));
    let sky = luminance(diffuse_sky(probe.normal));
    let spacing = probe_spacing(probe.position);
    let place = hilbert_index(vec2u(texel));
    let block = hilbert_index(vec2u(texel / BLOCK));
    seed_random(vec2u(texel) + layer * 65536u, frame_constants.index);
    var fresh: History;
    for (var number = 0u; number < count; number++) {
        let turn = frame_constants.index * usual + number % usual + number / usual * 7919u;
        let direction = diffuse_direction(probe.normal, spread_pair(place, turn));
        let found = gather(Ray(probe.position, direction), spread_pair(block * 7u, turn * 5u).x);
        let light = finite(found.light);
        let weight = (luminance(blurred_sky(direction, SKY_BLUR)) + 1e-12) / (sky + 1e-12);
        fresh.light += vec4f(light, weight * found.open);
        fresh.lean += vec4f(direction * luminance(light), weight * (1.0 - found.open));
        fresh.notes += vec4f(0.0, min(spacing / found.metres, 1.0), f32(found.is_moving), 0.0);
    }
    let scale = 1.0 / f32(count);
    let share = 1.0 / (age + 1.0);
    let surprise = fresh.light * scale - history.light;
    targets.probe_light = history.light + surprise * share;
    targets.probe_lean = mix(history.lean, fresh.lean * scale, share);
    targets.probe_notes = vec4f(
        age + 1.0,
        mix(history.notes.y, fresh.notes.y * scale, share),
        mix(history.notes.z, fresh.notes.z * scale, MOVER_MEMORY),
        (luminance(surprise.rgb) + surprise.a * sky) * f32(age > 0.0),
    );
    return targets;
}
