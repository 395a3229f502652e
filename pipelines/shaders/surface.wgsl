// What a material comes to at one point.

#library

// With the textures applied. It has the members of those of glTF's extensions that the material uses.
struct Surface {
    base_color: vec4f,
    normal: vec3f,
    emissive: vec3f,
    metallic: f32,
    roughness: f32,
    occlusion: f32,
#if look.transmission
    transmission: f32,
#endif
#if look.volume
    thickness: f32,
    attenuation_color: vec3f,
    attenuation_distance: f32,
#endif
#if look.ior
    ior: f32,
#endif
#if look.specular
    specular: f32,
    specular_color: vec3f,
#endif
#if look.clearcoat
    clearcoat: f32,
    clearcoat_roughness: f32,
    clearcoat_normal: vec3f,
#endif
#if look.sheen
    sheen_color: vec3f,
    sheen_roughness: f32,
#endif
#if look.anisotropy
    anisotropy: f32,
    anisotropy_direction: vec3f,
#endif
#if look.iridescence
    iridescence: f32,
    iridescence_ior: f32,
    iridescence_thickness: f32,
#endif
}

fn ior_of(shaded: Surface) -> f32 {
#if look.ior
    return select(shaded.ior, 100.0, shaded.ior < 1.0);  // glTF writes infinity as 0
#else
    return 1.5;
#endif
}
