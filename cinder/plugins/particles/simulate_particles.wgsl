// Gives birth to this frame's particles, and moves each one on to its age. Running it twice changes nothing.
// It also lists the sprite of each.

#include "cinder:common.wgsl"
#include "particle_pool.wgsl"

const GUSTS_PER_SECOND = 60.0;  // how often turbulence is sampled
const MOST_GUSTS = 64.0;

// Evenly over the directions within an angle of +Y.
fn within_cone(cosine: f32, random: vec2f) -> vec3f {
    let up = mix(1.0, cosine, random.x);
    let across = sqrt(max(1.0 - up * up, 0.0));
    return vec3f(across * cos(2.0 * PI * random.y), up, across * sin(2.0 * PI * random.y));
}

fn within_shape(random: vec3f) -> vec3f {
    let rim = vec3f(cos(2.0 * PI * random.x), 0.0, sin(2.0 * PI * random.x)) * emitter.radius;
    switch emitter.shape {
        case SHAPE_SPHERE: { return within_cone(-1.0, random.xy) * emitter.radius * pow(1.0 - random.z, 1.0 / 3.0); }
        case SHAPE_DISC: { return rim * sqrt(random.y); }
        case SHAPE_RING: { return rim; }
        case SHAPE_BOX: { return (random - 0.5) * emitter.box; }
        default: { return vec3f(0.0); }
    }
}

// The last source whose first particle is not after this one.
fn source_of(position: i32) -> ParticleSource {
    var low = 0u;
    var high = pool.source_count;
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if particle_sources[middle].first <= position {
            low = middle;
        } else {
            high = middle;
        }
    }
    return particle_sources[low];
}

// As it was at its birth, which is some time since the last frame.
fn newborn(position: u32) -> Particle {
    let source = source_of(i32(position));
    let serial = pool.oldest + position;
    let age = max(source.age - f32(i32(position) - source.first) * source.interval, 0.0);
    let place = particle_random(serial, 0u);
    let motion = particle_random(serial, 1u);
    let offset = (emitter.offset + within_shape(place.xyz)) * source.scale;
    let heading = vec4f(within_cone(cos(radians(emitter.spread)), motion.xy), 0.0) * emitter.aim;
    let speed = mix(emitter.speed.x, emitter.speed.y, motion.z) * source.scale;
    return Particle(
        vec4f(offset, 1.0) * source.matrix - source.velocity * min(age, source.history),
        0.0,
        vec4f(heading * speed, 0.0) * source.matrix,
        emitter.lifetime.x + (emitter.lifetime.y - emitter.lifetime.x) * place.w,
        source.tint,
        source.scale,
        pool.now - u32(round(age * BEATS_PER_SECOND)),
        serial,
    );
}

// Two drifting Arnold-Beltrami-Childress flows, which swirl and have no sinks. Its mean square is 1.
// `seconds` wraps after 100 turns, so the rates are whole hundredths.
fn swirl(point: vec3f, seconds: f32) -> vec3f {
    let wide = point * PI + seconds * vec3f(1.3, -1.7, 0.9);
    let fine = point.yzx * (PI * 2.3) + seconds * vec3f(-2.1, 1.1, 2.7);
    return (sin(wide.zxy) + cos(wide.yzx) + 0.5 * (sin(fine.zxy) + cos(fine.yzx)).zxy) / sqrt(3.75);
}

// With v' = a - drag * v, after t seconds v gains (a - drag * v) * x, and the position v * x + a * y.
fn drag_integrals(t: f32) -> vec2f {
    let z = emitter.drag * t;
    if z < 0.1 {
        let y = t * t * (1.0 / 2.0 - z * (1.0 / 6.0 - z * (1.0 / 24.0 - z / 120.0)));
        return vec2f(t - emitter.drag * y, y);
    }
    let x = (1.0 - exp(-z)) / emitter.drag;
    return vec2f(x, (t - x) / emitter.drag);
}

fn aged(given: Particle, age: f32) -> Particle {
    var particle = given;
    let turbulent = emitter.turbulence > 0.0;
    let steps = select(1.0, clamp(round((age - given.age) * GUSTS_PER_SECOND), 1.0, MOST_GUSTS), turbulent);
    let step = (age - given.age) / steps;
    let integrals = drag_integrals(step);
    for (var left = steps; left > 0.0; left -= 1.0) {
        var force = emitter.gravity;
        if turbulent {
            let point = particle.position / (emitter.eddy_size * particle.scale);
            force += emitter.turbulence * swirl(point, pool.seconds - left * step);
        }
        force *= particle.scale;
        particle.position += particle.velocity * integrals.x + force * integrals.y;
        particle.velocity += (force - emitter.drag * particle.velocity) * integrals.x;
    }
    particle.age = age;
    return particle;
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

fn seed_of(particle: Particle) -> SpriteSeed {
    let random = particle_random(particle.serial, 2u);
    let life = particle.age / particle.lifetime;
    let spin = mix(emitter.spin.x, emitter.spin.y, random.z);
    let softness = pack2x16float(vec2f(min(emitter.softness * particle.scale, NO_HIT), 0.0));
    return SpriteSeed(
        particle.position,
        life,
        particle.velocity * emitter.stretch,
        over_life(0u, life) * particle.scale * (1.0 + emitter.size_variation * (2.0 * random.x - 1.0)),
        color_over_life(life) * particle.tint,
        radians(mix(emitter.angle.x, emitter.angle.y, random.y) + spin * particle.age),
        softness | (emitter.covers << 16u) | (pool.layer << 17u),
        pool.unseen_by,
    );
}

fn compute(id: vec3u) {
    var particle = particles[particle_slot(id.x)];
    if pool.source_count > 0u && i32(id.x) >= particle_sources[0].first {
        particle = newborn(id.x);
    }
    if particle_lives(particle, id.x) {
        particle = aged(particle, f32(pool.now - particle.birth) / BEATS_PER_SECOND);
        particles[particle_slot(id.x)] = particle;
    }
    var seed: SpriteSeed;
    seed.life = -1.0;
    if particle_lives(particle, id.x) {
        atomicAdd(&live_particles[0], 1u);
        seed = seed_of(particle);
    }
    if id.x >= pool.undrawn {
        sprites[pool.first_sprite + id.x - pool.undrawn] = seed;
    }
}
