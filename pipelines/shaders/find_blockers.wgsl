// A coarse map of what is nearest to each sun, which says how far round a point its penumbra may reach. It has a row of
// four squares for each sun, one for each cascade. Each later level holds the nearest of four texels.

const STRIDE = 4.0;  // texels between the 2 by 2 that it reads

#if has.sun_shadows
fn fragment(uv: vec2f) -> vec4f {
    let side = output.size.x / 4.0;
    let square = vec2u(uv * output.size / side);
    if square.x >= cinder_cascades {
        return vec4f(0.0);
    }
    let size = vec2f(textureDimensions(sun_shadows));
    let first = floor(uv * output.size % side) / side * size;
    let count = vec2u(ceil(size / side / STRIDE));
    var nearest = vec4f(0.0);
    for (var row = 0u; row < count.y; row++) {
        for (var column = 0u; column < count.x; column++) {
            // Staggered, so that it meets every texel of a blended surface's pattern, and every thin, straight caster.
            let at = first + vec2f(vec2u(column, row)) * STRIDE + vec2f(vec2u(row % 2u, column % 2u)) * 2.0 + 1.0;
            nearest = max(nearest, textureGather(sun_shadows, nearest_clamp, at / size, square.y * cinder_cascades + square.x));
        }
    }
    return vec4f(max(max(nearest.x, nearest.y), max(nearest.z, nearest.w)));
}
#else
fn fragment(uv: vec2f) -> vec4f {
    let first = vec2u(uv * output.size) * 2u;
    var nearest = 0.0;
    for (var corner = 0u; corner < 4u; corner++) {
        nearest = max(nearest, textureLoad(sun_blockers, first + vec2u(corner % 2u, corner / 2u), 0).r);
    }
    return vec4f(nearest);
}
#endif
