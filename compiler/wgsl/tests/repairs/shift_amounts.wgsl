@group(0) @binding(0) var<storage, read_write> out: array<u32>;

@compute @workgroup_size(1)
fn main() {
    var amount = 34u;
    out[0] = 1u << amount;
    out[1] = (vec2(64u) >> vec2(0, amount)).y;
}
