@group(0) @binding(0) var<storage, read_write> out: array<u32>;

@group(0) @binding(1) var scratch: texture_storage_2d<r32uint, read_write>;
@group(0) @binding(2) var<storage> given: u32;
@group(0) @binding(3) var canvas: texture_storage_2d<r32uint, write>;

@compute @workgroup_size(2)
fn main(@builtin(local_invocation_index) lane: u32) {
    out[lane] = lane + 1;
    storageBarrier();
    out[2 + lane] = out[1 - lane];
}
