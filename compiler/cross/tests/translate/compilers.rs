//! MSL goes through clang, and HLSL through Slang.

use crate::support::{Source, Source::*};
use shaderd_gpu::{Binding, Gpu, Shader, check_hlsl, check_msl, compile_hlsl};
use shaderd_model::Emit::{Hlsl, Msl};
use shaderd_model::Stage::{Compute, Fragment, Mesh, TessControl, Vertex};
use tempfile::TempDir;

fn saved(folder: &TempDir, name: &str, text: &str) -> std::path::PathBuf {
    let file = folder.path().join(name);
    std::fs::write(&file, text).unwrap();
    file
}

/// The stages give one name to different things, and share a struct that only one of them has in a buffer.
const PIPELINE: Source = Wgsl(
    "struct Light { @size(32) at: vec3f, cone: array<vec4f, 2> }
     struct Varyings { @builtin(position) position: vec4f, @location(0) x: vec2f }
     @group(0) @binding(0) var<uniform> light: Light;
     @group(1) @binding(0) var depths: texture_depth_2d;
     @group(1) @binding(1) var plain: sampler;
     @group(1) @binding(2) var comparing: sampler_comparison;
     @group(2) @binding(0) var<storage, read_write> counts: array<u32>;
     var<workgroup> total: atomic<u32>;

     fn reach(light: Light) -> f32 { return light.at.x + light.cone[1].x; }
     fn so_far() -> u32 { return atomicLoad(&total); }

     @vertex fn vertex(@location(0) x: vec3f, @location(1) shade: f32) -> Varyings {
         return Varyings(vec4f(x, reach(light)), vec2f(shade));
     }
     @fragment fn shade(varyings: Varyings) -> @location(0) vec4f {
         let lit = textureSampleCompare(depths, comparing, varyings.x, reach(Light()));
         return vec4f(lit + textureSample(depths, plain, varyings.x) + f32(counts[0]));
     }
     @compute @workgroup_size(4) fn main(@builtin(num_workgroups) groups: vec3u) { counts[groups.x] = so_far(); }
     @compute @workgroup_size(2, 2) fn again(@builtin(num_workgroups) groups: vec3u) { counts[groups.y] = u32(reach(light)); }",
);

#[test]
#[ignore = "needs clang"]
fn clang_reads_msl_of_every_stage() {
    let sources = [
        PIPELINE,
        Glsl(
            Vertex,
            "layout(location = 0) in mat4 model; layout(location = 0) out vec2 level; layout(constant_id = 0) const float bias = 1;
             void main() { gl_Position = model * vec4(bias, gl_DrawID, 0, 1); level = vec2(0); }",
        ),
        Glsl(
            Fragment,
            "layout(binding = 0) uniform sampler2D access; layout(binding = 0) uniform samplerCube array;
             void main() { float accessSmplr = 1; gl_FragDepth = textureLod(access, vec2(accessSmplr), 0).x + texture(array, vec3(1)).x; }",
        ),
        Glsl(TessControl, "layout(vertices = 3) out; void main() { gl_TessLevelOuter[0] = gl_in[0].gl_Position.x; }"),
        Glsl(Compute, "layout(binding = 0, r32i) uniform iimage2D new; void main() { imageAtomicAdd(new, ivec2(0), 1); }"),
    ];
    let folder = TempDir::new().unwrap();
    for source in sources {
        for settings in [&[][..], &["slots=compact", "msl-version=2.4"]] {
            let text = source.text(Msl, settings);

            check_msl(&saved(&folder, "a.metal", &text)).unwrap_or_else(|error| panic!("{error}\n{text}"));
        }
    }

    let mesh = Glsl(
        Mesh,
        "#extension GL_EXT_mesh_shader : require
         layout(points, max_vertices = 1, max_primitives = 1) out;
         out gl_MeshPerVertexEXT { vec4 gl_Position; float gl_ClipDistance[2]; } gl_MeshVerticesEXT[];
         void main() { float clip[2] = { 1, 2 }; SetMeshOutputsEXT(1, 1); gl_MeshVerticesEXT[0].gl_ClipDistance = clip; }",
    );
    check_msl(&saved(&folder, "a.metal", &mesh.text(Msl, &[]))).unwrap();
}

#[test]
#[ignore = "needs clang"]
fn clang_finds_the_names_that_we_change() {
    let folder = TempDir::new().unwrap();
    let check = |code| {
        check_msl(&saved(&folder, "a.metal", &format!("#include <metal_stdlib>\nusing namespace metal;\n{code}")))
    };

    check("float root(float x) { float2 pair = float2(x, 1); return rsqrt(pair.yx.x); }").unwrap();
    for code in [
        "float new = 1;",
        "float rsqrt(float x) { return rsqrt(x); }",
        "void f() { int thread = 1; }",
        "float3 v = float3(1, 2);",
    ] {
        assert!(check(code).is_err(), "{code}");
    }
}

#[test]
#[ignore = "needs slangc"]
fn each_entry_point_of_one_hlsl_file_compiles() {
    let folder = TempDir::new().unwrap();
    for settings in [&[][..], &["slots=compact"]] {
        let translation = PIPELINE.to(Hlsl, settings);
        let file = saved(&folder, "a.hlsl", &translation.files[0].1);
        for entry in translation.mapping["entry_points"].as_array().unwrap() {
            let [name, stage] = ["translated_name", "stage"].map(|field| entry[field].as_str().unwrap());

            check_hlsl(&file, name, stage)
                .unwrap_or_else(|error| panic!("{name}: {error}\n{}", translation.files[0].1));
        }
    }
}

#[test]
#[ignore = "needs slangc and lavapipe"]
fn hlsl_reads_push_constants_where_vulkan_has_them() {
    let source = Glsl(
        Compute,
        "layout(push_constant) uniform Draw { int pick; float weights[4]; mat2 turn; };
         layout(binding = 0) buffer Results { float results[]; };
         void main() { results[0] = weights[pick]; results[1] = turn[1][0]; }",
    );
    let constants =
        [[3].as_slice(), &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 0.0, 0.0].map(f32::to_bits)].concat();
    let folder = TempDir::new().unwrap();
    let text = source.text(Hlsl, &["slot=hlsl:push-constants:buffer=1,space=0"]);
    let spirv = compile_hlsl(&saved(&folder, "a.hlsl", &text)).unwrap();

    let bindings = [Binding::Storage(&[0; 2]), Binding::Uniform(&constants)];
    let results = Gpu::open().unwrap().compute(Shader { spirv: &spirv, entry: "main" }, 1, &bindings).unwrap();

    assert_eq!(results[0], [4.0, 8.0].map(f32::to_bits));
}
