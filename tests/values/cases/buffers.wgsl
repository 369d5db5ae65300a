// want: 5 6 7 -99
// Each buffer arrives in every target as the other cases expect it.
@group(0) @binding(0) var<storage, read_write> results: array<i32>;
@group(0) @binding(1) var<storage> integers: array<i32>;
@group(0) @binding(2) var<uniform> uniforms: array<vec4f, 2>;
@group(0) @binding(3) var<storage> floats: array<f32>;

@compute @workgroup_size(1)
fn main() {
    results[0] = integers[5];
    results[1] = i32(uniforms[1].z);
    results[2] = i32(floats[7]);
}
