// Fog whose density falls off exponentially with height, integrated exactly along a ray.

#library

const FOG_LAYERS = 4;  // of `fog_light`

// How many times e the fog is thinner than at `fog_height`.
fn fog_thinning(height: f32) -> f32 {
    return clamp(frame_constants.fog_falloff * (height - frame_constants.fog_height), -60.0, 60.0);
}

fn optical_depth(origin: vec3f, direction: vec3f, metres: f32) -> f32 {
    let first = fog_thinning(origin.y);
    let rise = max(frame_constants.fog_falloff * direction.y * metres, -60.0 - first);
    let mean_density = select((exp(-first) - exp(-first - rise)) / rise, exp(-first), abs(rise) < 1e-3);
    return frame_constants.fog_density * mean_density * metres;
}

// 1 - exp(-depth), with its digits kept where the fog is thin.
fn opacity_of(thickness: f32) -> f32 {
    return select(1.0 - exp(-thickness), thickness * (1.0 - thickness / 2.0), thickness < 0.01);
}
