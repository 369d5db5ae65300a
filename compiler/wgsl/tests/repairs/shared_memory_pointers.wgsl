@group(0) @binding(0) var<storage, read_write> out: array<u32>;

var<workgroup> counters: array<atomic<u32>, 2>;

fn count(counter: ptr<workgroup, atomic<u32>>, by: u32) -> u32 {
    return atomicAdd(counter, by) + by;
}

fn put(slot: ptr<storage, u32, read_write>, value: u32) {
    *slot = value;
}

fn put_last(list: ptr<storage, array<u32>, read_write>, value: u32) {
    put(&list[arrayLength(list) - 1], value);
}

@compute @workgroup_size(1)
fn main() {
    var at = 1;
    put(&out[0], count(&counters[at], 2));
    put(&out[at], count(&counters[0], 5));
    put_last(&out, count(&counters[1], 7));
}
