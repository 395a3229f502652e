// Widens a segment into a quad that faces the camera, and meets its neighbours in a mitre.

const LONGEST_MITRE = 2.5;  // in half widths; at a sharper corner each segment ends square

#if look.points_texture
fn stored(number: u32) -> vec4f {
    let width = textureDimensions(points_texture).x;
    return textureLoad(points_texture, vec2u(number % width, number / width), 0);
}
#endif

// The direction across a segment as the camera sees it, parallel to the picture. It is 0 for one that is seen as a point.
fn sideways(start: vec3f, end: vec3f) -> vec3f {
    let back = frame_constants.inverse_view[2].xyz;
    let normal = cross(end - start, select(frame_constants.camera_position - start, back, frame_constants.orthographic != 0u));
    return safe_normalize(normal - back * dot(normal, back));
}

// `point` is the end of the segment that the vertex is at, `own` is across that segment, and `other` across the next.
// `uv1` becomes the metres from the middle, and half the width. A pixel more is drawn, for the edge to fade in.
fn widened(v: Vertex, point: vec3f, own: vec3f, other: vec3f, width: f32, in_pixels: bool) -> Vertex {
    let pixel = pixel_width(distance_of_point(point));
    let half_width = width / 2.0 * select(1.0, pixel * frame_constants.scale, in_pixels);
    let reach = (half_width + pixel) * (2.0 * v.uv.x - 1.0);
    let mitre = safe_normalize(own + other);
    let slant = dot(mitre, own);
    var placed = v;
    placed.position = point + select(own, mitre / max(slant, 1e-6), slant * LONGEST_MITRE > 1.0) * reach;
    placed.normal = towards_camera(point);
    placed.uv1 = vec2f(reach, half_width);
    return placed;
}

// The share of a pixel that lies before an edge so many pixels past its centre. `slant` is the edge's normal, greater part first.
fn share_before(pixels: f32, slant: vec2f) -> f32 {
    let corner = max((slant.x + slant.y) / 2.0 - abs(pixels), 0.0);
    let most = select(0.5 + abs(pixels) / slant.x, 1.0 - corner * corner / max(2.0 * slant.x * slant.y, 1e-12), corner <= slant.y);
    return select(1.0 - most, most, pixels >= 0.0);
}

fn paint(in: Fragment, standard: Surface) -> Surface {
    let pixels = in.uv1 / pixel_width(distance_of_point(in.position));
    let normal = normalize(abs(vec2f(dpdx(pixels.x), dpdy(pixels.x))) + 1e-6);
    let slant = vec2f(max(normal.x, normal.y), min(normal.x, normal.y));
    var painted = standard;
    painted.base_color.a *= share_before(pixels.y - pixels.x, slant) - share_before(-pixels.y - pixels.x, slant);
    return painted;
}
