// A blended surface blocks as many of each 4 by 4 texels of a shadow map as its alpha says. The filter that reads the map
// weighs those sixteen equally, so no pattern shows.

#library
#if look.glass
#include "glass_shadow.wgsl"
#endif

// In the field of 16 elements. Each factor shuffles them in a way that has little to do with any other factor's.
fn shuffled(element: u32, factor: u32) -> u32 {
    var product = 0u;
    var doubled = element;
    for (var bit = 0u; bit < 4u; bit++) {
        product ^= doubled * ((factor >> bit) & 1u);
        doubled = (doubled << 1u) ^ (19u * (doubled >> 3u));
    }
    return product;
}

fn blocked_share(in: Fragment, shaded: Surface) -> f32 {
#if look.glass
    return 1.0 - luminance(let_through(in, shaded));
#else
    return shaded.base_color.a;
#endif
}

// Each entity blocks texels of its own, so that layers add up. So does each side, if the camera would see both.
fn lets_light_pass(in: Fragment, shaded: Surface, is_double_sided: bool) -> bool {
    let layer = in.entity + select(0u, 7u, is_double_sided && !in.front);
    let cell = vec2u(in.pixel) % 4u;
    let rank = shuffled((cell.x * 4u + cell.y) ^ (layer * 7u % 16u), layer % 15u + 1u);
    return blocked_share(in, shaded) * 16.0 < f32(rank) + 0.5;
}
