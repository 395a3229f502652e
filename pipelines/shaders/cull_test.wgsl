// Decides, for each instance and view, whether it is drawn and at which level of detail.

#library
#include "cull.wgsl"

const THREADS = 128u;
const COARSER_BELOW = 0.7;  // the share of the allowed error under which a coarser level is taken up
const LARGE = 0.1;  // the share of a view's half height past which a thing is worth drawing early, as an occluder
const ROUNDING = 2e-6;  // of a coordinate. A box is grown by this, so that its own surface never hides it
const LOD_BITS = 3u;  // of an instance's `memory`. Each higher bit says that some pass found it visible

struct Box {
    centre: vec3f,
    half_size: vec3f,
    scale: f32,
}

// For each item of the workgroup, the masks of its list and then those of the next.
var<workgroup> found: array<atomic<u32>, 2u * LEVELS * THREADS / ITEM>;

// The upright box round a transformed one (Arvo, 1990).
fn placed_box(rows: mat3x4f, centre: vec3f, half_size: vec3f) -> Box {
    let reach = half_size * mat3x3f(abs(rows[0].xyz), abs(rows[1].xyz), abs(rows[2].xyz));
    let squares = rows[0].xyz * rows[0].xyz + rows[1].xyz * rows[1].xyz + rows[2].xyz * rows[2].xyz;
    return Box(vec4f(centre, 1.0) * rows, reach, sqrt(max(squares.x, max(squares.y, squares.z))));
}

// A skinned vertex is a blend of points in its joints' boxes, so it lies in any box round all of those.
fn skin_box(first: u32, count: u32) -> Box {
    var low = vec3f(1e30);
    var high = vec3f(-1e30);
    var scale = 0.0;
    for (var number = first; number < first + count; number++) {
        if joints[number].scale != 0.0 {
            let own = placed_box(transforms[joints[number].entity], joints[number].centre, joints[number].half_size);
            low = min(low, own.centre - own.half_size);
            high = max(high, own.centre + own.half_size);
            scale = max(scale, own.scale * abs(joints[number].scale));
        }
    }
    return Box((low + high) / 2.0, (high - low) / 2.0, scale);
}

fn three_at(at: u32) -> vec3f {
    return vec3f(deformations[at], deformations[at + 1u], deformations[at + 2u]);
}

fn box_of(slot: u32, group: u32) -> Box {
    var box = placed_box(transforms[instances[slot].entity], groups[group].centre, groups[group].half_size);
    let at = instances[slot].deformation;
    if at != 0u {
        if deformations[at + JOINT_COUNT] > 0.0 {
            box = skin_box(u32(deformations[at + FIRST_JOINT]), u32(deformations[at + JOINT_COUNT]));
        }
        if deformations[at + FORM_COUNT] > 0.0 {
            let own = at + WEIGHTS + u32(deformations[at + WEIGHT_COUNT]);
            box = placed_box(transforms[instances[slot].entity], three_at(own), three_at(own + 3u));
        }
        box.half_size += deformations[at + MORPH_REACH] * box.scale;
    }
    box.half_size += groups[group].padding + ROUNDING * dot(abs(box.centre) + box.half_size, vec3f(1.0));
    return box;
}

fn is_inside(plane: vec4f, box: Box) -> bool {
    return dot(plane, vec4f(box.centre, 1.0)) + dot(abs(plane.xyz), box.half_size) >= 0.0;
}

// The planes are sums of the matrix's rows (Gribb and Hartmann, 2001).
fn is_in_frustum(view: CullView, box: Box) -> bool {
    let rows = transpose(view.matrix);
    let far = select(rows[2], vec4f(0.0, 0.0, 0.0, view.reach) - rows[3], view.reach > 0.0);
    let across = is_inside(rows[3] + rows[0], box) & is_inside(rows[3] - rows[0], box);
    let upright = is_inside(rows[3] + rows[1], box) & is_inside(rows[3] - rows[1], box);
    return across & upright & is_inside(rows[3] - rows[2], box) & is_inside(far, box);
}

// How many times larger a thing looks than it would one metre from the eye.
fn nearness(view: CullView, box: Box) -> f32 {
    let gap = length(max(abs(box.centre - view.eye) - box.half_size, vec3f(0.0)));
    return select(1.0, 1.0 / max(gap, 1e-6), view.perspective != 0u);
}

// It leaves the `last` level only when clearly past the threshold, so that nothing flickers.
fn level_of(view: CullView, box: Box, group: u32, last: u32) -> u32 {
    let errors = groups[group].lod_errors * view.detail * box.scale * nearness(view, box);
    var level = 0u;
    for (var next = 1u; next < groups[group].levels && view.detail > 0.0; next++) {
        level = select(level, next, errors[next] < COARSER_BELOW || (next <= last && errors[next] <= 1.0));
    }
    return level;
}

// Whether the pyramid is nearer than the box, all over the rectangle that the box covers.
fn is_hidden(view: CullView, box: Box) -> bool {
    var low = vec3f(1e30);
    var high = vec3f(-1e30);
    for (var corner = 0u; corner < 8u; corner++) {
        let side = vec3f((vec3u(corner) >> vec3u(0u, 1u, 2u)) & vec3u(1u)) * 2.0 - 1.0;
        let clip = view.matrix * vec4f(box.centre + box.half_size * side, 1.0);
        if clip.z >= clip.w {  // before the near plane
            return false;
        }
        low = min(low, clip.xyz / clip.w);
        high = max(high, clip.xyz / clip.w);
    }
    let pixels = vec2f(view.depth_size);
    let margin = 1.0;  // pixels, for lines and points
    var first = vec2u(clamp((vec2f(low.x, -high.y) * 0.5 + 0.5) * pixels - margin, vec2f(0.0), pixels - 1.0)) / PYRAMID_TILE;
    var last = vec2u(clamp((vec2f(high.x, -low.y) * 0.5 + 0.5) * pixels + margin, vec2f(0.0), pixels - 1.0)) / PYRAMID_TILE;
    var size = pyramid_size(view.depth_size);
    var start = 0u;
    while any(last - first > vec2u(3u)) {
        start += size.x * size.y;
        size = halved(size);
        first /= 2u;
        last /= 2u;
    }
    let nearest = high.z * (1.0 + 1e-5);
    for (var y = first.y; y <= last.y; y++) {
        for (var x = first.x; x <= last.x; x++) {
            if bitcast<f32>(work[start + y * size.x + x]) <= nearest {
                return false;
            }
        }
    }
    return true;
}

// The level of detail, and whether the instance is in this list and in the next.
fn verdict(view: CullView, number: u32, slot: u32) -> vec3u {
    let group = items[number].group;
    let box = box_of(slot, group);
    let is_in_view = is_in_frustum(view, box);
    var known = 0u;
    if view.remembers != 0u {
        known = memory[slot];
    }
    var level = 0u;
    if groups[group].levels > 1u && (is_in_view || view.phase == EVERYTHING) {
        level = level_of(view, box, group, select(0u, known & LOD_BITS, view.is_camera != 0u));
    }
    var listed = vec2u(1u, 0u);
    var now = select(known, (known & ~LOD_BITS) | select(0u, level, is_in_view), view.is_camera != 0u);
    if !(box.scale > 0.0 && (is_in_view || view.phase == EVERYTHING)) {
        listed.x = 0u;
    } else if view.phase == EARLY {
        let height = length(vec3f(view.matrix[0].y, view.matrix[1].y, view.matrix[2].y));
        listed.x = u32((known & view.seen_bit) != 0u || length(box.half_size) * nearness(view, box) * height > LARGE);
    } else if view.phase == LATE {
        let early = read_levels(masks_at(view, number) - view.list_words);
        let was_drawn = (((early.x | early.y | early.z | early.w) >> (slot % ITEM)) & 1u) != 0u;
        let is_seen = !is_hidden(view, box);
        listed = vec2u(u32(is_seen && !was_drawn), u32(is_seen));
        now = select(now & ~view.seen_bit, now | view.seen_bit, is_seen);
    }
    if view.remembers != 0u && now != known {
        memory[slot] = now;
    }
    return vec3u(level, listed);
}

@compute @workgroup_size(THREADS)
fn test(@builtin(workgroup_id) block: vec3u, @builtin(local_invocation_index) thread: u32) {
    let view = views[block.y];
    let number = block.x * (THREADS / ITEM) + thread / ITEM;
    let lane = thread % ITEM;
    let own = thread / ITEM * 2u * LEVELS;
    if lane < 2u * LEVELS {  // wgpu's C library does not clear a workgroup's memory
        atomicStore(&found[own + lane], 0u);
    }
    workgroupBarrier();
    if number < view.item_count {
        let item = items[number];
        let wanted = item.used & ((item.moving & view.moving) | (~item.moving & view.still));
        if ((wanted >> lane) & 1u) != 0u {
            let result = verdict(view, number, item.first_slot + lane);
            if result.y != 0u {
                atomicOr(&found[own + result.x], 1u << lane);
            }
            if result.z != 0u {
                atomicOr(&found[own + LEVELS + result.x], 1u << lane);
            }
        }
    }
    workgroupBarrier();
    if number < view.item_count && lane < select(LEVELS, 2u * LEVELS, view.phase == LATE) {
        work[masks_at(view, number) + lane % LEVELS + lane / LEVELS * view.list_words] = atomicLoad(&found[own + lane]);
    }
}
