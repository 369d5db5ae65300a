// want: 3
// An override in a shader that indexes a two-row matrix of a uniform buffer.
@group(0) @binding(0) var<storage, read_write> o: array<i32>;
@group(0) @binding(1) var<storage> n: array<i32>;
@group(0) @binding(2) var<uniform> turn: mat2x2f;
override w = 1.0;
var<private> column = 1u;

@compute @workgroup_size(1)
fn main() {
    let flags = vec4(true);
    o[0] = i32(vec4f(turn[select(6, column, flags.y)][1], 3, 1, w).x);
}
