@group(0) @binding(0) var<storage, read_write> out: array<u32>;

alias Triple = vec3u;
const ORIGIN = Triple();
const STEPS = vec3(1u, 2, 3);

@compute @workgroup_size(1)
fn main() {
    var last = 3;
    var point = vec4(ORIGIN, 1);
    let none = vec2u();
    let steps = STEPS;
    out[0] = point[last];
    out[1] = vec4(none, 5, 6)[last];
    out[2] = vec4(steps, 7)[last];
    out[3] = vec4(vec2(), 8, 9)[1] + 10;
}
