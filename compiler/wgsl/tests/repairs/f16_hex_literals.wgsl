enable f16;

@group(0) @binding(0) var<storage, read_write> out: array<u32>;

@compute @workgroup_size(1)
fn main() {
    out[0] = u32(0x1.8p+3h - 0x1p1h);
}
