// The split-sum table (Karis, 2013). By n.v across and roughness down: even light is reflected as f0 * red + green.

#include "brdf.wgsl"

const SAMPLES = 512u;

fn fragment(uv: vec2f) -> vec4f {
    let eye = vec3f(sqrt(1.0 - uv.x * uv.x), 0.0, uv.x);
    let alpha = uv.y * uv.y;
    var sum = vec2f(0.0);
    for (var index = 0u; index < SAMPLES; index++) {
        let half = sampled_half(index, SAMPLES, alpha);
        let v_dot_h = saturate(dot(eye, half));
        let n_dot_l = saturate(2.0 * v_dot_h * half.z - eye.z);
        let weight = 4.0 * visibility(n_dot_l, eye.z, alpha) * n_dot_l * v_dot_h / half.z;
        sum += vec2f(1.0 - grazing(v_dot_h), grazing(v_dot_h)) * weight;
    }
    return vec4f(sum / f32(SAMPLES), 0.0, 1.0);
}
