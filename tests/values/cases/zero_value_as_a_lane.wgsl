// want: 1 9 0
// The optimiser evaluates a vector with a lane that came from a zero value.
@group(0) @binding(0) var<storage, read_write> o: array<i32>;
@group(0) @binding(1) var<storage> n: array<i32>;
struct Holder { tag: i32, zeros: array<i32, 1> }
var<workgroup> cells: array<i32, 300>;
fn holder() -> Holder { return Holder(1, array<i32, 1>()); }

@compute @workgroup_size(1)
fn main() {
    var held = holder();
    var long: array<u32, 300>;
    o[0] = i32((vec3i() == vec3(held.zeros[0], 6, 1))[n[0]]);
    o[1] = i32((vec2(long[299], 1) + vec2(9, 2))[n[0]]);
    o[2] = cells[n[200]];
}
