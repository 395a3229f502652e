// The motion and the distance of the nearest blended surface that hides more than it shows.

fn fragment(in: Fragment, shaded: Surface) -> vec4f {
#if look.glass
    discard;
#else
    if shaded.base_color.a < 0.5 {
        discard;
    }
    let now = uv_of_clip(frame_constants.steady_view_projection * vec4f(in.position, 1.0));
    let before = uv_of_clip(frame_constants.previous_view_projection * vec4f(in.previous_position, 1.0));
    return vec4f(now - before, distance_of_point(in.position), 1.0);
#endif
}
