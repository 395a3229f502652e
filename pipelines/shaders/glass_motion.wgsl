// Adds glass to the depth and the motion that later passes go by. A clear pane is left out: what shows there is behind it.

const CLEAR_ROUGHNESS = 0.25;

fn fragment(in: Fragment, shaded: Surface) -> vec4f {
#if look.transmission and not look.volume
    if shaded.transmission * (1.0 - shaded.metallic) > 0.5 && shaded.roughness < CLEAR_ROUGHNESS {
        discard;
    }
#endif
    return vec4f(motion_between(in.position, in.previous_position), 0.0, 0.0);
}
