// Finds particles in their ring, and gives each its own random numbers.

#library

// `position` counts from the oldest. The ring's length is a power of two.
fn particle_slot(position: u32) -> u32 {
    return (pool.oldest + position) & (arrayLength(&particles) - 1u);
}

// A slot holds some other particle if the simulation did not run in the frame of this one's birth.
fn particle_lives(particle: Particle, position: u32) -> bool {
    return particle.serial == pool.oldest + position && particle.age < particle.lifetime;
}

// Four numbers from 0 to 1, by pcg4d (Jarzynski and Olano, "Hash Functions for GPU Rendering").
fn particle_random(serial: u32, draw: u32) -> vec4f {
    var bits = vec4u(serial, draw, emitter.seed, 0u) * 1664525u + 1013904223u;
    for (var round = 0; round < 2; round++) {
        bits.x += bits.y * bits.w;
        bits.y += bits.z * bits.x;
        bits.z += bits.x * bits.y;
        bits.w += bits.y * bits.z;
        bits ^= bits >> vec4u(16u);
    }
    return vec4f(bits >> vec4u(8u)) / 16777216.0;
}
