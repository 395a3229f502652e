// The vertex stage of every particles pass: two triangles for each particle, facing the camera.

#library
#include "cinder:common.wgsl"
#include "particle_pool.wgsl"

const LEAST_SPRITE_PIXELS = 2.5;  // a smaller one would twinkle, so it is drawn this size and fainter

struct Sprite {
    @builtin(position) pixel: vec4f,
    @location(0) position: vec3f,
    @location(1) uv: vec2f,
    @location(2) @interpolate(flat) color: vec4f,
    @location(3) @interpolate(flat) life: f32,
    @location(4) @interpolate(flat) softness: f32,
}

// Curve 0 is the size, 1 the brightness and 2 the opacity.
fn over_life(curve: u32, life: f32) -> f32 {
    let last = emitter.stops[curve] - 1u;
    let along = life * f32(last);
    return mix(emitter.curves[u32(along)][curve], emitter.curves[min(u32(along) + 1u, last)][curve], fract(along));
}

fn color_over_life(life: f32) -> vec4f {
    let last = emitter.stops.w - 1u;
    let along = life * f32(last);
    let color = mix(emitter.colors[u32(along)], emitter.colors[min(u32(along) + 1u, last)], fract(along));
    return color * vec4f(vec3f(over_life(1u, life)), over_life(2u, life));
}

// Its velocity as the camera sees it, in the plane of the picture.
fn apparent_velocity(particle: Particle) -> vec2f {
    let towards = towards_camera(particle.position);
    return (frame_constants.view * vec4f(particle.velocity - towards * dot(particle.velocity, towards), 0.0)).xy;
}

@vertex
fn cinder_vertex(@builtin(vertex_index) index: u32) -> Sprite {
    let particle = particles[particle_slot(index / 6u)];
    var sprite: Sprite;
    if !particle_lives(particle, index / 6u) {
        sprite.pixel = vec4f(2.0, 2.0, 2.0, 1.0);
        return sprite;
    }
    let random = particle_random(particle.serial, 2u);
    sprite.life = particle.age / particle.lifetime;
    let width = over_life(0u, sprite.life) * particle.scale * (1.0 + emitter.size_variation * (2.0 * random.x - 1.0));
    let streak = apparent_velocity(particle) * emitter.stretch;
    let size = vec2f(width, width + length(streak));
    let drawn = max(size, vec2f(LEAST_SPRITE_PIXELS * pixel_width(max(distance_of_point(particle.position), 1e-3))));

    let spin = mix(emitter.spin.x, emitter.spin.y, random.z);
    let angle = radians(mix(emitter.angle.x, emitter.angle.y, random.y) + spin * particle.age);
    let up = select(vec2f(-sin(angle), cos(angle)), streak / max(length(streak), 1e-6), length(streak) > 1e-6);
    let corner = index % 6u - 2u * (index % 6u / 3u);  // 0, 1, 2 and then 1, 2, 3
    sprite.uv = vec2f(f32(corner & 1u), f32(corner >> 1u));
    let offset = (sprite.uv.x - 0.5) * drawn.x * vec2f(up.y, -up.x) + (0.5 - sprite.uv.y) * drawn.y * up;
    sprite.position = particle.position + (frame_constants.inverse_view * vec4f(offset, 0.0, 0.0)).xyz;
    sprite.pixel = frame_constants.steady_view_projection * vec4f(sprite.position, 1.0);
    sprite.color = color_over_life(sprite.life) * particle.tint;
    sprite.color.a = saturate(sprite.color.a) * size.x * size.y / (drawn.x * drawn.y);
    sprite.softness = emitter.softness * particle.scale;
    return sprite;
}
