@group(0) @binding(0) var<storage, read_write> out: array<u32>;

@compute @workgroup_size(1)
fn main() {
    let rows = array(array(1, 2), array<u32, 2>(), array(out[0] + 3, 4));
    out[0] = rows[0][1] * 100 + rows[1][1] * 10 + rows[2][0];
}
