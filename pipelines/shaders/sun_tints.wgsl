// The colour that glass lets through, as the sun sees it.

#include "glass_shadow.wgsl"

fn fragment(in: Fragment, shaded: Surface) -> vec4f {
    return vec4f(let_through(in, shaded), 1.0);
}
