// A glyph on a quad. Its alpha is the area of the pixel that is inside its outline, so it is sharp at any size.
// `uv1` is the place within the glyph, in font sizes.

const CELL = 128.0;  // as in glyphs.py
const BORDER = 4.0;
const MOST_MARGIN = 4.0;  // font sizes; a glyph that is seen edge on would need any amount

// How many pixels a step from a point takes on the screen.
fn pixels_along(point: vec3f, step: vec3f) -> f32 {
    let at = output.view_projection * vec4f(point, 1.0);
    let change = output.view_projection * vec4f(step, 0.0);
    return length((change.xy * at.w - at.xy * change.w) * output.size / 2.0) / max(at.w * at.w, 1e-12);
}

fn shape(v: Vertex, own: Own) -> Vertex {
    var axes = form_axes(v, own.is_billboard > 0.0, own.is_upright > 0.0);
    axes[0] *= select(1.0, -1.0, own.is_billboard > 0.0 && determinant(v.axes) < 0.0);  // a name over a mirrored unit reads forwards
    let corner = vec2f(v.uv.x, 1.0 - v.uv.y);
    let edge = mix(own.box.xy, own.box.zw, corner);
    let point = form_on_plane(v, axes, own.pen + edge * own.scale).position;
    let pixels = vec2f(pixels_along(point, axes[0]), pixels_along(point, axes[1])) * own.scale;
    let margin = min(1.0 / max(pixels, vec2f(1e-6)), vec2f(MOST_MARGIN));  // for pixels that the outline only touches
    let place = edge + (2.0 * corner - 1.0) * margin * f32(own.curves.y > 0.0);
    var placed = form_on_plane(v, axes, own.pen + place * own.scale);
    placed.uv1 = place;
    placed.color *= select(vec4f(1.0, 1.0, 1.0, own.color.a), own.color, own.curves.y > 0.0);
    placed.notes[0] = vec4f(own.curves, 0.0, 0.0);
    return placed;
}

// A curve's X or Y is (start, control, end). This is where, from 0 to 1, one that never turns back reaches a value.
fn reaching(curve: vec3f, value: f32) -> f32 {
    let direction = select(-1.0, 1.0, curve.z >= curve.x);
    let ahead = (vec3f(value, curve.y, curve.z) - curve.x) * direction;
    let root = sqrt(max(ahead.y * ahead.y + (ahead.z - 2.0 * ahead.y) * ahead.x, 0.0));
    return select(saturate(ahead.x / max(ahead.y + root, 1e-20)), 1.0, ahead.x >= ahead.z && ahead.x > 0.0);
}

fn value_at(curve: vec3f, t: vec3f) -> vec3f {
    return mix(mix(vec3f(curve.x), vec3f(curve.y), t), mix(vec3f(curve.y), vec3f(curve.z), t), t);
}

// The integral of x dy along a curve, with both kept within the pixel, which runs from 0 to 1. By Green's theorem, the sum
// over an outline is the area inside it. The integrand is a cubic, for which Simpson's rule is exact.
fn swept(x: vec3f, y: vec3f) -> f32 {
    let rise = saturate(y.z) - saturate(y.x);
    if rise == 0.0 || max(x.x, x.z) <= 0.0 {
        return 0.0;
    }
    if min(x.x, x.z) >= 1.0 {
        return rise;
    }
    let ends = vec2f(reaching(y, 0.0), reaching(y, 1.0));
    let within = vec2f(min(ends.x, ends.y), max(ends.x, ends.y));
    let sides = clamp(vec2f(reaching(x, 0.0), reaching(x, 1.0)), within.xx, within.yy);
    let t = vec3f(min(sides.x, sides.y), (sides.x + sides.y) / 2.0, max(sides.x, sides.y));
    let speeds = 2.0 * mix(vec3f(y.y - y.x), vec3f(y.z - y.y), t);
    let inside = dot(saturate(value_at(x, t)) * speeds, vec3f(1.0, 4.0, 1.0)) * (t.z - t.x) / 6.0;
    let heights = saturate(value_at(y, t));
    return inside + select(heights.x - saturate(y.x), saturate(y.z) - heights.z, x.z >= x.x);
}

fn coverage(place: vec2f, pixel: vec2f, first: u32, count: u32) -> f32 {
    let width = textureDimensions(curves_texture).x;
    var area = 0.0;
    for (var number = first; number < first + count; number++) {
        let texel = vec2u(2u * number % width, 2u * number / width);
        let start = textureLoad(curves_texture, texel, 0);
        let end = textureLoad(curves_texture, texel + vec2u(1u, 0u), 0);
        area += swept((vec3f(start.xz, end.x) - place.x) / pixel.x + 0.5, (vec3f(start.yw, end.y) - place.y) / pixel.y + 0.5);
    }
    return min(abs(area), 1.0);
}

fn every_other_bit(bits: u32) -> f32 {
    var kept = 0u;
    for (var bit = 0u; bit < 8u; bit++) {
        kept |= (bits >> (2u * bit) & 1u) << bit;
    }
    return f32(kept);
}

// The cells are premultiplied, and in Z order.
fn colored(uv: vec2f, pixel: vec2f, cell: u32) -> vec4f {
    let level = clamp(log2(max(pixel.x, pixel.y) * (CELL - 2.0 * BORDER)), 0.0, log2(CELL));
    let inset = exp2(ceil(level)) / 2.0;
    let inside = clamp(BORDER + uv * (CELL - 2.0 * BORDER), vec2f(inset), vec2f(CELL - inset));
    let texel = vec2f(every_other_bit(cell), every_other_bit(cell >> 1u)) * CELL + inside;
    let color = textureSampleLevel(emoji_texture, linear_clamp, texel / vec2f(textureDimensions(emoji_texture)), level);
    return vec4f(color.rgb / max(color.a, 1e-4), color.a);
}

fn paint(in: Fragment, standard: Surface) -> Surface {
    let places = vec4f(in.uv, in.uv1);
    let across = dpdx(places);
    let down = dpdy(places);
    let pixel = max(sqrt(across * across + down * down), vec4f(1e-7));
    var painted = standard;
    if in.notes[0].y > 0.0 {
        painted.base_color.a *= coverage(in.uv1, pixel.zw, u32(in.notes[0].x), u32(in.notes[0].y));
    } else {
        painted.base_color *= colored(in.uv, pixel.xy, u32(in.notes[0].x));
    }
    return painted;
}
