// The entities of blended surfaces, wherever they can be seen.

const FAINTEST = 0.1;

fn fragment(in: Fragment, shaded: Surface) -> vec4u {
    if shaded.base_color.a < FAINTEST {
        discard;
    }
    return vec4u(in.entity);
}
