// want: 0
// A built-in function takes a lane of a zero vector.
@group(0) @binding(0) var<storage, read_write> o: array<i32>;

@compute @workgroup_size(1)
fn main() {
    o[0] = dot4I8Packed(1u, vec3u().x);
}
