// want: 100499583 50463231 -66875137 -1 -128 128 -16244 81292
// Packed bytes, computed without 8-bit integers.
@group(0) @binding(0) var<storage, read_write> results: array<i32>;
@group(0) @binding(1) var<storage> integers: array<i32>;

@compute @workgroup_size(1)
fn main() {
    let bytes = 0x80ff0102u + u32(integers[0]);
    results[0] = bitcast<i32>(pack4xI8Clamp(vec4(integers[200], -integers[200], -3, 5)));
    results[1] = bitcast<i32>(pack4xU8Clamp(vec4(u32(integers[200]) * 2, 1, 2, 3)));
    results[2] = bitcast<i32>(pack4xI8(vec4(-integers[1], 400, 3, -4)));
    results[3] = unpack4xI8(bytes).z;
    results[4] = unpack4xI8(bytes).w;
    results[5] = i32(unpack4xU8(bytes).w);
    results[6] = dot4I8Packed(bytes, 0x7fff0304u);
    results[7] = i32(dot4U8Packed(bytes, 0x7fff0304u));
}
