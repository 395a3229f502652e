// For a camera that draws over others: how much of each pixel it covers, and its colour there as if it covered all.

#include "common.wgsl"

// Light that is only added, such as a flame's, covers as much as it is bright.
fn covered(texel: vec2i) -> vec4f {
    let light = textureLoad(hdr, texel * vec2i(textureDimensions(hdr)) / vec2i(output.size), 0);
    let color = textureLoad(ldr, texel, 0).rgb;
    let coverage = saturate(max(light.a, select(0.0, largest(color), largest(light.rgb) > 0.0)));
    return select(vec4f(0.0), vec4f(color, coverage), coverage > 0.0);
}

fn fragment(uv: vec2f) -> Targets {
    let centre = vec2i(uv * output.size);
    let own = covered(centre);
    var near = own;
    // An empty pixel takes its neighbours' colour, so that later filters draw no dark rim round what is there.
    for (var index = 0; index < 9 && own.a == 0.0; index++) {
        near += covered(clamp(centre + vec2i(index % 3, index / 3) - 1, vec2i(0), vec2i(output.size) - 1));
    }
    var targets: Targets;
    targets.ldr = vec4f(near.rgb / max(near.a, 1e-6), 1.0);
    targets.camera_coverage = vec4f(own.a);
    return targets;
}
