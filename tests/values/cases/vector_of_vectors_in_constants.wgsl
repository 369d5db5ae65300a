// want: 5 2 7 4 30 42
// `select` and matrix products see each component of a vector that was made of vectors.
@group(0) @binding(0) var<storage, read_write> results: array<i32>;

@compute @workgroup_size(1)
fn main() {
    const mixed = select(vec4(1, 2, 3, 4), vec4(vec2(5, 6), 7, 8), vec4(true, false, true, false));
    const product = mat3x3(vec3(vec2(1, 2), 3), vec3(4, vec2(5, 6)), vec3(7, 8, 9)) * vec3(1, 2, 3);
    for (var i = 0; i < 4; i++) {
        results[i] = mixed[i];
    }
    results[4] = i32(product.x);
    results[5] = i32(product.z);
}
