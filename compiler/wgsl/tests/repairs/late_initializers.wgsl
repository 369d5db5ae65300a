@group(0) @binding(0) var<storage, read_write> out: array<u32>;

override low = 2.0;

@compute @workgroup_size(1)
fn main() {
    var between = mix(low, 10, 0.5);
    if between > 0 {
        var bits = bitcast<u32>(low);
        out[1] = bits;
    }
    out[0] = u32(between);
}
