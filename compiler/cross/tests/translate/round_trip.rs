//! A shader taken to the other language and compiled again computes what it did before.

use crate::support::{Source::*, compile_glsl};
use glslang::{ShaderStage::Compute, SpirvVersion, Target, VulkanVersion};
use shaderd_gpu::{Binding, Gpu, Shader};
use shaderd_model::Emit;

const WORDS: usize = 64;

/// Runs two workgroups over a uniform buffer and a storage buffer, and returns the latter.
fn run(gpu: &mut Gpu, spirv: &[u32]) -> Vec<u32> {
    // Small whole floats, so that no result depends on rounding.
    let input: Vec<_> = (1..=WORDS).map(|number| (number as f32).to_bits()).collect();
    let bindings = [Binding::Uniform(&input), Binding::Storage(&[0; WORDS])];
    let output = gpu.compute(Shader { spirv, entry: "main" }, 2, &bindings).unwrap().remove(0);
    assert!(output.iter().filter(|&&word| word != 0).count() >= 16, "too little was computed: {output:?}");
    output
}

fn wgsl_with(params: &str, value: &str) -> String {
    format!(
        "struct Params {{ {params} }}
         struct Cell {{ @size(8) rank: u32, value: f32 }}
         struct Results {{ total: atomic<u32>, @align(16) cells: array<Cell> }}
         @group(0) @binding(0) var<uniform> params: Params;
         @group(0) @binding(1) var<storage, read_write> results: Results;
         var<workgroup> tile: array<u32, 8>;

         fn steps_to_one(start: u32) -> u32 {{
             var steps = 0u;
             for (var n = start; n != 1; steps++) {{ n = select(n / 2, 3 * n + 1, n % 2 == 1); }}
             return steps;
         }}

         @compute @workgroup_size(8)
         fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {{
             tile[lane] = steps_to_one(id.x + 2);
             workgroupBarrier();
             atomicAdd(&results.total, tile[lane]);
             let x = f32(id.x);
             results.cells[id.x] = Cell(tile[7 - lane], {value});
         }}"
    )
}

#[test]
#[ignore = "needs lavapipe"]
fn wgsl_through_glsl_computes_the_same() {
    let shaders = [
        wgsl_with("@size(32) scale: f32, turn: mat3x3f", "(params.turn * vec3f(x, 1, 2)).y * params.scale"),
        // std140 spaces these columns differently, so this one goes through SPIRV-Cross.
        wgsl_with("turn: mat2x2f, scale: f32", "(params.turn * vec2f(x, 1)).y * params.scale")
            .replace("@size(8) ", "")
            .replace("@align(16) ", ""),
    ];
    let mut gpu = Gpu::open().unwrap();
    for shader in &shaders {
        let expected = run(&mut gpu, &Wgsl(shader).spirv());
        for target in [Emit::Glsl, Emit::Essl] {
            let vulkan = Target::Vulkan { version: VulkanVersion::Vulkan1_1, spirv_version: SpirvVersion::SPIRV1_3 };
            let spirv = compile_glsl(&Wgsl(shader).text(target, &[]), Compute, vulkan);

            assert_eq!(run(&mut gpu, &spirv), expected, "{target}: {shader}");
        }
    }
}

#[test]
#[ignore = "needs lavapipe"]
fn glsl_through_wgsl_computes_the_same() {
    let shader = Glsl(
        Compute,
        "layout(local_size_x = 8) in;
         struct Light { vec2 at; };
         struct Cell { uint rank; float value; };
         layout(binding = 0) uniform Params { layout(offset = 16) float scale; layout(offset = 48) mat3 turn; Light lights[2]; };
         layout(binding = 1) buffer Results { uint total; Cell cells[]; };
         shared uint tile[8];

         void count_steps(uint n, out uint steps) {
             for (steps = 0; n != 1; steps++) { n = n % 2 == 1 ? 3 * n + 1 : n / 2; }
         }

         void main() {
             uint id = gl_GlobalInvocationID.x, lane = gl_LocalInvocationIndex;
             count_steps(id + 2, tile[lane]);
             barrier();
             atomicAdd(total, tile[lane]);
             Light light = lights[id % 2];
             cells[id] = Cell(tile[7 - lane], (turn * vec3(id, light.at)).y * scale + mod(-float(id), 4));
         }",
    );
    let mut gpu = Gpu::open().unwrap();
    let expected = run(&mut gpu, &shader.spirv());

    assert_eq!(run(&mut gpu, &Wgsl(&shader.text(Emit::Wgsl, &[])).spirv()), expected);
}

/// Each is a `uint` of the integers `i` and `j`, their bits `u` and `v`, and the floats `x` and `y`.
const EXPRESSIONS: &[&str] = &[
    "abs(i) % abs(j)",
    "i / j",
    "u % v",
    "u / v",
    "(abs(ivec2(j, i)) % 7).y",
    "i >> (v & 31)",
    "u >> (j & 31)",
    "i << (j & 31)",
    "abs(i)",
    "sign(i)",
    "-u",
    "~i",
    "min(i, j)",
    "max(u, v)",
    "clamp(i, -5, 5)",
    "i < j",
    "u < v",
    "int(u) >= int(v)",
    "bitCount(u)",
    "bitCount(i)",
    "bitCount(uvec2(u, v)).y",
    "findLSB(u)",
    "findLSB(i)",
    "findMSB(u)",
    "findMSB(i)",
    "bitfieldExtract(i, 3, 9)",
    "bitfieldExtract(u, 3, 9)",
    "bitfieldInsert(u, v, 4, 8)",
    "bitfieldReverse(i)",
    "mix(i, j, i < j)",
    "mix(ivec2(i), ivec2(j), bvec2(false, true)).y",
    "int(x)",
    "float(i) / 256 > y",
    "float(u) > 3e9",
    "isnan(uintBitsToFloat(u))",
    "isinf(uintBitsToFloat(u))",
    "isnan(uintBitsToFloat(uvec2(u, v))).y",
    "uintBitsToFloat(u) == uintBitsToFloat(v)",
    "!(uintBitsToFloat(u) < 1.0)",
    "bits(mod(x, y))",
    "bits(roundEven(x))",
    "bits(trunc(x))",
    "bits(fract(x))",
    "bits(sign(x))",
    "bits(step(x, y))",
    "bits(normalize(x))",
    "bits(abs(modf(x, whole)) + 8 * whole)",
    "bits(frexp(x, exponent)) + exponent",
    "bits(ldexp(x, 3))",
    "bits(fma(x, y, 1.0))",
    "bits(length(x))",
    "bits(distance(x, y))",
    "bits(dot(x, y))",
    "bits(mix(x, y, 0.5))",
    "packHalf2x16(vec2(x, y))",
    "packSnorm4x8(vec4(x, y, 0, 1))",
    "packUnorm2x16(vec2(x, y))",
    "bits(unpackUnorm4x8(u).z)",
    "bits(inverse(mat2(2, x, 0, 4))[0][1])",
    "bits(determinant(mat2(x, y, 1, 2)))",
    "bits(transpose(mat2x3(x))[1][1])",
    "bits(matrixCompMult(mat2(x), mat2(y))[1][1])",
    "bits((mat2(x) / 2.0 - mat2(y))[1][1])",
    "bits((-mat2(x))[0][0])",
    "bits((vec2(x, y) * mat2(1, 2, 3, 4)).y)",
    "vec3(x, y, 1)[u % 3] > 0",
    "any(notEqual(ivec2(i, 1), ivec2(j, 1)))",
    "(i < 0) ^^ (j < 0)",
    "ivec2(i, j) == ivec2(j, i)",
];

#[test]
#[ignore = "needs lavapipe"]
fn glsl_expressions_through_wgsl_compute_the_same() {
    let integers =
        [1_103_515_245, -7, 0, 12, i32::MAX, -1_103_515_245, 0x7f80_0000, 0x7fc0_0001_i32].map(i32::cast_unsigned);
    let mut gpu = Gpu::open().unwrap();
    let differing = EXPRESSIONS.iter().filter_map(|expression| {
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
        let input = integers.repeat(3);
        let mut run =
            |spirv: &[u32]| gpu.compute(Shader { spirv, entry: "main" }, 24, &[Binding::Storage(&input)]).unwrap();
        match shader.try_to(Emit::Wgsl, &[]) {
            Ok(wgsl) => (run(&Wgsl(&wgsl.files[0].1).spirv()) != run(&shader.spirv())).then(|| expression.to_string()),
            Err(refusal) => Some(format!("{expression}: {refusal}")),
        }
    });

    assert_eq!(differing.collect::<Vec<_>>(), [""; 0]);
}
