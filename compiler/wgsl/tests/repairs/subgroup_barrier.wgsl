@group(0) @binding(0) var<storage, read_write> out: array<u32>;

var<workgroup> passed: array<u32, 4>;

@compute @workgroup_size(4)
fn main(@builtin(local_invocation_index) lane: u32) {
    passed[lane] = lane + 1;
    subgroupBarrier();
    out[lane] = passed[3 - lane];
}
