// Shadows of lights that have a size (Fernando, "Percentage-Closer Soft Shadows", 2005). How far away the casters round a
// point are gives the radius of the disc that the light would cover among them, and the map is averaged over that disc.
// Every pixel has the same taps, so nothing is noisy and nothing flickers.

#library
#include "shadows.wgsl"

const SEARCH_TAPS = 32;
const DISC_TAPS = 64;
const GOLDEN_TURN = mat2x2f(-0.7373689, 0.6754903, -0.6754903, -0.7373689);
const SHARPEST_DISC = 2.0;  // texels of radius, below which the usual filter is as wide
const SEARCH_SLACK = 2.0;  // a caster counts within this many times its own penumbra, so that taps find that one's rim
const RING_TAPS = 8;
const WIDEST_RING = 10.0;  // texels of a disc's radius
const WIDEST_LAMP_DISC = 0.75;  // as a share of the distance to the lamp

// Tap `number` of a spiral that covers a disc evenly is this far out.
fn on_disc(number: i32) -> f32 {
    return sqrt((f32(number) + 0.5) / f32(DISC_TAPS));
}

// Closer together near the middle, where near casters are to be found.
fn on_search(number: i32) -> f32 {
    return f32(number) / f32(SEARCH_TAPS - 1);
}

// How much a caster counts, at `metres` from the middle, if its own penumbra has this radius.
fn weight_of(radius: f32, metres: f32) -> f32 {
    return saturate(2.0 - 2.0 * metres / (max(radius, 1e-9) * SEARCH_SLACK));
}

// The taps take turns at the four quarters of a blended surface's pattern, so that none of it shows.
fn evened(tap: vec2f, number: i32) -> vec2f {
#if BLENDED_SHADOWS
    let quarter = vec2f(vec2i(number % 2, number / 2 % 2)) * 2.0 + 1.0;
    return round((tap - quarter) / 4.0) * 4.0 + quarter;
#else
    return tap;
#endif
}

// `evened` would make a narrow penumbra jagged. In its place the usual filter goes round a ring, such that the two
// together have the variance of a disc of this radius, in texels.
fn on_ring(number: i32, radius: f32) -> vec2f {
    let angle = 2.0 * PI * f32(number) / f32(RING_TAPS);
    return vec2f(cos(angle), sin(angle)) * sqrt(max(radius * radius / 2.0 - 3.0, 0.0));
}

#if has.sun_shadows and has.sun_blockers
// The first cascade from `own` on that holds all of a disc, or `own` if none does.
fn cascade_holding(sun: u32, own: u32, position: vec3f, radius: f32) -> u32 {
    var found = own;
    for (var index = cinder_cascades - 1; index >= 0; index--) {
        let matrix = frame_constants.cascades[i32(sun) * cinder_cascades + index];
        let clip = matrix * vec4f(position, 1.0);
        let reach = max(abs(clip.x), abs(clip.y)) + radius * length(vec3f(matrix[0].x, matrix[1].x, matrix[2].x));
        found = select(found, u32(index), u32(index) >= own && reach < 1.0 && clip.z > 0.0);
    }
    return found;
}

// Metres towards the sun that no caster within `radius` of the point is beyond.
fn furthest_caster(sun: u32, index: u32, position: vec3f, radius: f32) -> f32 {
    let matrix = cascade_matrix(sun, index);
    let clip = matrix * vec4f(position, 1.0);
    let rows = transpose(mat3x3f(matrix[0].xyz, matrix[1].xyz, matrix[2].xyz));
    let finest = textureDimensions(sun_blockers).x / 4u;
    let level = min(u32(ceil(log2(max(radius * length(rows[0]) * f32(finest), 1.0)))), firstLeadingBit(finest));
    let side = i32(finest >> level);
    let first = vec2i(floor(uv_of_clip(clip) * f32(side) - 0.5));
    var nearest = 0.0;
    for (var corner = 0; corner < 4; corner++) {
        let texel = clamp(first + vec2i(corner % 2, corner / 2), vec2i(0), vec2i(side - 1));
        nearest = max(nearest, textureLoad(sun_blockers, texel + vec2i(i32(index), i32(sun)) * side, level).r);
    }
    return max(nearest - clip.z, 0.0) / length(rows[2]);
}

// Metres that the penumbra's radius cannot exceed. Each round looks at less of the map, and so finds less.
fn widest_penumbra(sun: u32, own: u32, position: vec3f, spread: f32) -> f32 {
    var radius = NO_HIT;
    var wider = u32(cinder_cascades - 1);
    for (var round = 0; round < 4; round++) {
        var metres = furthest_caster(sun, own, position, radius);
        if wider != own {
            metres = max(metres, furthest_caster(sun, wider, position, radius));
        }
        radius = min(radius, metres * spread);
        wider = cascade_holding(sun, own, position, radius);
    }
    return radius;
}

// The mean of the radii, in metres, that the casters within `reach` give.
fn sun_penumbra(it: Receiver, reach: f32, spread: f32) -> f32 {
    let last = vec2f(textureDimensions(sun_shadows)) - 1.0;
    var heading = vec2f(1.0, 0.0);
    var found = vec2f(0.0);
    for (var number = 0; number < SEARCH_TAPS; number++) {
        let metres = on_search(number) * reach;
        let tap = floor(clamp(it.at + heading * metres / it.texel, vec2f(0.0), last));
        let stored = textureLoad(sun_shadows, vec2i(tap), it.layer, 0);
        let radius = (stored - it.own_depth) / it.depth_per_metre * spread;
        found += select(vec2f(0.0), vec2f(radius, 1.0) * weight_of(radius, metres), stored > depth_to_beat(it, tap + 0.5));
        heading = GOLDEN_TURN * heading;
    }
    return found.x / max(found.y, 1e-6);
}

fn sunlit_over(it: Receiver, radius: f32) -> f32 {
    var sum = 0.0;
#if BLENDED_SHADOWS
    if radius < WIDEST_RING * it.texel {
        for (var number = 0; number < RING_TAPS; number++) {
            var beside = it;
            beside.at += on_ring(number, radius / it.texel);
            beside.own_depth = depth_to_beat(it, beside.at);
            sum += sharply_sunlit(beside);
        }
        return sum / f32(RING_TAPS);
    }
#endif
    var heading = vec2f(radius / it.texel, 0.0);
    for (var number = 0; number < DISC_TAPS; number++) {
        sum += sunlit_at(it, evened(it.at + heading * on_disc(number), number));
        heading = GOLDEN_TURN * heading;
    }
    return sum / f32(DISC_TAPS);
}
#endif

#if has.sun_shadows
// As `visibility_of_sun`, but with the sun's `angle` where the pass reads `sun_blockers`.
fn share_of_sun(sun: u32, position: vec3f, normal: vec3f, footprint: f32) -> f32 {
#if has.sun_blockers
    let spread = tan(frame.sun_directions[sun].w);
    let cascade = cascade_for(min(sun, cinder_shadowed_suns - 1u), position);
    if spread > 0.0 && sun < cinder_shadowed_suns && cascade < f32(cinder_cascades) {
        let own = u32(cascade);
        let sharpest = SHARPEST_DISC * receiver_in(sun, own, position, normal, footprint).texel;
        var radius = widest_penumbra(sun, own, position, spread);
        if radius > sharpest {
            let searched = cascade_holding(sun, own, position, radius);
            radius = sun_penumbra(receiver_in(sun, searched, position, normal, footprint), radius * 1.25, spread);
        }
        if radius > sharpest {
            let it = receiver_in(sun, cascade_holding(sun, own, position, radius), position, normal, footprint);
            return mix(sunlit_over(it, radius), 1.0, saturate(cascade - f32(cinder_cascades - 1)));
        }
    }
#endif
    return visibility_of_sun(sun, position, normal, footprint);
}
#endif

#if has.shadow_atlas and WIDE_LAMPS
// A point of a surface, from a lamp.
struct Lamplit {
    offset: vec3f,
    normal: vec3f,
    across: mat2x3f,  // at right angles to `offset`
}

// Where a tap must be lit: across from the point, or on the surface's own plane if that is nearer the lamp.
fn lamp_tap(it: Lamplit, shift: vec2f) -> vec3f {
    let beside = it.offset + it.across * shift;
    let height = -dot(it.normal, it.offset);
    return beside * clamp(height / max(-dot(it.normal, beside), 1e-6), 0.05, 1.0);
}

// The mean of the radii, in metres at the surface, that the casters within `reach` give.
fn lamp_penumbra(light: Light, it: Lamplit, reach: f32) -> f32 {
    let metres = length(it.offset);
    var heading = vec2f(1.0, 0.0);
    var found = vec2f(0.0);
    for (var number = 0; number < SEARCH_TAPS; number++) {
        let shift = on_search(number) * reach;
        let point = lamp_tap(it, heading * shift);
        let tap = in_tile(light, point);
        let share = LIGHT_NEAR / max(textureLoad(shadow_atlas, vec2i(tap.at), 0), 1e-20) / tap.along;
        let radius = light.radius * (metres * metres / (share * dot(point, it.offset)) - 1.0);
        found += select(vec2f(0.0), vec2f(radius, 1.0) * weight_of(radius, shift), share < 1.0);
        heading = GOLDEN_TURN * heading;
    }
    return min(found.x / max(found.y, 1e-6), WIDEST_LAMP_DISC * metres);
}

fn lamplit_over(light: Light, it: Lamplit, radius: f32) -> f32 {
    var sum = 0.0;
#if BLENDED_SHADOWS
    let texel = in_tile(light, it.offset).texel;
    if radius < WIDEST_RING * texel {
        for (var number = 0; number < RING_TAPS; number++) {
            sum += sharply_lamplit(in_tile(light, lamp_tap(it, on_ring(number, radius / texel) * texel)));
        }
        return sum / f32(RING_TAPS);
    }
#endif
    var heading = vec2f(radius, 0.0);
    for (var number = 0; number < DISC_TAPS; number++) {
        let tap = in_tile(light, lamp_tap(it, heading * on_disc(number)));
        sum += lamplit_at(evened(tap.at, number), tap.along);
        heading = GOLDEN_TURN * heading;
    }
    return sum / f32(DISC_TAPS);
}
#endif

#if has.shadow_atlas
// As `light_visibility`, but with the light's `radius` where the pass has WIDE_LAMPS.
fn share_of_lamp(light: Light, position: vec3f, normal: vec3f, footprint: f32) -> f32 {
#if WIDE_LAMPS
    if light.radius > 0.0 {
        let offset = lifted_from(light, position, normal, footprint);
        let axis = safe_normalize(offset);
        let right = normalize(cross(axis, select(vec3f(0.0, 0.0, 1.0), vec3f(1.0, 0.0, 0.0), abs(axis.z) > 0.999)));
        let it = Lamplit(offset, faceForward(normal, axis, normal), mat2x3f(right, cross(axis, right)));
        // The first search finds casters from a fifth of the way on. The second looks closer at what it found.
        var reach = min(4.0 * light.radius, WIDEST_LAMP_DISC * length(offset));
        var radius = 0.0;
        for (var round = 0; round < 2; round++) {
            let found = lamp_penumbra(light, it, reach);
            radius = select(radius, found, found > 0.0);
            reach = select(reach / 4.0, found * 1.5, found > 0.0);
        }
        if radius > SHARPEST_DISC * in_tile(light, offset).texel {
            return lamplit_over(light, it, radius);
        }
    }
#endif
    return light_visibility(light, position, normal, footprint);
}
#endif
