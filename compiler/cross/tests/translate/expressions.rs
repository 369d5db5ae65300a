//! One expression at a time, taken to the other language and run on awkward values.

use crate::support::{Source::*, compile_glsl};
use shaderd_gpu::{Binding, Gpu, Shader};
use shaderd_model::Emit;
use shaderd_model::{Stage::Compute, TargetEnv};

/// Each is a `uint` of the integers `i` and `j`, their bits `u` and `v`, and the floats `x` and `y`.
const GLSL: &str = "
    abs(i) % abs(j); i / j; u % v; u / v; (abs(ivec2(j, i)) % 7).y; i >> (v & 31); u >> (j & 31); i << (j & 31);
    abs(i); sign(i); -u; ~i; min(i, j); max(u, v); clamp(i, -5, 5); i < j; u < v; int(u) >= int(v); bitCount(u);
    bitCount(i); bitCount(uvec2(u, v)).y; findLSB(u); findLSB(i); findMSB(u); findMSB(i); bitfieldExtract(i, 3, 9);
    bitfieldExtract(u, 3, 9); bitfieldInsert(u, v, 4, 8); bitfieldReverse(i); mix(i, j, i < j);
    mix(ivec2(i), ivec2(j), bvec2(false, true)).y; int(x); float(i) / 256 > y; float(u) > 3e9;
    isnan(uintBitsToFloat(u)); isinf(uintBitsToFloat(u)); isnan(uintBitsToFloat(uvec2(u, v))).y;
    uintBitsToFloat(u) == uintBitsToFloat(v); !(uintBitsToFloat(u) < 1.0); bits(mod(x, y)); bits(roundEven(x));
    bits(trunc(x)); bits(fract(x)); bits(sign(x)); bits(step(x, y)); bits(normalize(x));
    bits(abs(modf(x, whole)) + 8 * whole); bits(frexp(x, exponent)) + exponent; bits(ldexp(x, 3));
    bits(fma(x, y, 1.0)); bits(length(x)); bits(distance(x, y)); bits(dot(x, y)); bits(mix(x, y, 0.5));
    packHalf2x16(vec2(x, y)); packSnorm4x8(vec4(x, y, 0, 1)); packUnorm2x16(vec2(x, y)); bits(unpackUnorm4x8(u).z);
    bits(inverse(mat2(2, x, 0, 4))[0][1]); bits(determinant(mat2(x, y, 1, 2))); bits(transpose(mat2x3(x))[1][1]);
    bits(matrixCompMult(mat2(x), mat2(y))[1][1]); bits((mat2(x) / 2.0 - mat2(y))[1][1]); bits((-mat2(x))[0][0]);
    bits((vec2(x, y) * mat2(1, 2, 3, 4)).y); vec3(x, y, 1)[u % 3] > 0; any(notEqual(ivec2(i, 1), ivec2(j, 1)));
    (i < 0) ^^ (j < 0); ivec2(i, j) == ivec2(j, i)";

/// Likewise.
const WGSL: &str = "
    i % j; i / j; u % v; u / v; j / i; v % u;
    (vec2(i, j) % vec2(j, 7)).x; i >> v; u << v; abs(i); abs(u); sign(i); -i;
    clamp(i, j, 5); countOneBits(i); countOneBits(u); countLeadingZeros(i); countLeadingZeros(u);
    countTrailingZeros(i); countTrailingZeros(u); firstLeadingBit(i); firstLeadingBit(u); firstTrailingBit(i);
    firstTrailingBit(u); extractBits(i, v, 9); extractBits(u, 28, v); insertBits(u, v, v, 8); reverseBits(i);
    select(i, j, i < j); select(vec2(i), vec2(j), vec2(false, true)).y; dot(vec2(i, j), vec2(3, 5));
    dot4I8Packed(u, v); dot4U8Packed(u, v); pack4xI8(vec4(i, j, 1, -1)); pack4xU8(vec4(u, v, 1, 2));
    pack4xI8Clamp(vec4(i, j, 1, -1)); pack4xU8Clamp(vec4(u, v, 1, 2)); unpack4xI8(u).y; unpack4xU8(u).w; i32(x);
    u32(x); i32(x * 1e10); u32(x * 1e10); bits(x % y); bits(round(x)); bits(fract(x)); bits(saturate(x));
    bits(sign(x)); bits(modf(x).fract); frexp(x).exp; bits(ldexp(x, 3)); bits(fma(x, y, 1));
    bits(quantizeToF16(x / 3)); pack4x8snorm(vec4(x, y, 0, 1)); bits((mat2x2(x, 1, 2, y) * vec2(x, y)).y);
    bits((mat2x3(x, 1, 2, y, 3, 4) * mat2x2(x, 1, 2, y))[1][2]); (i < 0) | (j < 0);
    all(vec2(i < 0, true) & vec2(j < 0)); !(vec2(i, j) == vec2(j)).y; bool(x)";

fn run(gpu: &mut Gpu, spirv: &[u32]) -> Vec<Vec<u32>> {
    let integers = [1_103_515_245, -7, 0, 12, i32::MAX, -1_103_515_245, 0x7f80_0000, 0x7fc0_0001_i32];
    let values = integers.map(i32::cast_unsigned).repeat(3);
    gpu.compute(Shader { spirv, entry: "main" }, values.len() as u32, &[Binding::Storage(&values)]).unwrap()
}

#[test]
#[ignore = "needs lavapipe"]
fn glsl_through_wgsl_computes_the_same() {
    let mut gpu = Gpu::open().unwrap();
    let differing = GLSL.split(';').map(str::trim).filter(|expression| {
        let text = format!(
            "#define bits floatBitsToUint
             layout(binding = 0) buffer Values {{ uint values[]; }};
             void main() {{
                 uint at = gl_GlobalInvocationID.x, u = values[at], v = uint[](10, -3, 0x7ffffff1)[at % 3];
                 int i = int(u), j = int(v), exponent;
                 float x = float[](2.5, -1.75, 6, -0.5)[at % 4], y = float[](0.5, -4, 2)[at % 3], whole;
                 values[at] = uint({expression});
             }}"
        );
        let shader = Glsl(Compute, &text);
        run(&mut gpu, &Wgsl(&shader.text(Emit::Wgsl, &[])).spirv()) != run(&mut gpu, &shader.spirv())
    });

    assert_eq!(differing.collect::<Vec<_>>(), [""; 0]);
}

#[test]
#[ignore = "needs lavapipe"]
fn wgsl_through_glsl_computes_the_same() {
    let mut gpu = Gpu::open().unwrap();
    let differing = WGSL.split(';').map(str::trim).filter(|expression| {
        let text = format!(
            "@group(0) @binding(0) var<storage, read_write> values: array<u32>;
             fn bits(x: f32) -> u32 {{ return bitcast<u32>(x + 0); }}
             @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {{
                 let u = values[id.x]; let v = array(10u, 0xfffffffd, 0x7ffffff1)[id.x % 3];
                 let i = i32(u); let j = i32(v);
                 let x = array(2.5f, -1.75, 6, -0.5)[id.x % 4]; let y = array(0.5f, -4, 2)[id.x % 3];
                 values[id.x] = u32({expression});
             }}"
        );
        let vulkan = TargetEnv::Vulkan1_1;
        let through = |target| compile_glsl(&Wgsl(&text).text(target, &[]), Compute, vulkan);
        let expected = run(&mut gpu, &Wgsl(&text).spirv());
        [Emit::Glsl, Emit::Essl].into_iter().any(|target| run(&mut gpu, &through(target)) != expected)
    });

    assert_eq!(differing.collect::<Vec<_>>(), [""; 0]);
}
