// want: 1 2 5 -1 275 0
// Abstract numbers keep their 64 bits through built-in functions, shifts and hexadecimal literals.
@group(0) @binding(0) var<storage, read_write> results: array<i32>;
const TABLE = array(1.5, 2.5);

@compute @workgroup_size(1)
fn main() {
    results[0] = i32(distance(16777217.0, 16777216.0));
    results[1] = i32(ldexp(16777217.0, 1) - 33554432);
    results[2] = i32(modf(16777217.5).fract * 10);
    results[3] = -1 >> 64;
    results[4] = i32(mix(TABLE[1], 3, 0x1p-1) * 100);
    results[5] = bitcast<i32>(u32(true && false));
}
