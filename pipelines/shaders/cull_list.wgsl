// Turns the masks that the test left into lists of instances, and into the indirect draws of those.

#library
#include "cull.wgsl"

const COUNTERS = 256u;
const DRAW_WORDS = 5u;

var<workgroup> sums: array<vec4u, COUNTERS>;

// One workgroup for each list. Each thread sums a span of items, and the sums are scanned (Hillis and Steele, 1986).
@compute @workgroup_size(COUNTERS)
fn count(@builtin(workgroup_id) block: vec3u, @builtin(local_invocation_index) thread: u32) {
    let view = views[block.y];
    let span = view.item_count / COUNTERS + 1u;
    let first = thread * span;
    var own = vec4u(0u);
    for (var item = first; item < min(first + span, view.item_count); item++) {
        own += countOneBits(read_levels(masks_at(view, item)));
    }
    var sum = own;
    for (var step = 1u; step < COUNTERS; step *= 2u) {
        sums[thread] = sum;
        workgroupBarrier();
        if thread >= step {
            sum += sums[thread - step];
        }
        workgroupBarrier();
    }
    var rank = sum - own;
    for (var item = first; item < min(first + span, view.item_count + 1u); item++) {  // one more, for the total
        for (var level = 0u; level < LEVELS; level++) {
            work[ranks_at(view, item) + level] = rank[level];
        }
        rank += countOneBits(read_levels(masks_at(view, item)));
    }
}

fn write_draws(view: CullView, group: Group) {
    let counts = read_levels(ranks_at(view, group.end_item)) - read_levels(ranks_at(view, group.first_item));
    for (var level = 0u; level < group.levels; level++) {
        let at = DRAW_WORDS * (view.first_draw + group.first_draw + level);
        draws[at] = group.index_counts[level];
        draws[at + 1u] = counts[level];
        draws[at + 2u] = group.first_indices[level];
        draws[at + 3u] = 0u;
        draws[at + 4u] = select(0u, group.first_entries[level], HAS_FIRST_INSTANCE);
    }
}

@compute @workgroup_size(128)
fn list(@builtin(global_invocation_id) id: vec3u) {
    let view = views[id.y];
    if id.x < view.group_count {
        write_draws(view, groups[id.x]);
    }
    let number = id.x / ITEM;
    let bit = 1u << (id.x % ITEM);
    if number >= view.item_count {
        return;
    }
    let masks = read_levels(masks_at(view, number));
    let has = (masks & vec4u(bit)) != vec4u(0u);
    if any(has) {
        let item = items[number];
        let level = dot(vec4u(has), vec4u(0u, 1u, 2u, 3u));
        let before = work[ranks_at(view, number) + level] - work[ranks_at(view, groups[item.group].first_item) + level];
        let place = groups[item.group].first_entries[level] + before + countOneBits(masks[level] & (bit - 1u));
        entries[view.first_entry + place] = (item.first_slot + id.x % ITEM) | (level << LOD_SHIFT);
    }
}
