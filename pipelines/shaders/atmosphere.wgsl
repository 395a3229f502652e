// A clear sky, from sunlight scattered once by air (Rayleigh) and haze (Mie). Lengths are kilometres.

#library
#include "common.wgsl"

const PLANET_RADIUS = 6360.0;
const AIR_HEIGHT = 8.0;  // over which the density falls by a factor of e
const HAZE_HEIGHT = 1.2;
const AIR_SCATTERING = vec3f(0.0058, 0.0135, 0.0331);
const OZONE_ABSORPTION = vec3f(0.0012, 0.0035, 0.00016);  // taken to follow the air
const HAZE_SCATTERING = 0.012;
const HAZE_FORWARDNESS = 0.76;
const BRIGHTNESS = 1.5;  // more than life, so that shade is readable at the exposure that suits sunlight
const SKYLIGHT = vec3f(0.112, 0.118, 0.13);  // stands in for light scattered more than once, as a share of the sun's
const GROUND_COLOR = vec3f(0.3, 0.28, 0.25);
const SKY_STEPS = 16;

// The length of ground-level gas that a ray out to space crosses, by an approximation of Chapman's function.
fn gas_crossed(scale_height: f32, height: f32, cosine: f32) -> f32 {
    let radius = (PLANET_RADIUS + height) / scale_height;
    let level = sqrt(radius * PI / 2.0);
    let upwards = level / ((level - 1.0) * abs(cosine) + 1.0) * exp(-height / scale_height);
    let lowest = radius * sqrt(max(1.0 - cosine * cosine, 0.0));
    let downwards = 2.0 * level * exp(min(PLANET_RADIUS / scale_height - lowest, 20.0)) - upwards;
    return scale_height * select(downwards, upwards, cosine >= 0.0);
}

fn sunlight_through_air(height: f32, cosine: f32) -> vec3f {
    let air = (AIR_SCATTERING + OZONE_ABSORPTION) * gas_crossed(AIR_HEIGHT, height, cosine);
    return exp(-air - HAZE_SCATTERING * gas_crossed(HAZE_HEIGHT, height, cosine));
}

// The radiance from a direction at or above the horizon, for a sun of one lux.
fn scattered_light(direction: vec3f, sun: vec3f) -> vec3f {
    let cosine = dot(direction, sun);
    let g = HAZE_FORWARDNESS;
    let air_phase = 3.0 / (16.0 * PI) * (1.0 + cosine * cosine);
    let haze_phase = (1.0 - g * g) / (4.0 * PI * pow(1.0 + g * g - 2.0 * g * cosine, 1.5));
    let rise = PLANET_RADIUS * direction.y;
    let top = PLANET_RADIUS + 6.0 * AIR_HEIGHT;
    let span = sqrt(rise * rise + top * top - PLANET_RADIUS * PLANET_RADIUS) - rise;
    let skylight = SKYLIGHT * smoothstep(-0.15, 0.45, sun.y);
    var sum = vec3f(0.0);
    var clearness = vec3f(1.0);
    for (var step = 0; step < SKY_STEPS; step++) {
        let ends = (f32(step) + vec2f(0.0, 1.0)) / f32(SKY_STEPS);
        let reach = ends * ends * span;  // shorter steps near the eye, where the air is thick
        let point = vec3f(0.0, PLANET_RADIUS, 0.0) + direction * (reach.x + reach.y) / 2.0;
        let height = max(length(point) - PLANET_RADIUS, 0.0);
        let air = AIR_SCATTERING * exp(-height / AIR_HEIGHT);
        let haze = HAZE_SCATTERING * exp(-height / HAZE_HEIGHT);
        let passing = exp(-(air + haze) * (reach.y - reach.x));
        let sunlight = sunlight_through_air(height, dot(normalize(point), sun));
        let once = sunlight * (air * air_phase + haze * haze_phase) / (air + haze);
        sum += clearness * (1.0 - passing) * (once + skylight);
        clearness *= passing;
    }
    return sum * BRIGHTNESS;
}

fn sky_radiance(direction: vec3f, sun: vec3f) -> vec3f {
    let raised = normalize(vec3f(direction.x, max(direction.y, 0.0) + 0.02, direction.z));
    let air = scattered_light(raised, sun);
    let ground = GROUND_COLOR * (sunlight_through_air(0.0, sun.y) * max(sun.y, 0.0) / PI + air * 0.4);
    return mix(air, ground, 1.0 - exp(7.0 * min(direction.y, 0.0)));
}
