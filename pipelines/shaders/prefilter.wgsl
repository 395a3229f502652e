// Blurs the environment by the specular lobe, with roughness rising evenly from level to level. Each sample reads the
// mip whose texels cover its share of the lobe (Krivanek and Colbert, "Filtered Importance Sampling", 2008).

#include "brdf.wgsl"
#include "cube.wgsl"

fn fragment(uv: vec2f) -> vec4f {
    let normal = normalize(cube_direction(output.layer, uv));
    let roughness = f32(output.level) / f32(max(output.levels - 1u, 1u));
    if output.level == 0u {
        return textureSampleLevel(environment_cube, linear_clamp, normal, 0.0);
    }
    let alpha = roughness * roughness;
    let tangent = normalize(cross(select(vec3f(0.0, 1.0, 0.0), vec3f(1.0, 0.0, 0.0), abs(normal.y) > 0.999), normal));
    let basis = mat3x3f(tangent, cross(normal, tangent), normal);
    let side = f32(textureDimensions(environment_cube).x);
    let texel_angle = 4.0 * PI / (6.0 * side * side);
    let count = 16u << min(output.level, 5u);  // smaller levels can afford more
    var sum = vec4f(0.0);
    for (var index = 0u; index < count; index++) {
        let half = sampled_half(index, count, alpha);
        let light = 2.0 * half.z * half - vec3f(0.0, 0.0, 1.0);
        let sample_angle = 4.0 / (f32(count) * distribution(vec3f(0.0, 0.0, 1.0), half, alpha));
        let level = max(0.5 * log2(sample_angle / texel_angle) + 0.5, 0.0);
        let color = textureSampleLevel(environment_cube, linear_clamp, basis * light, level).rgb;
        sum += vec4f(color, 1.0) * max(light.z, 0.0);
    }
    return sum / sum.a;
}
