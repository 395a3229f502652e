// Finds, from the depth, what each pixel of the cube shows, and paints that if it is inside.

const FADE_RADIANS = 0.2;
const SLACK = 1e-3;  // so that a surface that lies in a face of the cube is inside it

// The notes are the rows of the matrix from the world into the cube.
fn shape(v: Vertex, own: Own) -> Vertex {
    var placed = v;
    let volume = determinant(v.axes);
    let scale = select(0.0, 1.0 / volume, abs(volume) > 1e-30);
    for (var axis = 0; axis < 3; axis++) {
        let row = cross(v.axes[(axis + 1) % 3], v.axes[(axis + 2) % 3]) * scale;
        placed.notes[axis] = vec4f(row, select(1.0, -dot(row, v.origin), scale != 0.0));
    }
    placed.color *= own.color;
    placed.uv1.x = own.max_angle;
    return placed;
}

#if has.depth
fn shown_at(pixel: vec2f) -> vec3f {
    let metres = distance_of_depth(textureLoad(depth, vec2i(clamp(pixel, vec2f(0.0), output.size - 1.0)), 0));
    return (frame_constants.inverse_view * vec4f(view_position(pixel / output.size, metres), 1.0)).xyz;
}

// From one pixel to the next along the surface. Of the two neighbours, the nearer is not across an outline.
fn step_along(pixel: vec2f, point: vec3f, direction: vec2f) -> vec3f {
    let ahead = shown_at(pixel + direction) - point;
    let behind = point - shown_at(pixel - direction);
    return select(behind, ahead, dot(ahead, ahead) < dot(behind, behind));
}

fn paint(in: Fragment, standard: Surface) -> Surface {
    let point = shown_at(in.pixel);
    let inside = vec4f(point, 1.0) * in.notes;
    if any(abs(inside) > vec3f(0.5, 0.5 + SLACK, 0.5)) {
        discard;
    }
    let across = step_along(in.pixel, point, vec2f(1.0, 0.0));
    let down = step_along(in.pixel, point, vec2f(0.0, 1.0));
    var painted = standard;
#if look.decal_texture
    let size = vec2f(textureDimensions(decal_texture));
    let texels = max(length((vec4f(across, 0.0) * in.notes).xz * size), length((vec4f(down, 0.0) * in.notes).xz * size));
    painted.base_color *= textureSampleLevel(decal_texture, linear_clamp, inside.xz + 0.5, log2(max(texels, 1.0)));
#endif
    if in.uv1.x < PI - SLACK {
        let facing = dot(safe_normalize(cross(down, across)), safe_normalize(in.notes[1].xyz));
        painted.base_color.a *= saturate((in.uv1.x - acos(clamp(facing, -1.0, 1.0))) / min(FADE_RADIANS, in.uv1.x + SLACK));
    }
    return painted;
}
#else
fn paint(in: Fragment, standard: Surface) -> Surface {
    var painted = standard;
    painted.base_color.a = 0.0;
    return painted;
}
#endif
