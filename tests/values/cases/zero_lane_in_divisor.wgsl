// want: 0 1
// Only a divisor that is constant as a whole may not have a zero lane.
@group(0) @binding(0) var<storage, read_write> o: array<i32>;
@group(0) @binding(1) var<storage> n: array<i32>;

@compute @workgroup_size(1)
fn main() {
    let rest = 1u % vec2u(0, u32(n[2]));
    o[0] = i32(rest.x);
    o[1] = i32(rest.y);
}
