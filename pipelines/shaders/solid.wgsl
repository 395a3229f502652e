// One flat colour: the pass's `color`, or else the surface's own.

fn fragment(in: Fragment, shaded: Surface) -> vec4f {
#if has.params
    return params.color;
#else
    return shaded.base_color;
#endif
}
