//! GLSL becomes WGSL that a browser takes, or is refused with the cause and the line.

use super::assert_tint_accepts;
use crate::support::*;

const HEAD: &str = "#version 460
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_EXT_shader_explicit_arithmetic_types : enable
#extension GL_EXT_multiview : enable
#extension GL_EXT_fragment_shader_barycentric : enable
layout(binding = 0) buffer Values { float f[]; };
layout(binding = 1) uniform Settings { uint count; };
";

/// A stage, a shader, and words of its WGSL.
const TRANSLATED: &[(&str, &str, &str)] = &[
    ("comp", "void main() { f[0] = -3.402823466e38; }", "-3.40282346e38f"),
    ("comp", "void main() { if (gl_SubgroupInvocationID > 1) f[0] = subgroupAdd(f[1]); }", "enable subgroups;"),
    ("comp", "void main() { if (gl_WorkGroupID.x >= count) return; barrier(); }", "main_1(gl_WorkGroupID"),
    (
        "comp",
        "void inner() { for (uint i = 0; i < gl_NumWorkGroups.x; i++) barrier(); }
         void outer() { inner(); } void main() { outer(); }",
        "outer_u0028_(gl_NumWorkGroups",
    ),
    ("comp", "uint rounds; void main() { rounds = count; if (rounds > 1) barrier(); }", "workgroupBarrier"),
    ("frag", "float die(float x) { if (x > 0) return x; discard; } void main() { f[0] = die(f[1]); }", "discard;"),
    ("vert", "void main() { gl_Position = vec4(f[0]); }", "var<storage> "),
];

/// A stage, a shader whose second line is at fault, and words of the error.
const REFUSED: &[(&str, &str, &str)] = &[
    ("comp", "void main() { if (gl_LocalInvocationIndex >= count) return;\nbarrier();\nf[0] = 1; }", "whole workgroup"),
    ("comp", "void main() { f[1] = 1;\nf[0] = clamp(f[1], 5, 2);\nf[2] = 1; }", "low bound"),
    ("comp", "void main() {\nf[0] = float(int64_t(count) << 33);\n}", "64-bit integers"),
    ("comp", "void main() { f[1] = 1;\nf[0] = length(vec2(1.0 / 0.0, 1) * f[1]);\n}", "infinite"),
    ("frag", "void main() { f[1] = 1;\nf[0] = gl_PointCoord.x;\n}", "PointCoord"),
    ("vert", "void main() { gl_Position = vec4(0);\nf[0] = 1;\n}", "writable storage"),
    ("vert", "void main() {\ngl_Position = vec4(gl_ViewIndex);\n}", "multiview"),
    ("frag", "void main() {\nf[0] = gl_BaryCoordEXT.x;\n}", "barycentric"),
];

fn with_shaders(cases: &[(&str, &str, &str)]) -> (Sandbox, Vec<String>) {
    let sandbox = Sandbox::new();
    let write = |(index, (stage, text, _))| {
        sandbox.write(format!("{index}.{stage}"), format!("{HEAD}{text}"));
        format!("{index}.{stage}")
    };
    let names = cases.iter().copied().enumerate().map(write).collect();
    (sandbox, names)
}

fn translated(flags: &str) -> (Sandbox, Vec<String>) {
    let (sandbox, names) = with_shaders(TRANSLATED);
    sandbox.build(&format!("--emit wgsl {flags}"));
    (sandbox, names.iter().map(|name| format!("shaders-out/{name}.wgsl")).collect())
}

#[test]
fn what_wgsl_says_another_way_is_rewritten() {
    for flags in ["", "-g"] {
        let (sandbox, outputs) = translated(flags);

        for (output, (_, _, words)) in outputs.iter().zip(TRANSLATED) {
            assert!(sandbox.text(output).contains(words), "no {words} in {}", sandbox.text(output));
        }
    }
}

#[test]
#[ignore = "needs Tint"]
fn tint_accepts_what_was_rewritten() {
    let (sandbox, outputs) = translated("");

    assert_tint_accepts(&sandbox, &outputs);
}

#[test]
fn what_a_browser_would_refuse_is_refused() {
    let (sandbox, names) = with_shaders(REFUSED);
    let line = HEAD.lines().count() + 2;

    for (name, (_, _, words)) in names.iter().zip(REFUSED) {
        sandbox.run(&format!("compile {name} -o out.wgsl")).exits(1).says(&[words, &format!("{name}:{line}")]);
    }
}
