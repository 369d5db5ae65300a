// want: 4 1
// A splat inside a constant vector counts as all of its lanes.
@group(0) @binding(0) var<storage, read_write> o: array<i32>;

@compute @workgroup_size(1)
fn main() {
    const chosen = select(vec4f(9), vec4f(1, 2, vec2(4)), true);
    let flags = select(vec3(vec2(false), true), vec3(true), vec3(false));
    o[0] = i32(chosen.w);
    o[1] = i32(flags.z);
}
