@group(0) @binding(0) var<storage, read_write> out: array<u32>;

@compute @workgroup_size(1)
fn main() {
    var scoped = 1u;
    {
        var scoped = 2u;
        {
            out[1] = scoped;
        }
    }
    {
        out[0] = scoped;
        return;
    }
    out[2] = 3;
}
