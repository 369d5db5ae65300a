enable subgroups;

@group(0) @binding(0) var<storage, read_write> out: array<u32>;

@compute @workgroup_size(4)
fn main(@builtin(subgroup_invocation_id) lane: u32) {
    let last = subgroupBroadcast(lane * 10, 3);
    let mirrored = subgroupShuffle(lane, 3 - i32(lane));
    let neighbour = subgroupShuffleXor(lane, 1);
    var elected = false;
    if lane >= 2 {
        elected = subgroupElect();
    }
    out[lane] = u32(elected) * 1000 + mirrored * 100 + last + neighbour;
}
