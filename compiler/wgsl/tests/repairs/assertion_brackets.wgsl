const WIDTH = 3u;
const_assert (WIDTH + 1) % 4 == 0;

@group(0) @binding(0) var<storage, read_write> out: array<u32>;

@compute @workgroup_size(1)
fn main() {
    const_assert (WIDTH > 1) && (WIDTH < 8);
    out[0] = WIDTH;
}
