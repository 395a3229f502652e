// Lifts a patch to its heights, and blends the layers. `uv` runs over the whole terrain, and `uv1` over the base layer.

const PATCH = 32;  // cells a side, as in relief.py

fn last_sample() -> vec2i {
    return vec2i(textureDimensions(terrain_heights_texture)) - 1;
}

fn height_at(place: vec2i) -> f32 {
    return textureLoad(terrain_heights_texture, clamp(place, vec2i(0), last_sample()), 0).r;
}

// The rise from one sample to the next, along X and Z, measured over `stride` to each side.
fn slope_at(place: vec2i, stride: i32) -> vec2f {
    let low = max(place - stride, vec2i(0));
    let high = min(place + stride, last_sample());
    let along = height_at(vec2i(high.x, place.y)) - height_at(vec2i(low.x, place.y));
    let down = height_at(vec2i(place.x, high.y)) - height_at(vec2i(place.x, low.y));
    return vec2f(along, down) / vec2f(max(high - low, vec2i(1)));
}

// `notes` holds the inverse transpose of the entity's axes, at any positive scale, and in `w` the other layers' scales.
fn normal_of(slope: vec2f, notes: mat3x4f) -> vec3f {
    let rise = slope * vec2f(last_sample());
    return safe_normalize((notes * vec3f(-rise.x, 1.0, -rise.y)).xyz);
}

fn shape(v: Vertex, own: Own) -> Vertex {
    // Beside a coarser patch, every other vertex joins its neighbour, so that the two edges are the same.
    let grid = vec2i(v.uv);
    let sides = u32(own.sides);
    let meets_in_x = (grid.x == 0 && (sides & 1u) != 0u) || (grid.x == PATCH && (sides & 2u) != 0u);
    let meets_in_z = (grid.y == 0 && (sides & 4u) != 0u) || (grid.y == PATCH && (sides & 8u) != 0u);
    let stride = 1 << u32(own.level);
    let joined = grid - (grid & vec2i(i32(meets_in_z), i32(meets_in_x)));
    let place = min(vec2i(own.corner) + joined * stride, last_sample());
    var placed = v;
    placed.uv = vec2f(place) / vec2f(last_sample());
    placed.local_position = vec3f(placed.uv.x - 0.5, height_at(place), placed.uv.y - 0.5);
    placed.position = v.origin + v.axes * placed.local_position;
    placed.uv1 = placed.uv * vec2f(length(v.axes[0]), length(v.axes[2])) / own.tiling.x;
    let side = select(1.0, -1.0, determinant(v.axes) < 0.0);
    for (var axis = 0; axis < 3; axis++) {
        placed.notes[axis] = vec4f(cross(v.axes[(axis + 1) % 3], v.axes[(axis + 2) % 3]) * side, own.tiling.x / own.tiling[axis + 1]);
    }
    placed.normal = normal_of(slope_at(place, stride), placed.notes);
    placed.tangent = vec4f(safe_normalize(v.axes[0]), side);
    return placed;
}

fn layers(in: Fragment) -> vec3f {
    var color = vec3f(1.0);
#if look.terrain_base_texture
    color = textureSample(terrain_base_texture, terrain_base_sampler, in.uv1).rgb;
#endif
#if look.terrain_map_texture
    let weights = textureSample(terrain_map_texture, linear_clamp, in.uv).rgb;
    var sum = vec4f(0.0);
#if look.terrain_red_texture
    sum += vec4f(textureSample(terrain_red_texture, terrain_red_sampler, in.uv1 * in.notes[0].w).rgb, 1.0) * weights.r;
#endif
#if look.terrain_green_texture
    sum += vec4f(textureSample(terrain_green_texture, terrain_green_sampler, in.uv1 * in.notes[1].w).rgb, 1.0) * weights.g;
#endif
#if look.terrain_blue_texture
    sum += vec4f(textureSample(terrain_blue_texture, terrain_blue_sampler, in.uv1 * in.notes[2].w).rgb, 1.0) * weights.b;
#endif
    color = color * saturate(1.0 - sum.a) + sum.rgb / max(sum.a, 1.0);
#endif
    return color;
}

// The normal comes from the heights themselves, so the shading is the same at every level of detail.
fn paint(in: Fragment, standard: Surface) -> Surface {
    let place = in.uv * vec2f(last_sample());
    let spread = fwidth(place);
    let stride = i32(clamp(max(spread.x, spread.y) / 2.0, 1.0, 64.0));
    let low = clamp(vec2i(place), vec2i(0), last_sample() - 1);
    let part = place - vec2f(low);
    let upper = mix(slope_at(low, stride), slope_at(low + vec2i(1, 0), stride), part.x);
    let lower = mix(slope_at(low + vec2i(0, 1), stride), slope_at(low + 1, stride), part.x);
    let detail = normal_of(mix(upper, lower, part.y), in.notes) * select(-1.0, 1.0, in.front);
    var painted = standard;
    painted.normal = safe_normalize(detail + standard.normal - in.normal);  // which keeps a material's normal map
    painted.base_color *= vec4f(layers(in), 1.0);
    return painted;
}
