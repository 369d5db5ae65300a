//! `reflect`, `dis`, `diff`, and the check across a pipeline's stages.

use crate::support::*;

#[test]
fn reflection_keeps_names_through_optimisation_and_marks_what_was_removed() {
    let sandbox = Sandbox::with(&[(
        "a.comp",
        &storing_k("#define K 4001\nlayout(set = 1, binding = 2) uniform sampler2D idle;"),
    )]);

    let reflection = sandbox.run("reflect -O a.comp --json").ok().events().remove(0);

    let idle = reflection["bindings"].as_array().unwrap().iter().find(|binding| binding["name"] == "idle").unwrap();
    assert_eq!((&idle["set"], &idle["binding"], &idle["used"]), (&1.into(), &2.into(), &false.into()));
    assert_eq!(sandbox.build("-O --emit reflection"), (0, 1));
    assert_eq!(
        serde_json::from_slice::<serde_json::Value>(&sandbox.read("shaders-out/a.comp.json")).unwrap(),
        reflection
    );
}

#[test]
fn disassembly_assembles_to_an_equal_module() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001))]);
    sandbox.run("compile a.comp --target-env=vulkan1.3 -o a.spv").ok();

    let text = sandbox
        .run("dis a.spv")
        .ok()
        .says(&["; SPIR-V\n; Version: 1.6\n", "\n       %main = OpFunction %void None"])
        .stdout;
    sandbox.write("b.spvasm", &text);
    sandbox.run("compile b.spvasm -o b.spv").ok();

    assert_eq!(sandbox.run("diff a.spv b.spv").ok().stdout, "none\n");
    assert_eq!(sandbox.read("b.spv")[5], 6);
    let coloured = sandbox.ctl("dis a.spv").env("CLICOLOR_FORCE", "1").ran().ok().stdout;
    assert!(!text.contains('\x1b') && coloured.contains("\x1b[34mOpFunction"));
}

#[test]
fn diff_tells_code_from_interface() {
    let sandbox = Sandbox::with(&[
        ("a.comp", &storing(4001)),
        ("code.comp", &storing(4002)),
        ("moved.comp", &storing(4001).replace("binding = 0", "set = 2, binding = 0")),
    ]);

    let code = sandbox.run("diff a.comp code.comp").exits(1).says(&["4001", "4002"]);
    let moved = sandbox.run("diff a.comp moved.comp --json").exits(1).events().remove(0);

    assert!(code.stdout.starts_with("code\n"));
    assert_eq!(
        (&moved["change"], &moved["differences"]),
        (&"interface".into(), &serde_json::json!(["Out: set 0 -> 2"]))
    );
}

#[test]
fn a_truncated_empty_or_foreign_file_gets_a_clear_error() {
    let sandbox = Sandbox::with(&[
        ("a.comp", &storing(4001)),
        ("empty.spv", ""),
        ("picture.png", "\u{89}PNG and so on, at some length"),
    ]);
    sandbox.write("cut.spv", &sandbox.run("compile a.comp -o -").ok().bytes[..102]);

    for file in ["cut.spv", "empty.spv", "picture.png"] {
        for (command, code) in [("reflect", 1), ("dis", 1), ("diff a.comp", 2)] {
            let ran = sandbox.run(&format!("{command} {file}")).exits(code).says(&[file]);
            assert!(!ran.stderr.contains("crashed"), "{}", ran.stderr);
        }
    }
}

#[test]
fn build_reports_stages_that_do_not_fit_naming_both_files() {
    let vertex = "#version 450\nlayout(binding = 0) uniform U { vec4 u; };\nlayout(location = 0) out vec2 uv;\nvoid main() { uv = u.xy; }";
    let fragment = |input: &str, value: &str| {
        format!("#version 450\n{input};\nlayout(location = 0) out vec4 c;\nvoid main() {{ c = vec4({value}); }}")
    };
    let sandbox = Sandbox::with(&[
        ("shaderd.toml", "[[pipeline]]\nname = \"sky\"\nshaders = [\"a.vert\", \"a.frag\"]"),
        ("a.vert", vertex),
    ]);
    let faults = [
        fragment("layout(location = 1) in vec2 uv", "uv.x"),
        fragment("layout(location = 0) flat in ivec2 uv", "uv.x"),
        fragment("layout(binding = 0) uniform sampler2D s", "texture(s, vec2(0))"),
    ];
    for fault in faults {
        sandbox.write("a.frag", fault);
        for _ in 0..2 {
            sandbox.run("build").exits(1).says(&["pipeline `sky`", "a.vert", "a.frag"]);
        }
    }
    sandbox.write("a.frag", fragment("layout(location = 0) in vec2 uv", "uv.x"));
    sandbox.build("");
}

#[test]
fn a_bfloat16_constant_is_never_misspelled() {
    let source = "#version 460\n#extension GL_EXT_bfloat16 : require
        layout(binding = 0) buffer Out { bfloat16_t value; }; void main() { value = bfloat16_t(1.5); }";
    let assembly = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450
        %type = OpTypeFloat 16 BFloat16KHR\n%value = OpConstant %type 1.5";
    let sandbox = Sandbox::with(&[("a.comp", source), ("a.spvasm", assembly)]);

    for arguments in ["dis a.comp", "compile a.spvasm -o a.spv"] {
        sandbox.run(arguments).exits(1).says(&["bfloat16 constant", "current SPIRV-Tools"]);
    }
}
