// The opaque picture, on which what is blended behind glass is then drawn.

#include "common.wgsl"

fn fragment(uv: vec2f) -> vec4f {
    let texel = textureLoad(hdr, vec2i(uv * output.size), 0);
    return vec4f(finite(texel.rgb), select(texel.a, 1.0, CLEARS));
}
