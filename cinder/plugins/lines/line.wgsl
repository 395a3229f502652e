// One segment, or a stretch of a path. A path has two texels for each point: its place and its colour.

#include "ribbon.wgsl"

fn point_at(v: Vertex, own: Own, number: i32) -> vec3f {
    let last = i32(own.count) - 1;
#if look.points_texture
    // A path that ends where it began has a corner there too.
    let is_closed = all(stored(0u).xyz == stored(2u * u32(last)).xyz);
    let wrapped = select(number, (number + last) % last, is_closed && (number == -1 || number == last + 1));
    return v.origin + v.axes * stored(2u * u32(clamp(wrapped, 0, last))).xyz;
#else
    return v.origin + v.axes * select(own.start, own.end, number >= last);
#endif
}

fn shape(v: Vertex, own: Own) -> Vertex {
    let last = i32(own.count) - 1;
    let segment = i32(own.first) + i32(v.uv.y) / 2;
    let at_end = i32(v.uv.y) % 2;
    let number = min(segment + at_end, last);
    let neighbour = segment + 2 * at_end - 1;
    let across = sideways(point_at(v, own, segment), point_at(v, own, segment + 1)) * f32(segment < last);
    let beside = sideways(point_at(v, own, neighbour), point_at(v, own, neighbour + 1)) * f32(segment < last);
    var placed = widened(v, point_at(v, own, number), across, beside, own.width, own.in_pixels > 0.0);
    placed.uv = vec2f(f32(number) / f32(last), v.uv.x);
    placed.color *= own.color;
#if look.points_texture
    placed.color *= stored(2u * u32(number) + 1u);
#endif
    return placed;
}
