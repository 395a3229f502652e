// The vertex stage of every particles pass: two triangles for each sprite, facing the camera.

#library
#include "cinder:common.wgsl"
#include "cinder:glass_faces.wgsl"
#include "behind_blended.wgsl"

const LEAST_SPRITE_PIXELS = 2.5;  // a smaller one would twinkle, so it is drawn this size and fainter

struct Sprite {
    @builtin(position) pixel: vec4f,
    @location(0) position: vec3f,
    @location(1) uv: vec2f,
    @location(2) @interpolate(flat) color: vec4f,
    @location(3) @interpolate(flat) life: f32,
    @location(4) @interpolate(flat) softness: f32,
    @location(5) @interpolate(flat) covering: f32,  // 0 if it only adds light
    @location(6) @interpolate(flat) layer: i32,  // of `particle_textures`, or -1
}

fn seed_at(place: u32) -> SpriteSeed {
#if has.sorted_sprites
    if sprite_list.is_sorted != 0u {
        return sprites[sprite_order[sprite_list.half * sprite_list.count + place].y];
    }
#endif
    return sprites[place];
}

// As the camera sees it, in the plane of the picture.
fn apparent_streak(seed: SpriteSeed) -> vec2f {
    let towards = towards_camera(seed.position);
    return (frame_constants.view * vec4f(seed.streak - towards * dot(seed.streak, towards), 0.0)).xy;
}

@vertex
fn cinder_vertex(@builtin(vertex_index) index: u32) -> Sprite {
    let seed = seed_at(index / 6u);
    var sprite: Sprite;
    if seed.life < 0.0 || any((seed.unseen_by & frame.camera_bit) != vec2u(0u)) {
        sprite.pixel = vec4f(2.0, 2.0, 2.0, 1.0);
        return sprite;
    }
    let streak = apparent_streak(seed);
    let size = vec2f(seed.width, seed.width + length(streak));
    let drawn = max(size, vec2f(LEAST_SPRITE_PIXELS * pixel_width(max(distance_of_point(seed.position), 1e-3))));

    let up = select(vec2f(-sin(seed.angle), cos(seed.angle)), streak / max(length(streak), 1e-6), length(streak) > 1e-6);
    let corner = index % 6u - 2u * (index % 6u / 3u);  // 0, 1, 2 and then 1, 2, 3
    sprite.uv = vec2f(f32(corner & 1u), f32(corner >> 1u));
    let offset = (sprite.uv.x - 0.5) * drawn.x * vec2f(up.y, -up.x) + (0.5 - sprite.uv.y) * drawn.y * up;
    sprite.position = seed.position + (frame_constants.inverse_view * vec4f(offset, 0.0, 0.0)).xyz;
    sprite.pixel = frame_constants.steady_view_projection * vec4f(sprite.position, 1.0);
    sprite.color = vec4f(seed.color.rgb, saturate(seed.color.a) * size.x * size.y / (drawn.x * drawn.y));
    sprite.life = seed.life;
    sprite.softness = unpack2x16float(seed.look & 0xffffu).x;
    sprite.covering = f32((seed.look >> 16u) & 1u);
    sprite.layer = i32(seed.look >> 17u) - 1;
    return sprite;
}

fn finish_sprite(in: Sprite, color: vec4f) -> vec4f {
#if has.glass_front and wanted.behind_glass
    if front_at(in.pixel.xy).owner > 0.0 && !is_behind_glass(in.pixel.xy, in.position) {
        discard;
    }
#elif has.glass_front
#if REFRACTED
    if is_behind_glass(in.pixel.xy, in.position) {
        discard;
    }
#endif
#endif
    return behind_blended(in.pixel.xy, in.position, in.softness, color);
}
