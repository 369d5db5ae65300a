// want: 36 11
// Names that GLSL, HLSL or C++ keep for themselves, and some that only WGSL can spell.
@group(0) @binding(0) var<storage, read_write> results: array<i32>;
@group(0) @binding(1) var<storage> integers: array<i32>;
struct half { input: i32, int2: i32, größe: i32, grüße: i32 }

fn mod_(a: i32) -> i32 { return a; }
fn texture(sample: half) -> i32 { return sample.input + sample.int2 + sample.größe + sample.grüße; }

@compute @workgroup_size(1) fn main() {
    var gl_Position = integers[1]; var spvNext = integers[2]; var _Bool = integers[3]; var a__b = integers[4];
    var a_b = integers[5]; var vec = integers[6]; var uint = integers[7]; var GL_ES = integers[8];
    results[0] = gl_Position + spvNext + _Bool + a__b + a_b + vec + uint + mod_(GL_ES);
    results[1] = texture(half(gl_Position, spvNext, _Bool, a_b));
}
