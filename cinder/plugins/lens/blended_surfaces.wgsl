// The motion and the distance of the nearest blended surface that hides more than it shows.

fn fragment(in: Fragment, shaded: Surface) -> vec4f {
#if look.glass
    discard;
#else
    if shaded.base_color.a < 0.5 {
        discard;
    }
    return vec4f(motion_between(in.position, in.previous_position), distance_of_point(in.position), 1.0);
#endif
}
