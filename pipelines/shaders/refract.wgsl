// The light that comes through the nearest glass. A solid is the space between its front and its back faces, and a ray
// is bent, absorbed and reflected within that until it has left. Everything is in view space.

#include "glass_faces.wgsl"
#include "glass_sight.wgsl"
#include "lobes.wgsl"

const BOUNCES = 5;
const DOUBLINGS = 10;
const HALVINGS = 8;
const FAINT = 0.05;  // a ray with less of the light is not followed further
const INSIDE = 0;
const OUTSIDE = 1;
const BLOCKED = 2;  // by something opaque within the solid

struct Glass {
    owner: f32,
    ior: f32,
    alpha: f32,
    thickness: f32,
    specular: f32,
    absorption: vec3f,
}

struct Exit {
    metres: f32,
    normal: vec3f,
    is_blocked: bool,
}

fn back_at(pixel: vec2f) -> Face {
    return face_of_texel(textureLoad(glass_back, vec2i(pixel), 0));
}

// How far a point is outside the plane that touches the face at this pixel.
fn height_above(face: Face, pixel: vec2f, point: vec3f) -> f32 {
    return dot(point - view_position((floor(pixel) + 0.5) / output.size, face.metres), face.normal);
}

fn side_of(point: vec3f, owner: f32) -> i32 {
    let uv = uv_of_view(point);
    if any(uv <= vec2f(0.0)) || any(uv >= vec2f(1.0)) || -point.z < frame_constants.near {
        return OUTSIDE;
    }
    let pixel = uv * output.size;
    let front = front_at(pixel);
    let back = back_at(pixel);
    let slack = pixel_width(-point.z);
    if back.owner != owner || height_above(front, pixel, point) > 0.25 * slack || height_above(back, pixel, point) > 0.0 {
        return OUTSIDE;
    }
    let opaque = opaque_metres(uv);
    return select(INSIDE, BLOCKED, opaque > front.metres && opaque < min(-point.z, back.metres - 2.0 * slack));
}

// Interpolated between the four pixels round this place, but not over a crease or an outline.
fn smooth_normal(faces: texture_2d<f32>, pixel: vec2f, nearest: Face) -> vec3f {
    var sum = nearest.normal * 1e-4;
    for (var tap = 0; tap < 4; tap++) {
        let centre = floor(pixel - 0.5) + vec2f(f32(tap & 1), f32(tap >> 1u)) + 0.5;
        let face = face_of_texel(textureLoad(faces, vec2i(clamp(centre, vec2f(0.0), output.size - 1.0)), 0));
        let weights = 1.0 - abs(centre - pixel);
        sum += face.normal * weights.x * weights.y * f32(face.owner == nearest.owner && dot(face.normal, nearest.normal) > 0.9);
    }
    return safe_normalize(sum);
}

// Finds the last point inside, and goes on from there to the plane of a face. That also serves where the solid is
// hidden by other glass, or goes out of the picture.
fn exit_along(origin: vec3f, direction: vec3f, owner: f32, size: f32) -> Exit {
    var range = vec2f(0.0, 0.25 * size);
    for (var doubling = 0; doubling < DOUBLINGS && side_of(origin + direction * range.y, owner) == INSIDE; doubling++) {
        range = vec2f(range.y, 2.0 * range.y);
    }
    for (var halving = 0; halving < HALVINGS; halving++) {
        let middle = 0.5 * (range.x + range.y);
        range = select(vec2f(range.x, middle), vec2f(middle, range.y), side_of(origin + direction * middle, owner) == INSIDE);
    }
    if side_of(origin + direction * range.y, owner) == BLOCKED {
        return Exit(range.y, direction, true);
    }
    let point = origin + direction * range.x;
    let pixel = clamp(uv_of_view(point) * output.size, vec2f(0.0), output.size - 0.5);
    let front = front_at(pixel);
    let back = back_at(pixel);
    let rates = vec2f(dot(front.normal, direction), dot(back.normal, direction));
    let heights = vec2f(height_above(front, pixel, point), height_above(back, pixel, point));
    let ahead = select(vec2f(SIGHT_METRES), max(-heights, vec2f(0.0)) / rates, rates > vec2f(1e-3));
    if back.owner != owner || min(ahead.x, ahead.y) >= SIGHT_METRES {
        return Exit(range.x, direction, false);
    }
    if ahead.x < ahead.y {
        return Exit(range.x + ahead.x, smooth_normal(glass_front, pixel, front), false);
    }
    return Exit(range.x + ahead.y, smooth_normal(glass_back, pixel, back), false);
}

// The tangent by which one rough boundary scatters light. A facet bends it by its slope times the index less 1.
fn spread_of(glass: Glass) -> f32 {
    return glass.alpha * min(glass.ior - 1.0, 2.0);
}

fn through_solid(glass: Glass, entry: vec3f, bent: vec3f, size: f32) -> vec3f {
    var origin = entry;
    var direction = bent;
    var left = vec3f(1.0);
    var path = 0.0;
    var sum = vec3f(0.0);
    for (var bounce = 0; bounce < BOUNCES && largest(left) > FAINT; bounce++) {
        let exit = exit_along(origin, direction, glass.owner, size);
        origin += direction * exit.metres;
        path += exit.metres;
        left *= exp(-glass.absorption * exit.metres);
        if exit.is_blocked {
            return sum + left * backdrop_at(uv_of_view(origin), spread_of(glass) * path / glass.ior / pixel_width(-origin.z));
        }
        let outgoing = refract(direction, -exit.normal, glass.ior);
        var kept = 1.0;
        if any(outgoing != vec3f(0.0)) {
            kept = glass.specular * boundary_reflectance(saturate(dot(direction, exit.normal)), 1.0 / glass.ior);
            sum += left * (1.0 - kept) * sight_along(origin, outgoing, sqrt(2.0) * spread_of(glass), 0.5 * path / glass.ior).color;
        }
        left *= kept;
        direction = reflect(direction, exit.normal);
    }
    return sum + left * exp(-glass.absorption * size) * surroundings_along(direction, spread_of(glass));
}

// A solid with no back, such as the surface of a pond, is a slab of the material's thickness.
fn through_slab(glass: Glass, entry: vec3f, incoming: vec3f, bent: vec3f, normal: vec3f) -> vec3f {
    let path = glass.thickness / max(-dot(bent, normal), 0.1);
    let within = sight_along(entry, bent, spread_of(glass) / glass.ior, 0.0);
    if within.metres < path {
        return within.color * exp(-glass.absorption * within.metres);
    }
    return sight_along(entry + bent * path, incoming, sqrt(2.0) * spread_of(glass), 0.0).color * exp(-glass.absorption * path);
}

fn light_through(uv: vec2f, front: Face) -> vec3f {
    let pixel = uv * output.size;
    let finish = textureLoad(glass_finish, vec2i(pixel), 0);
    let glass = Glass(front.owner, finish.x, finish.y * finish.y, finish.z, finish.w, textureLoad(glass_absorption, vec2i(pixel), 0).rgb);
    let entry = view_position(uv, front.metres);
    let incoming = normalize(view_position(uv, 1.0) - view_position(uv, 0.0));
    if glass.thickness == 0.0 {
        return sight_at(entry, entry, 2.0 * transmission_alpha(glass.alpha, glass.ior), 0.0).color;
    }
    let normal = safe_normalize(front.normal - incoming * max(dot(front.normal, incoming) + 0.01, 0.0));  // one that faces the eye
    let bent = refract(incoming, normal, 1.0 / glass.ior);
    let back = back_at(pixel);
    if back.owner == 0.0 {
        return through_slab(glass, entry, incoming, bent, normal);
    }
    return through_solid(glass, entry, bent, max(back.metres - front.metres, pixel_width(front.metres)));
}

// The alpha is how much of what is behind this camera covers.
fn fragment(uv: vec2f) -> vec4f {
    let front = front_at(uv * output.size);
    let straight = textureLoad(behind_glass, vec2i(uv * output.size), 0);
    if front.owner == 0.0 || opaque_metres(uv) < front.metres {
        return straight;
    }
    sight_owner = front.owner;
    return vec4f(light_through(uv, front), straight.a);
}
