// What is behind everything: the environment's map or its background, through any fog.

#include "atmosphere.wgsl"
#include "cube.wgsl"
#include "fog.wgsl"

const SUN_RADIUS = 0.012;  // radians; larger than life, so that it covers some pixels
const SUN_BRIGHTNESS = 60.0;  // far less than life, since the light itself is the sun's direct part

fn fragment(uv: vec2f) -> vec4f {
    let start = (frame_constants.inverse_view * vec4f(view_position(uv, 0.0), 1.0)).xyz;
    let direction = normalize((frame_constants.inverse_view * vec4f(view_position(uv, 1.0) - view_position(uv, 0.0), 0.0)).xyz);
    var color = frame_constants.background.rgb;
#if has.environment_cube
    if frame.show_map != 0u && frame.map_is_sky != 0u {
        let edge = distance(direction, frame_constants.sun_directions[0].xyz) / SUN_RADIUS;
        let disc = (1.0 - smoothstep(0.8, 1.1, edge)) * smoothstep(-0.005, 0.005, direction.y);
        let sun = frame_constants.sun_colors[0].rgb * sunlight_through_air(0.0, direction.y) * disc * SUN_BRIGHTNESS;
        color = (textureSampleLevel(environment_cube, linear_clamp, direction, 0.0).rgb + sun) * frame_constants.map_intensity;
    } else if frame.show_map != 0u {
        let texels_per_pixel = pixel_width(1.0) * f32(textureDimensions(environment_map).y) / PI;
        color = panorama(direction, log2(max(texels_per_pixel, 1.0))) * frame_constants.map_intensity;
    }
#endif
    return vec4f(fogged(color, start, direction, NO_HIT), 1.0);
}
