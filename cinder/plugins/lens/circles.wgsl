// A pixel's circle of confusion is kept as its radius in pixels, which is negative before the focus. So the nearer of
// two surfaces has the lesser circle.

const WIDEST_CIRCLE = 0.06;  // the radius, as a share of the picture's height
const SHARP = 0.25;  // pixels
const CIRCLE_TEXELS = 6.0;  // a circle is drawn from the first mip in which its radius is at most this
const LAST_LEVEL = 5;

fn level_of_circle(circle: f32) -> i32 {
    return min(i32(ceil(log2(max(abs(circle) / CIRCLE_TEXELS, 1.0)))), LAST_LEVEL);
}

// How much nearer than a surface something must be to lie before it, and not be part of it.
fn layer_thickness(circle: f32) -> f32 {
    return 0.5 + 0.2 * abs(circle);
}
