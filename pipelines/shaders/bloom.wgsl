// The share of all light that is scattered into a glow, with that share as alpha. No light is added.

fn fragment(uv: vec2f) -> vec4f {
    return vec4f(textureSampleLevel(bloom_chain, linear_clamp, uv, 0.0).rgb, 1.0) * params.strength;
}
