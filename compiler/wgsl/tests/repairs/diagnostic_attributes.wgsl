@group(0) @binding(0) var<storage, read_write> out: array<u32>;

@compute @workgroup_size(1)
fn main() @diagnostic(off, derivative_uniformity) {
    @diagnostic(warning, derivative_uniformity) if out[0] == 0 @diagnostic(info, other.rule) {
        out[0] = 3;
    }
}
