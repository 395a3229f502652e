// Reads what glTF's extensions add to a material. Each texture's channels are those that its extension names.

#library

fn with_optics(in: Fragment, plain: Surface) -> Surface {
    var result = plain;
#if look.transmission
    result.transmission = standard_material.transmission;
#endif
#if look.optics_transmission_texture
    result.transmission *= cinder_optics_transmission_texel(in).r;
#endif
#if look.volume
    result.thickness = standard_material.thickness;
    result.attenuation_color = standard_material.attenuation_color;
    result.attenuation_distance = standard_material.attenuation_distance;
#endif
#if look.optics_thickness_texture
    result.thickness *= cinder_optics_thickness_texel(in).g;
#endif
#if look.ior
    result.ior = standard_material.ior;
#endif
#if look.specular
    result.specular = standard_material.specular;
    result.specular_color = standard_material.specular_color;
#endif
#if look.optics_specular_texture
    result.specular *= cinder_optics_specular_texel(in).a;
#endif
#if look.optics_specular_color_texture
    result.specular_color *= cinder_optics_specular_color_texel(in).rgb;
#endif
#if look.clearcoat
    result.clearcoat = standard_material.clearcoat;
    result.clearcoat_roughness = standard_material.clearcoat_roughness;
    result.clearcoat_normal = in.normal;
#endif
#if look.optics_clearcoat_texture
    result.clearcoat *= cinder_optics_clearcoat_texel(in).r;
#endif
#if look.optics_clearcoat_roughness_texture
    result.clearcoat_roughness *= cinder_optics_clearcoat_roughness_texel(in).g;
#endif
#if look.optics_clearcoat_normal_texture
    result.clearcoat_normal = normal_of_texel(in, cinder_optics_clearcoat_normal_texel(in), standard_material.clearcoat_normal_scale);
#endif
#if look.sheen
    result.sheen_color = standard_material.sheen_color;
    result.sheen_roughness = standard_material.sheen_roughness;
#endif
#if look.optics_sheen_color_texture
    result.sheen_color *= cinder_optics_sheen_color_texel(in).rgb;
#endif
#if look.optics_sheen_roughness_texture
    result.sheen_roughness *= cinder_optics_sheen_roughness_texel(in).a;
#endif
#if look.anisotropy
    var turn = standard_material.anisotropy_rotation;
    result.anisotropy = standard_material.anisotropy;
#if look.optics_anisotropy_texture
    let grain = cinder_optics_anisotropy_texel(in);
    turn += atan2(grain.g - 0.5, select(grain.r - 0.5, 1e-9, grain.r == 0.5));
    result.anisotropy *= grain.b;
#endif
    result.anisotropy_direction = mapped_normal(in, vec3f(cos(turn), sin(turn), 0.0));
#endif
#if look.iridescence
    result.iridescence = standard_material.iridescence;
    result.iridescence_ior = standard_material.iridescence_ior;
    result.iridescence_thickness = standard_material.iridescence_thickness.y;
#endif
#if look.optics_iridescence_texture
    result.iridescence *= cinder_optics_iridescence_texel(in).r;
#endif
#if look.optics_iridescence_thickness_texture
    let range = standard_material.iridescence_thickness;
    result.iridescence_thickness = mix(range.x, range.y, cinder_optics_iridescence_thickness_texel(in).g);
#endif
    return result;
}
