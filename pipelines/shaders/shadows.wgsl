// Filtered lookups in the suns' cascades and in the atlas of spot and point lights. Greater depth is nearer the light.
// `footprint` is how far the surface may stray from the mesh that cast the shadow. Any stage can call these, for any point.

#library
#include "common.wgsl"

const CASCADE_BLEND = 0.08;  // the share of a cascade's half width over which it fades into the next
const STEEPEST_RECEIVER = 16.0;
#if BLENDED_SHADOWS
const LAMP_FILTER_REACH = 3.0;  // texels
#else
const LAMP_FILTER_REACH = 2.0;
#endif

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

// Flat on top, so that it weighs the texels of any 4 by 4 pattern equally.
fn mesa_of_5(past: f32) -> array<vec2f, 3> {
    let weights = vec3f(3.0 - 2.0 * past, 4.0, 1.0 + 2.0 * past);
    let offsets = vec3f((2.0 - past) / weights.x - 2.5, 0.0, past / weights.z + 1.5);
    return array(vec2f(offsets.x, weights.x / 8.0), vec2f(offsets.y, weights.y / 8.0), vec2f(offsets.z, weights.z / 8.0));
}

#if has.sun_shadows
// The suns that cast shadows come first in `frame`, and each has `cinder_cascades` layers of `sun_shadows`.
// This is the cascade to use, plus in the fraction how far it has faded into the next. Past the last there is no shadow,
// nor is there any for a sun that casts none, whose matrices are zero.
fn cascade_for(sun: u32, position: vec3f) -> f32 {
    var found = f32(cinder_cascades);
    for (var index = cinder_cascades - 1; index >= 0; index--) {
        let clip = frame_constants.cascades[i32(sun) * cinder_cascades + index] * vec4f(position, 1.0);
        let room = min(0.98 - max(abs(clip.x), abs(clip.y)), clip.z * CASCADE_DEPTH / 2.0);
        found = select(found, f32(index) + min(saturate(1.0 - room / CASCADE_BLEND), 0.999), room > 0.0);
    }
    return found;
}

fn cascade_of(position: vec3f) -> f32 {
    return cascade_for(0u, position);
}

// A point of a surface as one cascade sees it. Lengths across the light are in texels.
struct Receiver {
    layer: u32,
    at: vec2f,
    own_depth: f32,
    slope: vec2f,  // the depth that the surface's own plane gains in a texel
    texel: f32,  // metres
    depth_per_metre: f32,
}

fn cascade_matrix(sun: u32, index: u32) -> mat4x4f {
    var matrix = frame_constants.cascades[sun * cinder_cascades];
    for (var other = 1u; other < cinder_cascades; other++) {  // quicker than an index that differs among pixels
        if other == index {
            matrix = frame_constants.cascades[sun * cinder_cascades + other];
        }
    }
    return matrix;
}

fn receiver_in(sun: u32, index: u32, position: vec3f, normal: vec3f, footprint: f32) -> Receiver {
    let matrix = cascade_matrix(sun, index);
    let size = vec2f(textureDimensions(sun_shadows));
    let rows = transpose(mat3x3f(matrix[0].xyz, matrix[1].xyz, matrix[2].xyz));
    let texel = 2.0 / (length(rows[0]) * size.x);
    let facing = vec3f(dot(normal, normalize(rows[0])), -dot(normal, normalize(rows[1])), dot(normal, normalize(rows[2])));
    let lift = texel * (0.3 + 1.2 * length(facing.xy)) + footprint * 0.5;
    let clip = matrix * vec4f(position + normal * lift, 1.0);
    let tilt = -facing.xy / max(facing.z, 1.0 / STEEPEST_RECEIVER);
    let depth_per_metre = length(rows[2]);
    return Receiver(sun * cinder_cascades + index, uv_of_clip(clip) * size, clip.z, tilt * texel * depth_per_metre, texel, depth_per_metre);
}

// Each tap is compared with the depth that the receiver's own plane has there, so a wide filter needs no wide bias.
fn depth_to_beat(it: Receiver, tap: vec2f) -> f32 {
    return it.own_depth + max(dot(it.slope, tap - it.at), 0.0);
}

fn sunlit_at(it: Receiver, tap: vec2f) -> f32 {
    let uv = tap / vec2f(textureDimensions(sun_shadows));
    return textureSampleCompareLevel(sun_shadows, shadow_compare, uv, it.layer, depth_to_beat(it, tap));
}

fn sharply_sunlit(it: Receiver) -> f32 {
    let corner = floor(it.at - 0.5) + 1.0;
    let past = it.at + 0.5 - corner;
#if BLENDED_SHADOWS
    const TAPS = 3;
    var across = mesa_of_5(past.x);
    var down = mesa_of_5(past.y);
#elif SOFT_SHADOWS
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
            sum += sunlit_at(it, corner + vec2f(across[column].x, down[row].x)) * across[column].y * down[row].y;
        }
    }
    return sum;
}

// The share of a sun that reaches a surface. It is 1 for one that casts no shadows.
fn visibility_of_sun(sun: u32, position: vec3f, normal: vec3f, footprint: f32) -> f32 {
    if sun >= cinder_shadowed_suns {
        return 1.0;
    }
    let cascade = cascade_for(sun, position);
#if has.one_cascade
    if cascade >= 1.0 {  // where the matrix may be zero
        return 1.0;
    }
    return mix(sharply_sunlit(receiver_in(sun, 0u, position, normal, footprint)), 1.0, cascade);
#else
    var shade = 0.0;
    for (var index = u32(cascade); index < min(u32(ceil(cascade)) + 1u, u32(cinder_cascades)); index++) {
        let lit = sharply_sunlit(receiver_in(sun, index, position, normal, footprint));
        shade += (1.0 - abs(f32(index) - cascade)) * (1.0 - lit);
    }
    return 1.0 - shade;
#endif
}

// For a point that is on no surface. It takes one tap, so the caller must average many.
fn sunlit_in_air(sun: u32, position: vec3f) -> f32 {
    let cascade = cascade_for(min(sun, cinder_shadowed_suns - 1u), position);
    if sun >= cinder_shadowed_suns || cascade >= f32(cinder_cascades) {
        return 1.0;
    }
    let clip = cascade_matrix(sun, u32(cascade)) * vec4f(position, 1.0);
    let lit = textureSampleCompareLevel(sun_shadows, shadow_compare, uv_of_clip(clip), sun * cinder_cascades + u32(cascade), clip.z);
    return mix(lit, 1.0, saturate(cascade - f32(cinder_cascades - 1)));
}

// Of the first sun.
fn sun_visibility(position: vec3f, normal: vec3f, footprint: f32) -> f32 {
    return visibility_of_sun(0u, position, normal, footprint);
}
#endif

#if has.shadow_atlas
// A point as one tile of the atlas sees it.
struct InTile {
    at: vec2f,  // texels, kept far enough inside the tile to filter round
    along: f32,  // metres along the tile's axis. The depth is LIGHT_NEAR over this
    texel: f32,  // metres, at the point
    is_inside: bool,
}

// For a point at `offset` from the light. Six tiles are in the order +X, -X, +Y, -Y, +Z, -Z.
fn in_tile(light: Light, offset: vec3f) -> InTile {
    let reach = abs(offset);
    let axis = select(select(2, 1, reach.y > reach.z), 0, reach.x > max(reach.y, reach.z));
    let outwards = select(vec3f(0.0), sign(offset), vec3i(0, 1, 2) == vec3i(axis));
    let face = 2 * axis + i32(dot(outwards, vec3f(1.0)) < 0.0);
    let tile = shadow_tiles[light.first_tile + select(face, 0, light.tile_count == 1u)];
    let forward = select(outwards, light.direction, light.tile_count == 1u);
    let along = dot(offset, forward);
    let across = vec2f(dot(offset, tile.right), dot(offset, cross(forward, tile.right))) / (max(along, 1e-6) * tile.spread);
    let size = vec2f(textureDimensions(shadow_atlas));
    let side = tile.side * size;
    let border = min(vec2f(LAMP_FILTER_REACH), side / 2.0);
    let at = tile.corner * size + clamp((across * 0.5 + 0.5) * side, border, side - border);
    return InTile(at, along, 2.0 * tile.spread * along / side.x, along > 0.0 && all(abs(across) <= vec2f(1.0)));
}

fn lamplit_at(tap: vec2f, along: f32) -> f32 {
    return textureSampleCompareLevel(shadow_atlas, shadow_compare, tap / vec2f(textureDimensions(shadow_atlas)), LIGHT_NEAR / along);
}

fn sharply_lamplit(it: InTile) -> f32 {
    let corner = floor(it.at - 0.5) + 1.0;
    let past = it.at + 0.5 - corner;
#if BLENDED_SHADOWS
    const TAPS = 3;
    var across = mesa_of_5(past.x);
    var down = mesa_of_5(past.y);
#else
    const TAPS = 2;
    var across = tent_of_3(past.x);
    var down = tent_of_3(past.y);
#endif
    var sum = 0.0;
    for (var row = 0; row < TAPS; row++) {
        for (var column = 0; column < TAPS; column++) {
            sum += lamplit_at(corner + vec2f(across[column].x, down[row].x), it.along) * across[column].y * down[row].y;
        }
    }
    return sum;
}

// As `sunlit_in_air`, for a light that has tiles.
fn lamplit_in_air(light: Light, position: vec3f) -> f32 {
    let it = in_tile(light, position - light.position);
    return select(1.0, lamplit_at(it.at, it.along), it.is_inside);
}

// A surface's offset from the light, far enough off the surface that the filter does not find it in its own shadow.
fn lifted_from(light: Light, position: vec3f, normal: vec3f, footprint: f32) -> vec3f {
    let offset = position - light.position;
    let slant = length(cross(normal, safe_normalize(offset)));
    return offset + normal * (in_tile(light, offset).texel * (0.7 + LAMP_FILTER_REACH * slant) + footprint * 0.5);
}

// The share of a light that reaches a surface. It must have tiles: its `first_tile` is not negative.
fn light_visibility(light: Light, position: vec3f, normal: vec3f, footprint: f32) -> f32 {
    let it = in_tile(light, lifted_from(light, position, normal, footprint));
    if !it.is_inside {
        return 1.0;
    }
    return sharply_lamplit(it);
}
#endif
