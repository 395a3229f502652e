// A ribbon from the entity, where it is shown, back through the points that it has left.

#include "ribbon.wgsl"

const POINTS = 32u;  // as TRAIL_POINTS

// A place and its age. While it emits, the entity comes first. That is shown a little before the last tick, so it takes
// the place of a point from that tick.
fn recorded(v: Vertex, own: Own, ahead: i32, number: i32) -> vec4f {
    if own.is_emitting > 0.0 && number <= 0 {
        return vec4f(v.origin, 0.0);
    }
    return stored(u32(own.row) * POINTS + u32(max(number - ahead, 0)));
}

// The oldest is drawn back to where the entity was just `seconds` ago.
fn point_at(v: Vertex, own: Own, wanted: i32) -> vec4f {
    let ahead = i32(own.is_emitting > 0.0 && stored(u32(own.row) * POINTS).w > 0.0);
    let number = min(wanted, i32(own.count) - 1 + ahead);
    let point = recorded(v, own, ahead, number);
    let newer = recorded(v, own, ahead, number - 1);
    return select(point, mix(newer, point, saturate((own.seconds - newer.w) / max(point.w - newer.w, 1e-9))), point.w > own.seconds);
}

fn shape(v: Vertex, own: Own) -> Vertex {
    let segment = i32(v.uv.y) / 2;
    let at_end = i32(v.uv.y) % 2;
    let neighbour = segment + 2 * at_end - 1;
    let across = sideways(point_at(v, own, segment).xyz, point_at(v, own, segment + 1).xyz);
    let beside = sideways(point_at(v, own, neighbour).xyz, point_at(v, own, neighbour + 1).xyz) * length(across);
    let point = point_at(v, own, segment + at_end);
    let age = saturate(point.w / own.seconds);
    var placed = widened(v, point.xyz, across, beside, own.width * (1.0 - own.taper * age), own.in_pixels > 0.0);
    placed.uv = vec2f(age, v.uv.x);
    placed.color *= own.color * vec4f(1.0, 1.0, 1.0, 1.0 - own.fade * age);
    return placed;
}
