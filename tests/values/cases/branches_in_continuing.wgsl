// want: 2 1
// The optimiser's merging of blocks would make this loop invalid.
@group(0) @binding(0) var<storage, read_write> o: array<i32>;
@group(0) @binding(1) var<storage> n: array<i32>;

@compute @workgroup_size(1)
fn main() {
    var rounds = 0;
    loop {
        rounds++;
        continuing {
            let both = true && true;
            o[1] = i32(both);
            break if rounds >= 2 || n[0] == 1;
        }
    }
    o[0] = rounds;
}
