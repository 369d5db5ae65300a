// want: 10 5
// `continuing` sees the value that a `let` of the body had.
@group(0) @binding(0) var<storage, read_write> results: array<i32>;
@group(0) @binding(1) var<storage> integers: array<i32>;

@compute @workgroup_size(1)
fn main() {
    var total = 0;
    var step = 0;
    loop {
        let began = step;
        step++;
        continuing {
            total += began;
            break if began == integers[4];
        }
    }
    results[0] = total;
    results[1] = step;
}
