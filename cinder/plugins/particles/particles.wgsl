// Shades a particle. The result is premultiplied, and one that adds light covers nothing, so one blend serves both.

#include "cinder:common.wgsl"
#include "cinder:fog.wgsl"

fn picture(uv: vec2f, layer: i32) -> vec4f {
    let texel = textureSample(particle_textures, linear_clamp, uv, max(layer, 0));
    let falloff = saturate(1.0 - 4.0 * dot(uv - 0.5, uv - 0.5));
    return select(vec4f(1.0, 1.0, 1.0, falloff * falloff), texel, layer >= 0);
}

// It fades out as it nears the surface behind it or the camera's near plane, where it would show a hard edge.
fn clearance(in: Sprite) -> f32 {
    let metres = distance_of_point(in.position);
    let behind = distance_of_depth(textureLoad(depth, vec2i(in.pixel.xy), 0)) - metres;
    return select(1.0, saturate(min(behind, metres - frame_constants.near) / in.softness), in.softness > 0.0);
}

fn fragment(in: Sprite) -> vec4f {
    var color = in.color * picture(in.uv, in.layer);
#if FOG
    let towards = towards_camera(in.position);
    let metres = dot(frame_constants.camera_position - in.position, towards);
    let eye = in.position + towards * metres;
    let haze = fogged(vec3f(0.0), eye, -towards, metres) * (1.0 - in.covering);  // what is behind it has that already
    color = vec4f(max(fogged(color.rgb, eye, -towards, metres) - haze, vec3f(0.0)), color.a);
#endif
    return vec4f(color.rgb, in.covering) * color.a * clearance(in);
}
