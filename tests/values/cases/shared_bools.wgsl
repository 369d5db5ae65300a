// want: 0 1 1
// Vectors of booleans in workgroup memory, where Metal keeps them as 16-bit numbers.
@group(0) @binding(0) var<storage, read_write> results: array<i32>;
@group(0) @binding(1) var<storage> integers: array<i32>;
struct Flags { seen: array<bool, 2>, lanes: vec2<bool> }
var<workgroup> masks: array<vec3<bool>, 2>;
var<workgroup> flags: Flags;

@compute @workgroup_size(1) fn main() {
    masks[1].y = true;
    let copy = masks;
    flags = Flags(array(false, copy[1].y), copy[1].xy);
    results[0] = i32(masks[1].z);
    results[1] = i32(flags.seen[integers[1]]);
    results[2] = i32(flags.lanes.y);
}
