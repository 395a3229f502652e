// What the culling shaders share. Instances come 32 to an item, with a bit for each, and the items of one mesh and
// material are a group. Every list is made by prefix sums, so its order is the same in every frame and on every GPU.

#library

const ITEM = 32u;
const LEVELS = 4u;
const LOD_SHIFT = 30u;  // an entry of a list is an instance's slot, with its level of detail in the top bits
const PYRAMID_TILE = 8u;  // the side, in pixels, of a texel in the depth pyramid's first level

// `work` holds the pyramid, and then for each list two words for each item and level: which of the item's instances
// are listed, and how many were listed before it.
fn masks_at(view: CullView, item: u32) -> u32 {
    return view.first_word + LEVELS * item;
}

fn ranks_at(view: CullView, item: u32) -> u32 {
    return view.first_word + LEVELS * (view.item_count + item);
}

fn read_levels(at: u32) -> vec4u {
    return vec4u(work[at], work[at + 1u], work[at + 2u], work[at + 3u]);
}

fn pyramid_size(pixels: vec2u) -> vec2u {
    return (pixels + PYRAMID_TILE - 1u) / PYRAMID_TILE;
}

fn halved(size: vec2u) -> vec2u {
    return (size + 1u) / 2u;
}
