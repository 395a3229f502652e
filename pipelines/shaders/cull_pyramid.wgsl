// The depth pyramid: each texel holds the farthest depth under it, which is the least. Its levels lie end to end.

#library
#include "cull.wgsl"

const THREADS = 256u;

@compute @workgroup_size(8, 8)
fn first_level(@builtin(global_invocation_id) id: vec3u) {
    let pixels = textureDimensions(depth);
    let size = pyramid_size(pixels);
    if any(id.xy >= size) {
        return;
    }
    var farthest = 1.0;
    for (var number = 0u; number < PYRAMID_TILE * PYRAMID_TILE; number++) {
        let pixel = min(id.xy * PYRAMID_TILE + vec2u(number % PYRAMID_TILE, number / PYRAMID_TILE), pixels - 1u);
        for (var part = 0; part < SAMPLES; part++) {  // a sample, or else the first level
            farthest = min(farthest, textureLoad(depth, pixel, part));
        }
    }
    work[id.y * size.x + id.x] = bitcast<u32>(abs(farthest));
}

// One workgroup makes them all. Floats that are not negative are in the same order as their bits.
@compute @workgroup_size(THREADS)
fn other_levels(@builtin(local_invocation_index) thread: u32) {
    var size = pyramid_size(textureDimensions(depth));
    var start = 0u;
    while any(size > vec2u(4u)) {
        let smaller = halved(size);
        let next = start + size.x * size.y;
        for (var number = thread; number < smaller.x * smaller.y; number += THREADS) {
            let first = 2u * vec2u(number % smaller.x, number / smaller.x);
            let last = min(first + 1u, size - 1u);
            let upper = min(work[start + first.y * size.x + first.x], work[start + first.y * size.x + last.x]);
            let lower = min(work[start + last.y * size.x + first.x], work[start + last.y * size.x + last.x]);
            work[next + number] = min(upper, lower);
        }
        storageBarrier();
        start = next;
        size = smaller;
    }
}
