//! Arrays of textures and buffers.

use crate::{project::Project, spirv};
use shaderd_gpu::Binding;

fn compile(declarations: &str, body: &str) -> Vec<u32> {
    let shader = format!(
        "enable wgpu_binding_array;
        struct Row {{ cells: array<u32> }}
        @group(0) @binding(0) var<storage, read_write> out: array<u32, 5>;
        {declarations}
        @compute @workgroup_size(1) fn main(@builtin(local_invocation_index) lane: u32) {{ {body} }}"
    );
    Project::of(&shader).compile().spirv
}

/// The operands of each instruction with this opcode, after its result type.
fn operands<'a>(text: &'a str, opcode: &str) -> Vec<Vec<&'a str>> {
    let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    lines.filter(|words| words.get(2) == Some(&opcode)).map(|words| words[4..].to_vec()).collect()
}

/// Debian's lavapipe has no arrays without a length, so this reads the module.
#[test]
fn one_without_a_length_leaves_the_others_clamped() {
    let module = compile(
        "@group(0) @binding(1) var any: binding_array<texture_2d<u32>>;
         @group(0) @binding(2) var few: binding_array<texture_2d<u32>, 78>;",
        "_ = textureDimensions(any[lane]) + textureDimensions(few[lane]);",
    );
    let text = spirv::disassemble(&module);
    let definition = |id: &str| text.lines().find(|line| line.starts_with(&format!("{id} = "))).unwrap();

    let [any, few] = &operands(&text, "OpAccessChain").into_iter().rev().take(2).rev().collect::<Vec<_>>()[..] else {
        panic!("{text}")
    };

    assert!(definition(any[1]).contains("OpLoad") && definition(few[1]).contains("UMin"), "{text}");
    assert!(definition(definition(few[1]).rsplit(' ').next().unwrap()).ends_with(" 77"), "{text}");
}

#[test]
#[ignore = "needs lavapipe"]
fn stray_indices_stay_inside_the_buffers() {
    let module = compile(
        "@group(0) @binding(1) var<storage> rows: binding_array<Row, 2>;",
        "let stray = out[0] + 9;
         out[1] = rows[stray].cells[1];
         out[2] = rows[0].cells[stray];
         out[3] = rows[stray].cells[7] * 10 + arrayLength(&rows[stray].cells);
         out[stray] = 1;",
    );

    let written = spirv::run(&module, 6, &[Binding::StorageArray(&[&[1, 2], &[3, 4, 5]])]);

    assert_eq!(written, [0, 4, 2, 53, 1, 0]);
}

#[test]
fn what_is_sampled_or_measured_is_marked_as_varying() {
    let module = compile(
        "@group(0) @binding(1) var<storage> rows: binding_array<Row>;
         @group(0) @binding(2) var images: binding_array<texture_2d<f32>, 2>;
         @group(0) @binding(3) var nearest: sampler;",
        "out[0] = rows[lane].cells[1] + u32(textureSampleLevel(images[lane], nearest, vec2(0), 0).r);",
    );
    let text = spirv::disassemble(&module);

    for opcode in ["OpArrayLength", "OpImageSampleExplicitLod"] {
        let used = operands(&text, opcode)[0][0];

        assert!(text.contains(&format!("OpDecorate {used} NonUniform")), "{opcode}: {text}");
    }
}
