// What a spot or point light sends to a point, before any shadow.

#library

struct Arriving {
    towards: vec3f,  // the light
    strength: f32,  // times the light's colour, it is lux
}

// Fall-off with distance and angle as KHR_lights_punctual recommends.
fn arriving_from(light: Light, position: vec3f) -> Arriving {
    let offset = light.position - position;
    let squared = max(dot(offset, offset), 1e-4);
    let towards = offset * inverseSqrt(squared);
    let share = squared / (light.range * light.range);
    let cone = saturate(dot(-towards, light.direction) * light.cone_scale + light.cone_offset);
    return Arriving(towards, saturate(1.0 - share * share) * cone * cone / squared);
}
