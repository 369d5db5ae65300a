// want: -2147483648 0 -2147483648 0 7 0 -1
// The least integer over -1 is itself, and so is anything over 0. Neither leaves a remainder.
@group(0) @binding(0) var<storage, read_write> results: array<i32>;
@group(0) @binding(1) var<storage> integers: array<i32>;

@compute @workgroup_size(1) fn main() {
    let least = integers[1] << 31;
    let minus_one = -integers[1];
    results[0] = least / minus_one;
    results[1] = least % minus_one;
    results[2] = (vec2(4, least) / minus_one).y;
    results[3] = (vec2(4, least) % vec2(3, minus_one)).y;
    results[4] = 7 / integers[0];
    results[5] = 7 % integers[0];
    results[6] = -7 % integers[3];
}
