@group(0) @binding(0) var<storage, read_write> out: array<u32>;

override base = 5u;

@compute @workgroup_size(2, 2)
fn main(@builtin(local_invocation_id) id: vec3u, @builtin(subgroup_invocation_id) lane: u32) {
    out[id.y * 2 + id.x] = base + id.y + u32(lane >= 128);
}
