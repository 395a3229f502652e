// The rest of a material, which only the path tracer reads: its normal map and glTF's extensions.

#library
#include "cinder:ray_surfaces.wgsl"

// The slots that follow TRANSMISSION_SLOT, in the order of `OPTICS_TEXTURES`.
const SPECULAR_SLOT = 7u;
const SPECULAR_COLOR_SLOT = 8u;
const COAT_SLOT = 9u;
const COAT_ROUGHNESS_SLOT = 10u;
const COAT_NORMAL_SLOT = 11u;
const SHEEN_COLOR_SLOT = 12u;
const SHEEN_ROUGHNESS_SLOT = 13u;
const ANISOTROPY_SLOT = 14u;
const FILM_SLOT = 15u;
const FILM_THICKNESS_SLOT = 16u;
const SLOTS = 17u;

// The tangent, the bitangent and the normal, from the way that the uvs of a texture's set run over the triangle.
fn tangent_axes(met: Met, slot: u32) -> mat3x3f {
    let triangle = met.hit.triangle;
    let is_second = (ray_words(met.material + FIRST_TEXTURE + 2u * slot + 1u).w & SECOND_UVS) != 0u;
    let one = uvs_at(triangle, 1u) - uvs_at(triangle, 0u);
    let other = uvs_at(triangle, 2u) - uvs_at(triangle, 0u);
    let uvs = mat2x2f(select(one.xy, one.zw, is_second), select(other.xy, other.zw, is_second));
    let rows = linear_rows(met.hit.instance);
    let placing = mat3x3f(cross(rows[1], rows[2]), cross(rows[2], rows[0]), cross(rows[0], rows[1])) * (1.0 / determinant(rows));
    let edges = placing * mat2x3f(ray_floats(triangle + 1u).xyz - ray_floats(triangle).xyz, ray_floats(triangle + 2u).xyz - ray_floats(triangle).xyz);
    let side = select(-1.0, 1.0, determinant(uvs) > 0.0) * select(-1.0, 1.0, met.is_front);
    let along_u = edges * vec2f(uvs[1].y, -uvs[0].y) * side;
    let along_v = edges * vec2f(-uvs[1].x, uvs[0].x) * side;
    let normal = met.surface.normal;
    let flat = along_u - normal * dot(normal, along_u);
    let tangent = select(axes_about(normal)[0], safe_normalize(flat), dot(flat, flat) > 1e-28);
    let bitangent = cross(normal, tangent);
    return mat3x3f(tangent, select(bitangent, -bitangent, dot(bitangent, along_v) > 0.0), normal);  // glTF's v runs down
}

fn normal_of_texel(axes: mat3x3f, texel: vec4f, scale: f32) -> vec3f {
    var local = texel.xyz * 2.0 - 1.0;
    local.z = select(local.z, sqrt(saturate(1.0 - dot(local.xy, local.xy))), local.z == -1.0);
    return safe_normalize(axes * vec3f(local.xy * scale, local.z));
}

// A surface with none of the extensions.
fn without_optics(core: Surface) -> Surface {
    var surface = core;
    surface.ior = 1.5;
    surface.specular = 1.0;
    surface.specular_color = vec3f(1.0);
    surface.clearcoat_normal = core.normal;
    surface.anisotropy_direction = axes_about(core.normal)[0];
    surface.iridescence_ior = 1.3;
    return surface;
}

fn whole_surface(met: Met) -> Surface {
    var surface = without_optics(met.surface);
    let material = met.material;
    if has_texture(material, NORMAL_SLOT) {
        let texel = material_texel(material, NORMAL_SLOT, met.uvs);
        surface.normal = normal_of_texel(tangent_axes(met, NORMAL_SLOT), texel, ray_floats(material).z);
        surface.anisotropy_direction = axes_about(surface.normal)[0];
    }
    if (met.traits & OPTICS_MATERIAL) == 0u {
        return surface;
    }
    var texels: array<vec4f, SLOTS>;
    for (var slot = TRANSMISSION_SLOT; slot < SLOTS && (met.traits & OPTICS_MATERIAL) != 0u; slot++) {
        texels[slot] = material_texel(material, slot, met.uvs);
    }
    // The floats of `Optics`, four at a time.
    let glass = glass_of(material);
    let tints = ray_floats(material + 3u);
    let coat = ray_floats(material + 4u);
    let cloth = ray_floats(material + 5u);
    let film = ray_floats(material + 6u);
    surface.transmission = glass.transmission * texels[TRANSMISSION_SLOT].r;
    surface.ior = glass.ior;
    surface.specular = ray_floats(material + 2u).w * texels[SPECULAR_SLOT].a;
    surface.specular_color = tints.rgb * texels[SPECULAR_COLOR_SLOT].rgb;
    surface.clearcoat = tints.w * texels[COAT_SLOT].r;
    surface.clearcoat_roughness = coat.x * texels[COAT_ROUGHNESS_SLOT].g;
    surface.sheen_color = vec3f(coat.zw, cloth.x) * texels[SHEEN_COLOR_SLOT].rgb;
    surface.sheen_roughness = cloth.y * texels[SHEEN_ROUGHNESS_SLOT].a;
    surface.anisotropy = cloth.z * texels[ANISOTROPY_SLOT].b;
    surface.iridescence = film.x * texels[FILM_SLOT].r;
    surface.iridescence_ior = film.y;
    surface.iridescence_thickness = mix(film.z, film.w, texels[FILM_THICKNESS_SLOT].g);
    let axes = tangent_axes(met, select(ANISOTROPY_SLOT, COAT_NORMAL_SLOT, has_texture(material, COAT_NORMAL_SLOT)));
    let grain = texels[ANISOTROPY_SLOT].rg - 0.5;
    let turn = cloth.w + select(0.0, atan2(grain.y, grain.x + 1e-9), has_texture(material, ANISOTROPY_SLOT));
    surface.anisotropy_direction = axes * vec3f(cos(turn), sin(turn), 0.0);
    surface.clearcoat_normal = select(axes[2], normal_of_texel(axes, texels[COAT_NORMAL_SLOT], coat.y), has_texture(material, COAT_NORMAL_SLOT));
    return surface;
}
