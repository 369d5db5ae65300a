@group(0) @binding(0) var<storage, read_write> out: array<u32>;

@compute @workgroup_size(1)
fn main() {
    var a = 5;
    a--;
    out[0] = u32(a--a * 2);
}
