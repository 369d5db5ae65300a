// want: 0 0 5 1 0 0 0 6 0 3
// A zero vector fills as many components as it has, however it was made.
@group(0) @binding(0) var<storage, read_write> results: array<i32>;
@group(0) @binding(1) var<storage> integers: array<i32>;
struct Ray { length: i32, direction: vec3i }
override middle = 3;
override second = vec4(vec2i(), middle, 4)[1];
var<private> start = vec4(vec2i(), middle, 4);

@compute @workgroup_size(1)
fn main() {
    const tail = vec4i(vec2i(), 5, 6);
    var white = vec4f(vec3f(), 1);
    let none = vec2i();
    results[0] = tail[1];
    results[1] = tail.zy.y;
    results[2] = tail[integers[2]];
    results[3] = i32(white[integers[3]]);
    results[4] = vec4(Ray().direction, 7).y;
    results[5] = vec3(array<vec2i, 2>()[1], 8).y;
    results[6] = vec4(none, middle, 6)[1];
    results[7] = vec4(none, 5, 6)[integers[3]];
    results[8] = second;
    results[9] = start[integers[2]];
}
