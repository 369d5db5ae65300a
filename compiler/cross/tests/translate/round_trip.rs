//! A shader taken to the other language and compiled again computes what it did before.

use crate::support::{Source::*, compile_glsl};
use shaderd_gpu::{Binding, Gpu, Shader};
use shaderd_model::Emit;
use shaderd_model::{Stage::Compute, TargetEnv};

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
            let vulkan = TargetEnv::Vulkan1_1;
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
