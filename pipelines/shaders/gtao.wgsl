// Ground-truth ambient occlusion (Jimenez et al., 2016): in slices through the view direction, find the horizon on each
// side and integrate the cosine between them. It returns visibility and distance. The pattern repeats every four texels.

#include "common.wgsl"

const WIDEST_SEARCH = 0.15;  // a share of the picture's height
const FLATNESS = 0.12;  // the sine of the angle under which a neighbour counts as the same surface

fn position_at(pixel: vec2f) -> vec3f {
    let texel = clamp(floor(pixel), vec2f(0.0), frame_constants.size - 1.0);
    return view_position((texel + 0.5) / frame_constants.size, distance_of_depth(textureLoad(depth, vec2i(texel), 0)));
}

// A polynomial fit to acos, within 0.01 radians.
fn angle_of(cosine: f32) -> f32 {
    let magnitude = min(abs(cosine), 1.0);
    let angle = (PI / 2.0 - 0.156583 * magnitude) * sqrt(1.0 - magnitude);
    return select(PI - angle, angle, cosine >= 0.0);
}

// The cosine-weighted light between the view direction and a horizon on each side, for a normal at `tilt`.
fn light_between(cosines: vec2f, tilt: f32) -> f32 {
    let horizons = vec2f(angle_of(cosines.x), -angle_of(cosines.y));
    let arcs = cos(tilt) + 2.0 * horizons * sin(tilt) - cos(2.0 * horizons - tilt);
    return (arcs.x + arcs.y) / 4.0;
}

// How high a neighbour raises the horizon, as a cosine from the view direction. Far ones fade to `lowest`.
fn horizon_of(offset: vec3f, eye: vec3f, normal: vec3f, lowest: f32) -> f32 {
    let metres = length(offset) + 1e-6;
    let counts = saturate(2.5 - 2.5 * metres / params.radius) * step(FLATNESS, dot(offset, normal) / metres);
    return mix(lowest, dot(offset, eye) / metres, counts);
}

fn fragment(uv: vec2f) -> vec4f {
    let pixel = floor(uv * frame_constants.size - 0.25) + 0.5;
    if textureLoad(depth, vec2i(pixel), 0) == 0.0 {
        return vec4f(1.0, NO_HIT, 0.0, 0.0);
    }
    let centre = position_at(pixel);
    let normal = safe_normalize((frame_constants.view * vec4f(textureLoad(normals, vec2i(pixel), 0).xyz, 0.0)).xyz);
    let eye = select(-safe_normalize(centre), vec3f(0.0, 0.0, 1.0), frame_constants.orthographic != 0u);
    let search = min(params.radius / pixel_width(-centre.z), WIDEST_SEARCH * frame_constants.size.y);
    let cell = vec2u(uv * output.size) % 4u;
    let turn = (f32((cell.x + cell.y) % 4u * 4u + cell.x) + 0.5) / 16.0;
    let stagger = (f32((cell.y - cell.x) % 4u) + f32(cell.y % 2u) * 0.5 + 0.25) / 4.0;
    var seen = 0.0;
    var possible = 0.0;
    for (var slice = 0; slice < SLICES; slice++) {
        let angle = PI * (f32(slice) + turn) / f32(SLICES);
        let heading = vec2f(cos(angle), sin(angle));
        let axis = normalize(cross(vec3f(heading.x, -heading.y, 0.0), eye));
        let flattened = normal - axis * dot(normal, axis);
        let weight = length(flattened) + 1e-6;
        let tilt = sign(dot(flattened, cross(eye, axis))) * angle_of(saturate(dot(flattened, eye) / weight));
        let lowest = vec2f(-1.0, 1.0) * sin(tilt);
        var horizons = lowest;
        for (var number = 0; number < STEPS; number++) {
            let share = (f32(number) + stagger) / f32(STEPS);
            let offset = heading * (1.5 + share * share * search);
            horizons.x = max(horizons.x, horizon_of(position_at(pixel + offset) - centre, eye, normal, lowest.x));
            horizons.y = max(horizons.y, horizon_of(position_at(pixel - offset) - centre, eye, normal, lowest.y));
        }
        seen += weight * light_between(horizons, tilt);
        possible += weight * light_between(lowest, tilt);
    }
    return vec4f(pow(clamp(seen / max(possible, 1e-6), 1e-3, 1.0), params.strength), -centre.z, 0.0, 0.0);
}
