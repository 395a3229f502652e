// The game's UI: rounded boxes, their shadows, and text and images from an atlas. Lengths are the frame's pixels.

const GAMMA = 2.2;

// Negative inside.
fn distance_to_edge(quad: Quad, pixel: vec2f) -> f32 {
    let half_size = (quad.rect.zw - quad.rect.xy) / 2.0;
    let radius = min(quad.radius, min(half_size.x, half_size.y));
    let beyond = abs(pixel - quad.rect.xy - half_size) - half_size + radius;
    return length(max(beyond, vec2f(0.0))) + min(max(beyond.x, beyond.y), 0.0) - radius;
}

fn texel(quad: Quad, pixel: vec2f) -> vec4f {
    let inside = (pixel - quad.rect.xy) / (quad.rect.zw - quad.rect.xy) * quad.sprite.zw;
    let place = quad.sprite.xy + clamp(select(inside, floor(inside) + 0.5, quad.textured > 1.0), vec2f(0.5), quad.sprite.zw - 0.5);
    return textureSampleLevel(atlas, linear_clamp, place / vec2f(textureDimensions(atlas)), 0.0);
}

// The frame is blended in linear light, where pale text looks swollen and a dark veil thin. This gives the opacity that
// looks as the stated one does in a drawing program, for a pale colour over a dark ground and a dark one over any.
fn premultiplied(color: vec3f, opacity: f32) -> vec4f {
    let paleness = sqrt(max(color.r, max(color.g, color.b)));
    let over_dark = (pow(mix(0.15, 1.0, opacity), GAMMA) - pow(0.15, GAMMA)) / (1.0 - pow(0.15, GAMMA));
    let darkening = 1.0 - pow(max(1.0 - opacity, 1e-6), GAMMA);
    return vec4f(color, 1.0) * saturate(mix(darkening, over_dark, smoothstep(0.2, 0.7, paleness)));
}

@fragment
fn fragment(corner: Corner) -> @location(0) vec4f {
    let quad = quads[corner.quad];
    let distance = distance_to_edge(quad, corner.position.xy);
    var coverage = saturate(0.5 - distance);
    var fill = quad.fill;
    if quad.softness > 0.0 {
        coverage = smoothstep(-quad.softness, quad.softness, -distance);
    }
    if quad.textured > 0.0 {
        fill *= texel(quad, corner.position.xy);
    }
    let rim = coverage - saturate(0.5 - distance - quad.border_width);
    let border = premultiplied(quad.border.rgb, quad.border.a * saturate(rim));
    return border + premultiplied(fill.rgb, fill.a * coverage) * (1.0 - border.a);
}
