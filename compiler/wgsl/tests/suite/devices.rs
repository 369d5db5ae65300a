//! A module asks a device for what the shader needs, and for no more.

use crate::{project::Project, spirv};
use shaderd_model::TargetEnv;

fn capabilities(shader: &str) -> String {
    let module = Project::of(shader).with(|options| options.target_env = Some(TargetEnv::Vulkan1_2)).compile().spirv;
    let text = spirv::disassemble(&module);
    let mut names: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("OpCapability ")).collect();
    names.retain(|&name| name != "Shader");
    names.sort_unstable();
    names.join(" ")
}

#[test]
fn capabilities_follow_the_shader() {
    let kernel = |space: &str, ty: &str, value: &str| {
        format!(
            "enable f16, wgpu_binding_array;
            struct Row {{ cells: array<u32> }}
            @group(0) @binding(0) var<storage, read_write> out: u32;
            @group(0) @binding(1) var{space} given: {ty};
            @group(0) @binding(2) var nearest: sampler;
            @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) lane: u32) {{ out = u32({value}); }}"
        )
    };
    let cases = [
        (kernel("<storage>", "u32", "f16(given) * 2h"), "Float16"),
        (kernel("<storage>", "array<vec2h>", "given[0].x"), "Float16 StorageBuffer16BitAccess"),
        (kernel("<uniform>", "f16", "given"), "Float16 StorageBuffer16BitAccess UniformAndStorageBuffer16BitAccess"),
        (kernel("<storage>", "u32", "pack4xU8(unpack4xU8(given) + 1) + dot4U8Packed(given, given)"), ""),
        (
            kernel("", "binding_array<texture_2d<f32>, 4>", "textureSampleLevel(given[lane], nearest, vec2(0), 0).r"),
            "SampledImageArrayNonUniformIndexing ShaderNonUniform",
        ),
        (
            kernel("<storage>", "binding_array<Row>", "given[lane].cells[1]"),
            "RuntimeDescriptorArray ShaderNonUniform StorageBufferArrayNonUniformIndexing",
        ),
        ("enable f16; @fragment fn main(@location(0) a: vec4h) -> @location(0) vec4h { return a; }".into(), "Float16"),
        (
            "enable wgpu_int16; @fragment fn main(@location(0) @interpolate(flat) a: i16) {}".into(),
            "Int16 StorageInputOutput16",
        ),
    ];
    for (shader, expected) in cases {
        assert_eq!(capabilities(&shader), expected, "{shader}");
    }
}

#[test]
fn a_vertex_shader_gives_points_a_size() {
    let shader = "@vertex fn main() -> @builtin(position) vec4f { return vec4(1); }";

    assert!(spirv::disassemble(&Project::of(shader).compile().spirv).contains("BuiltIn PointSize"));
}

#[test]
#[ignore = "needs lavapipe"]
fn halves_cross_between_stages() {
    let vertex = "enable f16;
        struct Out { @builtin(position) at: vec4f, @location(0) tint: vec4h }
        @vertex fn main(@builtin(vertex_index) i: u32) -> Out {
            return Out(vec4(array(vec2f(-1, -1), vec2f(3, -1), vec2f(-1, 3))[i], 0, 1), vec4(0.5, 0, 0.1, 0.5));
        }";
    let fragment = "enable f16; @fragment fn main(@location(0) tint: vec4h) -> @location(0) vec4h { return tint * 2; }";
    let [vertex, fragment] = [vertex, fragment].map(|shader| Project::of(shader).compile().spirv);

    assert_eq!(spirv::draw(&vertex, &fragment), [[[255, 0, 51, 255]; 2]; 2]);
}
