// Reads the materials of `ray_scene`. materials.py says how they are laid out.

#library
#include "cinder:lobes.wgsl"
#include "cinder:surface.wgsl"
#include "ray_trace.wgsl"

const UNLIT_MATERIAL = 1u;
const MASKED_MATERIAL = 2u;
const BLENDED_MATERIAL = 4u;
const FADED_MATERIAL = 8u;  // blended by a tint alone
const OPTICS_MATERIAL = 16u;
const TWO_SIDED_MATERIAL = 32u;

const BASE_COLOR_SLOT = 0u;
const FINISH_SLOT = 1u;
const NORMAL_SLOT = 2u;
const EMISSIVE_SLOT = 4u;
const FIRST_TEXTURE = 7u;  // texels into a material
const NEAREST = 1u << 24u;
const SECOND_UVS = 1u << 25u;

// `way` is 0 to repeat, 1 to mirror and 2 to clamp.
fn wrapped(at: f32, way: u32) -> f32 {
    return select(select(fract(at), 1.0 - abs(2.0 * fract(at / 2.0) - 1.0), way == 1u), at, way == 2u);
}

fn has_texture(material: u32, slot: u32) -> bool {
    return ray_words(material + FIRST_TEXTURE + 2u * slot + 1u).w != 0u;
}

// `uvs` holds both sets.
fn texture_place(material: u32, slot: u32, uvs: vec4f) -> vec2f {
    let first = ray_floats(material + FIRST_TEXTURE + 2u * slot);
    let second = ray_words(material + FIRST_TEXTURE + 2u * slot + 1u);
    let uv = vec3f(select(uvs.xy, uvs.zw, (second.w & SECOND_UVS) != 0u), 1.0);
    return vec2f(dot(first.xyz, uv), dot(bitcast<vec3f>(second.xyz), uv));
}

// White where the material has no such texture.
fn material_texel(material: u32, slot: u32, uvs: vec4f) -> vec4f {
    let shape = ray_words(material + FIRST_TEXTURE + 2u * slot + 1u).w;
    if shape == 0u {
        return vec4f(1.0);
    }
    let corner = ray_words(material + FIRST_TEXTURE + 2u * slot).w;
    let size = vec2f(vec2u(shape, shape >> 10u) & vec2u(1023u));
    let uv = texture_place(material, slot, uvs);
    var at = vec2f(wrapped(uv.x, (shape >> 20u) & 3u), wrapped(uv.y, (shape >> 22u) & 3u)) * size;
    at = clamp(select(at, floor(at) + 0.5, (shape & NEAREST) != 0u), vec2f(0.5), size - 0.5);
    at += vec2f(vec2u(corner & 0xffffu, corner >> 16u));
    return textureSampleLevel(ray_textures, linear_clamp, at / vec2f(textureDimensions(ray_textures)), 0.0);
}

// glTF's core material. Its alpha is the chance that a ray stops there.
fn core_surface(instance: u32, material: u32, color: vec4f, uvs: vec4f) -> Surface {
    let header = ray_words(material);
    let glow = ray_floats(instance + 5u);
    let finish = material_texel(material, FINISH_SLOT, uvs);
    let tint = ray_floats(instance + 4u) * color;
    var surface: Surface;
    surface.base_color = tint * material_texel(material, BASE_COLOR_SLOT, uvs);
    surface.emissive = glow.rgb * material_texel(material, EMISSIVE_SLOT, uvs).rgb;
    surface.metallic = saturate(glow.a * finish.b);
    surface.roughness = ray_floats(instance + 6u).x * finish.g;
    surface.occlusion = 1.0;
    let is_faded = (header.x & FADED_MATERIAL) != 0u;
    let is_blended = (header.x & BLENDED_MATERIAL) != 0u;
    let cutoff = bitcast<f32>(header.y) * select(1.0, tint.a, is_faded) * 0.99999;
    let is_cut = (header.x & MASKED_MATERIAL) != 0u && surface.base_color.a < cutoff;
    surface.base_color.a = select(select(1.0, saturate(select(surface.base_color.a, tint.a, is_faded)), is_blended), 0.0, is_cut);
    return surface;
}

// The first floats of its `Optics`, which say how it lets light through.
struct Glass {
    transmission: f32,
    is_solid: bool,
    absorption: vec3f,
    ior: f32,
}

fn glass_of(material: u32) -> Glass {
    if material == 0u {
        return Glass(0.0, false, vec3f(0.0), 1.5);
    }
    let first = ray_floats(material + 1u);
    let second = ray_floats(material + 2u);
    let ior = select(second.z, 100.0, second.z < 1.0);
    return Glass(first.x, first.y > 0.0, absorption_of(vec3f(first.zw, second.x), second.y), ior);
}
