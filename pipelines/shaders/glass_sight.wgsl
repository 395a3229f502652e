// What a ray meets once it has left the glass. It is followed across the picture. Everything is in view space.

#library
#include "glass_faces.wgsl"

const SIGHT_STEPS = 24;
const SIGHT_HALVINGS = 7;
const SIGHT_METRES = 1e4;
const CONTACT_PIXELS = 12.0;  // a ray that ends further than this behind a surface has passed behind it
const GUESSED_PICTURES = vec2f(0.75, 2.0);  // how far past the picture's edge a surface is taken to go on

const TAIL = vec2f(0.25, 3.0);  // GGX falls off slowly: this share of the light spreads this many times as far

var<private> sight_owner: f32;  // of the glass that is being looked through

struct Sight {
    color: vec3f,
    metres: f32,
}

fn uv_of_view(point: vec3f) -> vec2f {
    return uv_of_clip(frame_constants.projection * vec4f(point, 1.0)) + frame_constants.jitter;
}

fn opaque_metres(uv: vec2f) -> f32 {
    return distance_of_depth(textureLoad(depth, vec2i(clamp(uv * output.size, vec2f(0.0), output.size - 1.0)), 0));
}

// Blurred over about this radius. The backdrop behind other glass may show this very glass, so a sharp ray leaves it out.
fn backdrop_at(uv: vec2f, pixels: f32) -> vec3f {
    let pixel = clamp(uv * output.size, vec2f(0.0), output.size - 1.0);
    let owner = front_at(pixel).owner;
    if pixels < 1.0 && owner != 0.0 && owner != sight_owner {
        return finite(textureSampleLevel(hdr, linear_clamp, uv, 0.0).rgb);
    }
    var sum = textureSampleLevel(glass_backdrop, linear_clamp, uv, log2(max(TAIL.y * pixels, 1.0))) * TAIL.x;
    for (var tap = 0; tap < 4; tap++) {
        let offset = (vec2f(f32(tap & 1), f32(tap >> 1u)) - 0.5) * min(pixels, 0.25 * output.size.y) / output.size;
        sum += textureSampleLevel(glass_backdrop, linear_clamp, uv + offset, log2(max(pixels, 1.0))) * (1.0 - TAIL.x) / 4.0;
    }
    return sum.rgb / max(sum.a, 1e-6);
}

// Ahead is what the camera would see there, and behind is what lights the scene. `spread` is the tangent of the blur.
fn surroundings_along(direction: vec3f, spread: f32) -> vec3f {
    var around = frame_constants.ambient;
    var ahead = frame_constants.background.rgb;
#if has.reflection_cube
    let level = sqrt(saturate(0.5 * spread)) * f32(textureNumLevels(reflection_cube) - 1u);
    let world = (frame_constants.inverse_view * vec4f(direction, 0.0)).xyz;
    let mapped = textureSampleLevel(reflection_cube, linear_clamp, world, level).rgb * frame_constants.map_intensity;
    around += mapped;
    ahead = select(ahead, mapped, frame.show_map != 0u);
#endif
    return mix(around, ahead, saturate(-4.0 * direction.z));
}

// A segment whose points are spaced evenly in the picture. Each end is a point and 1, over the point's clip w.
struct Segment {
    start: vec4f,
    end: vec4f,
}

fn segment_along(origin: vec3f, direction: vec3f) -> Segment {
    let to_near = (-origin.z - frame_constants.near) / max(direction.z, 1e-9);
    let start = vec4f(origin, 1.0);
    let end = vec4f(origin + direction * clamp(to_near, 0.0, SIGHT_METRES), 1.0);
    return Segment(start / (frame_constants.projection * start).w, end / (frame_constants.projection * end).w);
}

fn point_on(segment: Segment, share: f32) -> vec3f {
    let point = mix(segment.start, segment.end, share);
    return point.xyz / point.w;
}

// The share of it that is in the picture.
fn share_in_picture(segment: Segment) -> f32 {
    let first = uv_of_view(point_on(segment, 0.0));
    let across = uv_of_view(point_on(segment, 1.0)) - first;
    let shares = select(first, 1.0 - first, across > vec2f(0.0)) / max(abs(across), vec2f(1e-9));
    return saturate(min(shares.x, shares.y));
}

// How far a point is behind the opaque surface in its pixel.
fn depth_behind(point: vec3f) -> f32 {
    return -point.z - opaque_metres(uv_of_view(point));
}

// The first share, between one before the opaque surfaces and one behind them, that is behind.
fn crossing(segment: Segment, before: f32, behind: f32) -> f32 {
    var range = vec2f(before, behind);
    for (var halving = 0; halving < SIGHT_HALVINGS; halving++) {
        let middle = 0.5 * (range.x + range.y);
        range = select(vec2f(middle, range.y), vec2f(range.x, middle), depth_behind(point_on(segment, middle)) > 0.0);
    }
    return range.y;
}

// The surface in this point's pixel. `lead` is how far the blur has been widening before `origin`.
fn sight_at(origin: vec3f, point: vec3f, spread: f32, lead: f32) -> Sight {
    let uv = uv_of_view(point);
    let surface = opaque_metres(uv);
    let metres = distance(origin, view_position(uv, surface));
    return Sight(backdrop_at(uv, spread * (metres + lead) / pixel_width(surface)), metres);
}

// For a ray that leaves the picture at `edge` without having met anything.
fn sight_past(origin: vec3f, direction: vec3f, edge: vec3f, spread: f32, lead: f32) -> Sight {
    let uv = uv_of_view(edge);
    let surface = opaque_metres(uv);
    let reached = edge + direction * max(surface + edge.z, 0.0) / max(-direction.z, 1e-3);
    let is_surface = surface < distance_of_depth(0.0) && direction.z < 0.0;
    let trust = f32(is_surface) * (1.0 - smoothstep(GUESSED_PICTURES.x, GUESSED_PICTURES.y, distance(uv_of_view(reached), uv)));
    let guess = sight_at(origin, edge, spread, lead);
    return Sight(mix(surroundings_along(direction, spread), guess.color, trust), guess.metres);
}

fn sight_along(origin: vec3f, direction: vec3f, spread: f32, lead: f32) -> Sight {
    let segment = segment_along(origin, direction);
    let visible = share_in_picture(segment);
    var before = 0.0;  // the last share that was before the opaque surfaces
    var is_hidden = depth_behind(origin) > CONTACT_PIXELS * pixel_width(-origin.z);
    for (var step = 1; step <= SIGHT_STEPS; step++) {
        let share = visible * f32(step) / f32(SIGHT_STEPS);
        let is_behind = depth_behind(point_on(segment, share)) > 0.0;
        if is_behind && !is_hidden {
            let crossed = crossing(segment, before, share);
            let point = point_on(segment, crossed);
            let stride = abs(point.z - point_on(segment, max(crossed - (share - before) * exp2(-f32(SIGHT_HALVINGS)), 0.0)).z);
            if depth_behind(point) < stride + CONTACT_PIXELS * pixel_width(-point.z) {
                return sight_at(origin, point, spread, lead);
            }
        }
        is_hidden = is_behind;
        before = select(share, before, is_behind);
    }
    // A ray that ends behind something takes the colour of what was beside that.
    if is_hidden || (visible == 1.0 && direction.z < 0.0) {
        return sight_at(origin, point_on(segment, before), spread, lead);
    }
    return sight_past(origin, direction, point_on(segment, visible), spread, lead);
}
