// Filtered lookups in the sun's cascades and in the atlas of spot and point lights. Greater depth is nearer the light.
// `footprint` is how far the surface may stray from the mesh that cast the shadow.

#library
#include "common.wgsl"

const CASCADE_BLEND = 0.08;  // the share of a cascade's half width over which it fades into the next
const STEEPEST_RECEIVER = 16.0;

// A tent filter along one axis, as bilinear taps (offset in texels, weight) about the nearest texel corner. `past` is
// how far the point is beyond the texel centre before that corner. Each tap reads two texels in the ratio needed.
fn tent_of_3(past: f32) -> array<vec2f, 2> {
    let weights = vec2f(3.0 - 2.0 * past, 1.0 + 2.0 * past);
    let offsets = vec2f((2.0 - past) / weights.x - 1.5, past / weights.y + 0.5);
    return array(vec2f(offsets.x, weights.x / 4.0), vec2f(offsets.y, weights.y / 4.0));
}

fn tent_of_5(past: f32) -> array<vec2f, 3> {
    let weights = vec3f(4.0 - 3.0 * past, 7.0, 1.0 + 3.0 * past);
    let offsets = vec3f((3.0 - 2.0 * past) / weights.x - 2.5, (3.0 + past) / weights.y - 0.5, past / weights.z + 1.5);
    return array(vec2f(offsets.x, weights.x / 12.0), vec2f(offsets.y, weights.y / 12.0), vec2f(offsets.z, weights.z / 12.0));
}

#if has.sun_shadows
// The cascade to use, plus in the fraction how far it has faded into the next. Past the last there is no shadow, nor is
// there any without a sun that casts one, when the matrices are zero.
fn cascade_of(position: vec3f) -> f32 {
    var found = f32(cinder_cascades);
    for (var index = cinder_cascades - 1; index >= 0; index--) {
        let clip = frame_constants.cascades[index] * vec4f(position, 1.0);
        let room = min(0.98 - max(abs(clip.x), abs(clip.y)), clip.z * CASCADE_DEPTH / 2.0);
        found = select(found, f32(index) + min(saturate(1.0 - room / CASCADE_BLEND), 0.999), room > 0.0);
    }
    return found;
}

fn cascade_visibility(index: u32, position: vec3f, normal: vec3f, footprint: f32) -> f32 {
    var matrix = frame_constants.cascades[0];
    for (var other = 1; other < cinder_cascades; other++) {  // quicker than an index that differs among pixels
        if u32(other) == index {
            matrix = frame_constants.cascades[other];
        }
    }
    let size = vec2f(textureDimensions(sun_shadows));
    let rows = transpose(mat3x3f(matrix[0].xyz, matrix[1].xyz, matrix[2].xyz));
    let texel = 2.0 / (length(rows[0]) * size.x);
    let facing = vec3f(dot(normal, normalize(rows[0])), -dot(normal, normalize(rows[1])), dot(normal, normalize(rows[2])));
    let lift = texel * (0.3 + 1.2 * length(facing.xy)) + footprint * 0.5;
    let clip = matrix * vec4f(position + normal * lift, 1.0);
    // Each tap is compared with the depth that the receiver's own plane has there, so a wide filter needs no wide bias.
    let tilt = -facing.xy / max(facing.z, 1.0 / STEEPEST_RECEIVER);
    let slope = tilt * texel * length(rows[2]);
    let at = uv_of_clip(clip) * size;
    let corner = floor(at - 0.5) + 1.0;
    let past = at + 0.5 - corner;
#if SOFT_SHADOWS
    const TAPS = 3;
    var across = tent_of_5(past.x);
    var down = tent_of_5(past.y);
#else
    const TAPS = 2;
    var across = tent_of_3(past.x);
    var down = tent_of_3(past.y);
#endif
    var sum = 0.0;
    for (var row = 0; row < TAPS; row++) {
        for (var column = 0; column < TAPS; column++) {
            let tap = corner + vec2f(across[column].x, down[row].x);
            let reference = clip.z + max(dot(slope, tap - at), 0.0);
            let lit = textureSampleCompareLevel(sun_shadows, shadow_compare, tap / size, index, reference);
            sum += lit * across[column].y * down[row].y;
        }
    }
    return sum;
}

fn sun_visibility(position: vec3f, normal: vec3f, footprint: f32) -> f32 {
    let cascade = cascade_of(position);
#if has.one_cascade
    if cascade >= 1.0 {  // where the matrix may be zero
        return 1.0;
    }
    return mix(cascade_visibility(0u, position, normal, footprint), 1.0, cascade);
#else
    var shade = 0.0;
    for (var index = u32(cascade); index < min(u32(ceil(cascade)) + 1u, u32(cinder_cascades)); index++) {
        shade += (1.0 - abs(f32(index) - cascade)) * (1.0 - cascade_visibility(index, position, normal, footprint));
    }
    return 1.0 - shade;
#endif
}
#endif

#if has.shadow_atlas
// A point light's six tiles are in the order +X, -X, +Y, -Y, +Z, -Z.
fn tile_of(light: Light, offset: vec3f) -> ShadowTile {
    let reach = abs(offset);
    let axis = select(select(2, 1, reach.y > reach.z), 0, reach.x > max(reach.y, reach.z));
    let face = 2 * axis + i32(offset[axis] < 0.0);
    return shadow_tiles[light.first_tile + select(face, 0, light.cone_scale != 0.0)];
}

fn light_visibility(light: Light, position: vec3f, normal: vec3f, footprint: f32) -> f32 {
    let offset = position - light.position;
    let size = vec2f(textureDimensions(shadow_atlas));
    let nearest = tile_of(light, offset);
    let along_axis = (nearest.view_projection * vec4f(position, 1.0)).w;
    let texel = 2.0 * nearest.spread * along_axis / (nearest.side * size.x);
    let lifted = position + normal * (texel * (0.7 + 2.0 * length(cross(normal, safe_normalize(offset)))) + footprint * 0.5);
    let tile = tile_of(light, lifted - light.position);
    let clip = tile.view_projection * vec4f(lifted, 1.0);
    if clip.w <= 0.0 {
        return 1.0;
    }
    let uv = uv_of_clip(clip);
    if any(uv != saturate(uv)) {
        return 1.0;
    }
    let at = clamp((tile.corner + uv * tile.side) * size, tile.corner * size + 2.0, (tile.corner + tile.side) * size - 2.0);
    let corner = floor(at - 0.5) + 1.0;
    var across = tent_of_3(at.x + 0.5 - corner.x);
    var down = tent_of_3(at.y + 0.5 - corner.y);
    var sum = 0.0;
    for (var row = 0; row < 2; row++) {
        for (var column = 0; column < 2; column++) {
            let tap = corner + vec2f(across[column].x, down[row].x);
            let lit = textureSampleCompareLevel(shadow_atlas, shadow_compare, tap / size, clip.z / clip.w);
            sum += lit * across[column].y * down[row].y;
        }
    }
    return sum;
}
#endif
