// As lit.wgsl, with the opaque picture for further glass to tint. A pass that names what it modifies is given a copy of it,
// which the other lit passes must be spared.

#include "shading.wgsl"

fn opaque_color(pixel: vec2f) -> vec3f {
    return finite(textureLoad(hdr, vec2i(pixel), 0).rgb);
}

fn fragment(in: Fragment, shaded: Surface) -> vec4f {
    return shade(in, shaded);
}
