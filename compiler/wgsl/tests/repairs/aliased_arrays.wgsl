alias Pair = array<u32, 2>;
alias Couple = array<u32, 2>;

@group(0) @binding(0) var<storage, read_write> out: array<u32>;
var<workgroup> shared_pairs: array<Pair, 2>;

fn sum(values: array<u32, 2>) -> u32 {
    return values[0] + values[1];
}

@compute @workgroup_size(1)
fn main() {
    var couple: Couple;
    let pair = Pair(3, 4);
    couple = pair;
    shared_pairs[1] = couple;
    out[0] = couple[0];
    out[1] = shared_pairs[1][1];
    out[2] = sum(pair);
}
