// want: 2 6
// An override inside a vector that is part of another composite.
@group(0) @binding(0) var<storage, read_write> o: array<i32>;
override depth = 2.0;

@compute @workgroup_size(1)
fn main() {
    var whole = vec4f(vec3f(vec3(1, depth, 0)), 1);
    let lane = array<vec2f, 3>(vec2f(1), vec2(), vec2f(6, depth))[2][0];
    o[0] = i32(whole.y);
    o[1] = i32(lane);
}
