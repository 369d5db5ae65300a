// want: 2 1
// Fixing an override leaves the other constants of the function alone.
@group(0) @binding(0) var<storage, read_write> o: array<i32>;
override depth = 2.0;

@compute @workgroup_size(1)
fn main() {
    var z = vec3f(vec2f(1), depth).z;
    let ones = vec4f(1);
    o[0] = i32(z);
    o[1] = i32(ones[0]);
}
