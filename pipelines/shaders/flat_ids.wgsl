// The entities of sprites, texts and lines, where they cover most of a pixel.

fn fragment(in: Fragment, shaded: Surface) -> vec4u {
    if shaded.base_color.a < 0.5 {
        discard;
    }
    return vec4u(in.entity);
}
