@group(0) @binding(0) var<storage, read_write> out: array<u32>;

override depth = 2u;

@compute @workgroup_size(1)
fn main() {
    var pair = vec2(depth, 7);
    var first = depth;
    out[0] = first;
    out[1] = array(vec2(1u), vec2(6, depth))[1][0] + out[3];
    out[2] = pair.y;
}
