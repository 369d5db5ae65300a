@group(0) @binding(0) var<storage, read_write> out: array<u32>;

fn first_square_above(limit: u32) -> u32 {
    var root = 0u;
    loop {
        switch root {
            default: { break; }
        }
        if root * root > limit {
            return root * root;
        }
        continuing {
            root++;
        }
    }
}

fn before_dead_code() -> u32 {
    return 2;
    out[1] = 99;
}

@compute @workgroup_size(1)
fn main() {
    out[0] = first_square_above(20);
    out[1] += before_dead_code();
}
