// want: -99 -99 -99 -99 -99 5
// skip: hlsl (Slang's `InterlockedMin` on a buffer is always unsigned)
// A buffer that is declared as plain words still compares its atomics with their sign.
struct Range { @size(16) least: atomic<i32> }
struct Results { low: Range, high: array<atomic<i32>> }
@group(0) @binding(0) var<storage, read_write> results: Results;

@compute @workgroup_size(1) fn main() {
    atomicMin(&results.low.least, 5);
    atomicMax(&results.high[1], 5);
}
