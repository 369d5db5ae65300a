// want: 14 10
// A `let` keeps its value, though the variable that it was read from has changed by `continuing`.
@group(0) @binding(0) var<storage, read_write> results: array<i32>;
@group(0) @binding(1) var<storage> integers: array<i32>;

@compute @workgroup_size(1) fn main() {
    var doubled = 1;
    var total = 0;
    loop {
        let was = doubled + 1;
        doubled = was * 2;
        if doubled > integers[20] { break; }
        continuing {
            total += was * 2;
            results[1] = doubled;
        }
    }
    results[0] = total;
}
