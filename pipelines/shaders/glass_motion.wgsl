// Adds glass to the depth and the motion that later passes go by. A clear pane is left out: what shows there is behind it.

const CLEAR_ROUGHNESS = 0.25;

fn fragment(in: Fragment, shaded: Surface) -> vec4f {
#if look.transmission and not look.volume
    if shaded.transmission * (1.0 - shaded.metallic) > 0.5 && shaded.roughness < CLEAR_ROUGHNESS {
        discard;
    }
#endif
    let now = uv_of_clip(frame_constants.steady_view_projection * vec4f(in.position, 1.0));
    let before = uv_of_clip(frame_constants.previous_view_projection * vec4f(in.previous_position, 1.0));
    return vec4f(now - before, 0.0, 0.0);
}
