// The factor that takes the picture's geometric mean to middle grey. It gets there gradually, but on its first frame.

const MIDDLE_GREY = 0.18;

fn fragment(uv: vec2f) -> vec4f {
    let size = textureDimensions(light_levels);
    var sum = vec2f(0.0);
    for (var index = 0u; index < size.x * size.y; index++) {
        sum += textureLoad(light_levels, vec2u(index % size.x, index / size.x), 0).xy;
    }
    let last = textureLoad(previous_adapted_exposure, vec2i(0), 0).x;  // 0 until it has seen any light
    if sum.y == 0.0 {
        return vec4f(last);
    }
    let wanted = log2(clamp(MIDDLE_GREY / exp2(sum.x / sum.y), params.least, params.most));
    let share = select(1.0, 1.0 - exp(-frame_constants.dt / max(params.seconds, 1e-6)), last > 0.0);
    return vec4f(exp2(mix(log2(max(last, 1e-30)), wanted, share)));
}
