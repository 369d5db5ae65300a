@group(0) @binding(0) var<storage, read_write> out: array<u32>;

@compute @workgroup_size(1)
fn main() {
    var numbers = vec4(1, 300, -3, -300);
    out[0] = pack4xI8Clamp(numbers);
}
