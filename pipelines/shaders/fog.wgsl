// Fog whose density falls off exponentially with height, integrated exactly along a ray.

#library

fn fogged(color: vec3f, origin: vec3f, direction: vec3f, metres: f32) -> vec3f {
    let first = clamp(frame_constants.fog_falloff * (origin.y - frame_constants.fog_height), -60.0, 60.0);
    let rise = max(frame_constants.fog_falloff * direction.y * metres, -60.0 - first);
    let mean_density = select((exp(-first) - exp(-first - rise)) / rise, exp(-first), abs(rise) < 1e-3);
    return mix(frame_constants.fog_color, color, exp(-frame_constants.fog_density * mean_density * metres));
}
