// want: -75 3 2048 4096
// The fraction of `frexp` keeps its sign, and `quantizeToF16` rounds each lane.
@group(0) @binding(0) var<storage, read_write> results: array<i32>;
@group(0) @binding(1) var<storage> integers: array<i32>;

@compute @workgroup_size(1) fn main() {
    let parts = frexp(f32(-integers[6]));
    let rounded = quantizeToF16(vec3f(0, 2048.25, 4096.5) * f32(integers[1]));
    results[0] = i32(parts.fract * 100);
    results[1] = parts.exp;
    results[2] = i32(rounded.y * 4) / 4 + i32(rounded.y * 4) % 4;
    results[3] = i32(rounded.z * 2) / 2 + i32(rounded.z * 2) % 2;
}
