@group(0) @binding(0) var<storage, read_write> out: array<u32>;

@compute @workgroup_size(1)
fn main() {
    let zero = 0u;
    let far = 33u;
    let stray = 9;
    let items = array(4u, 5u, 6u);
    let first = &out[0];
    *first = 8;
    *first /= zero;
    out[1] = (vec2(9u) % zero).y;
    out[2] = 3u << far;
    out[3] = items[stray];
}
