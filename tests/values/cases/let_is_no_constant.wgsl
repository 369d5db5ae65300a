// want: 6 5 -2 9 3
// What would be an error among constants is defined once a `let` is involved, and the constant stays one.
@group(0) @binding(0) var<storage, read_write> results: array<i32>;
@group(0) @binding(1) var<storage> integers: array<i32>;
override unset = 0;

@compute @workgroup_size(1)
fn main() {
    const size = 2i;
    let zero = 0;
    let copy = size;
    let largest = 2147483647;
    let twice = unset * 2;
    results[0] = integers[6] / (2 * zero);
    results[1] = 5 / zero;
    results[2] = largest << 1;
    results[3] = integers[9] / twice;
    results[4] = copy + array<i32, size>(0, 1)[1];
}
