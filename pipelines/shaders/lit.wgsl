// The opaque, glass and transparent passes.

#include "shading.wgsl"

fn fragment(in: Fragment, shaded: Surface) -> vec4f {
    return shade(in, shaded);
}
