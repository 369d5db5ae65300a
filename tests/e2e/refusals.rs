//! A translation that is refused says why, and where.

use crate::support::*;
use serde_json::json;

const OUTPUT: &str = "#version 450\nlayout(location = 0) out vec4 colour;\n";

#[test]
fn a_refusal_names_its_target_and_line() {
    let cases = [
        // One for each way in which a refusal comes about.
        (
            "hlsl",
            "a.comp",
            "#version 450\nshared uint a, b;\nvoid main() {\n a = 1;\n a = uaddCarry(a, a, b);\n b = 2;\n}",
            "uaddCarry",
            5,
        ),
        (
            "msl",
            "a.frag",
            &format!("{OUTPUT}void main() {{\n colour = vec4(1);\n colour.x = float(double(colour.y));\n}}"),
            "64-bit",
            5,
        ),
        (
            "hlsl",
            "a.vert",
            "#version 450\nvoid main() {\n gl_Position = vec4(0);\n gl_PointSize = 3;\n}",
            "gl_PointSize",
            4,
        ),
        (
            "essl",
            "a.vert",
            "#version 450\nvoid main() {\n gl_Position = vec4(0);\n gl_ClipDistance[0] = 1;\n}",
            "clip_cull",
            4,
        ),
        (
            "msl",
            "a.frag",
            &format!(
                "{OUTPUT}layout(binding = 0) uniform sampler2D near;\nlayout(binding = 16) uniform sampler2D far;\n\
                 void main() {{\n colour = texture(near, vec2(0));\n colour += texture(far, vec2(0));\n colour.w = 1;\n}}"
            ),
            "slots = \"compact\"",
            7,
        ),
        (
            "essl",
            "a.wgsl",
            "@group(0) @binding(0) var t: texture_2d<f32>;\nfn levels() -> u32 {\n let size = textureDimensions(t);\n \
             return textureNumLevels(t);\n}\n@fragment fn main() -> @location(0) u32 {\n return levels();\n}",
            "textureQueryLevels",
            4,
        ),
        (
            "essl",
            "a.wgsl",
            "@group(0) @binding(0) var t: texture_storage_2d<rg32float, write>;\n@compute @workgroup_size(1) fn main() {\n \
             var at = vec2u();\n textureStore(t, at, vec4f());\n at.x++;\n}",
            "format",
            4,
        ),
    ];
    let sandbox = Sandbox::new();
    for (target, name, source, cause, line) in cases {
        sandbox.write(name, source);

        let failed = sandbox.run(&format!("compile {name} --emit {target} -o out --json")).exits(1).named("failed");

        let diagnostic = &failed[0]["diagnostics"][0];
        assert_eq!(json!([failed[0]["target"], diagnostic["file"], diagnostic["line"]]), json!([target, name, line]));
        assert!(diagnostic["message"].as_str().unwrap().contains(cause), "{diagnostic}");
    }
}

#[test]
fn a_refusal_in_a_header_follows_its_line() {
    let header = "float wide(float x) {\n    return float(double(x) * 3);\n}\n";
    let shader = format!("{OUTPUT}#include \"wide.glsl\"\nvoid main() {{ colour = vec4(wide(gl_FragCoord.x)); }}\n");
    let sandbox = Sandbox::with(&[("a.frag", &shader), ("wide.glsl", header)]);

    sandbox.run("build --emit spirv,msl").exits(1).says(&["64-bit floats", "wide.glsl:2"]);
    sandbox.run("build --emit spirv,msl").exits(1).says(&["wide.glsl:2"]);
    sandbox.write("wide.glsl", format!("// Only a comment more.\n{header}"));
    sandbox.run("build --emit spirv,msl").exits(1).says(&["wide.glsl:3"]);
}

#[test]
fn compact_slots_end_a_collision() {
    let shader = format!(
        "{OUTPUT}layout(binding = 0) uniform sampler2D near;\nlayout(binding = 16) uniform sampler2D far;\n\
         void main() {{ colour = texture(near, vec2(0)) + texture(far, vec2(0)); }}"
    );
    let sandbox = Sandbox::with(&[("a.frag", &shader)]);

    sandbox.run("compile a.frag -o flag.metal --slots compact").ok();
    sandbox.write("shaderd.toml", "[translation]\nslots = \"compact\"\n");
    sandbox.run("compile a.frag -o key.metal").ok();

    assert!(sandbox.text("flag.metal").contains("farSmplr [[sampler(1)]]"));
    assert_eq!(sandbox.text("key.metal"), sandbox.text("flag.metal"));
}
