// want: 0
// A built-in function takes a zero value in a constant expression.
@group(0) @binding(0) var<storage, read_write> o: array<i32>;

@compute @workgroup_size(1)
fn main() {
    o[0] = i32(dot4U8Packed(1u, u32()));
}
