struct Particle {
    position: vec3f,
    velocity: vec3f,
}

override time_step: f32 = 0.016;

@group(0) @binding(0) var<storage, read_write> particles: array<Particle>;

@compute @workgroup_size(64)
fn advance(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&particles) {
        particles[id.x].velocity.y -= 9.81 * time_step;
        particles[id.x].position += particles[id.x].velocity * time_step;
    }
}
