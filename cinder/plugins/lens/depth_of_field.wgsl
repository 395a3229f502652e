// Each pixel gathers the discs that cover it, in two layers: its own surface with what shows past that surface's edge,
// and what lies before it. Nothing spreads over what is nearer. Every texel under a disc is read, so there is no noise.

#include "cinder:common.wgsl"
#include "circles.wgsl"

// The texels of a mip that a disc round a pixel touches.
struct Window {
    level: i32,
    first: vec2i,
    last: vec2i,
    size: vec2i,
    texel: vec2f,  // in pixels
}

fn window_round(pixel: vec2f, radius: f32, level: i32) -> Window {
    let usable = min(level, i32(textureNumLevels(focus_circles)) - 1);
    let size = vec2i(textureDimensions(focus_circles, usable));
    let texel = output.size / vec2f(size);
    return Window(usable, vec2i(floor((pixel - radius) / texel)), vec2i(floor((pixel + radius) / texel)), size, texel);
}

fn pixels_to(window: Window, texel: vec2i, pixel: vec2f) -> f32 {
    return distance((vec2f(texel) + 0.5) * window.texel, pixel);
}

// Past its edge, the picture is mirrored.
fn within(window: Window, texel: vec2i) -> vec2i {
    return clamp(min(max(texel, -1 - texel), 2 * window.size - 1 - texel), vec2i(0), window.size - 1);
}

// A disc whose rim is one texel wide.
fn disc(window: Window, radius: f32, pixels: f32) -> f32 {
    return saturate((radius - pixels) / window.texel.y + 0.5);
}

// From 0 for part of the same surface, to 1 for what lies before it.
fn how_far_before(circle: f32, own: f32) -> f32 {
    return saturate((own - circle) / layer_thickness(own) - 0.5);
}

// What the surface hides is taken to look like the nearest that shows beside it.
fn own_layer(level: i32, pixel: vec2f, own: f32, sharp: vec4f) -> vec4f {
    let window = window_round(pixel, abs(own), level);
    var surface = sharp * 1e-3;
    var behind = vec4f(0.0);
    var shares = vec2f(1e-3, 0.0);
    var nearness = 1e-20;
    for (var y = window.first.y; y <= window.last.y; y++) {
        for (var x = window.first.x; x <= window.last.x; x++) {
            let pixels = pixels_to(window, vec2i(x, y), pixel);
            let weight = disc(window, abs(own), pixels);
            if weight > 0.0 {
                let texel = within(window, vec2i(x, y));
                let circle = textureLoad(focus_circles, texel, window.level).r;
                let color = textureLoad(focus_colors, texel, window.level);
                let is_behind = how_far_before(2.0 * own - circle, own);
                let parts = weight * vec2f(1.0 - how_far_before(circle, own) - is_behind, is_behind);
                let apart = pixels / max(abs(circle), window.texel.y);
                let near = parts.y / (1.0 + apart * apart * apart * apart);
                surface += color * parts.x;
                behind += color * near;
                shares += parts;
                nearness += near;
            }
        }
    }
    return (surface + behind / nearness * shares.y) / (shares.x + shares.y);
}

struct Cover {
    light: vec4f,
    share: f32,
}

// Each nearer texel spreads its light evenly over its own disc. This takes those that are drawn from one mip.
fn cover_from(level: i32, pixel: vec2f, own: f32, widest: f32) -> Cover {
    let window = window_round(pixel, min(widest, select(CIRCLE_TEXELS * exp2(f32(level)), widest, level == LAST_LEVEL)), level);
    let area = window.texel.x * window.texel.y;
    var cover = Cover(vec4f(0.0), 0.0);
    for (var y = window.first.y; y <= window.last.y; y++) {
        for (var x = window.first.x; x <= window.last.x; x++) {
            let texel = within(window, vec2i(x, y));
            let circle = textureLoad(focus_circles, texel, window.level).r;
            let weight = how_far_before(circle, own) * disc(window, abs(circle), pixels_to(window, vec2i(x, y), pixel));
            if weight > 0.0 && abs(circle) > SHARP && level_of_circle(circle) == level {
                let share = weight * area / max(PI * (circle * circle + area / 12.0), area);
                cover.light += textureLoad(focus_colors, texel, window.level) * share;
                cover.share += share;
            }
        }
    }
    return cover;
}

fn fragment(uv: vec2f) -> vec4f {
    let pixel = uv * output.size;
    let own = textureLoad(focus_circles, vec2i(pixel), 0).r;
    let reach = textureLoad(focus_reach, vec2i(uv * vec2f(textureDimensions(focus_reach))), 0);
    var color = textureLoad(focus_colors, vec2i(pixel), 0);
    var cover = Cover(vec4f(0.0), 0.0);
    let covering = select(0u, u32(reach.z), how_far_before(reach.x, own) > 0.0);
    // Neighbouring pixels take each mip in step. Some drivers load from one mip for all four of a square.
    for (var level = 0; level <= LAST_LEVEL; level++) {
        if abs(own) > SHARP && level == level_of_circle(own) {
            color = own_layer(level, pixel, own, color);
        }
        if (covering & (1u << u32(level))) != 0u {
            let more = cover_from(level, pixel, own, reach.y);
            cover = Cover(cover.light + more.light, cover.share + more.share);
        }
    }
    return cover.light / max(cover.share, 1.0) + color * saturate(1.0 - cover.share);
}
