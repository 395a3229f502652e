// One step of a stable merge sort from far to near. Each sprite counts, by bisection, how many of the neighbouring runs'
// sprites go before it, and so finds its own place with no other thread's help.

#include "cinder:common.wgsl"

// A key that rises towards the camera, and the sprite's number. The first step works them out.
fn entry(place: u32) -> vec2u {
    if merge.run > 1u {
        return sprite_order[merge.source * sprite_list.count + place];
    }
    let bits = bitcast<u32>(0.0 - distance_of_point(sprites[place].position));
    return vec2u(select(bits | 0x80000000u, ~bits, bits >= 0x80000000u), place);
}

// How many of the run from `start` have a key below `limit`, or equal to it if the run `is_earlier`.
fn count_before(start: u32, limit: u32, is_earlier: bool) -> u32 {
    var low = start;
    var high = min(start + merge.run, sprite_list.count);
    while low < high {
        let middle = (low + high) / 2u;
        let key = entry(middle).x;
        if key < limit || (is_earlier && key == limit) {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    return low - start;
}

fn compute(id: vec3u) {
    let own = entry(id.x);
    let own_start = id.x - id.x % merge.run;
    let first = id.x - id.x % (merge.run * MERGED_RUNS);
    var place = first + id.x - own_start;
    for (var start = first; start < first + merge.run * MERGED_RUNS; start += merge.run) {
        if start != own_start {
            place += count_before(start, own.x, start < own_start);
        }
    }
    sprite_order[(1u - merge.source) * sprite_list.count + place] = own;
}
