use crate::support::{LIT, edited, reflected};
use shaderd_reflect::check_pipeline;

const TYPES: &str = "%void = OpTypeVoid
    %f32 = OpTypeFloat 32
    %f64 = OpTypeFloat 64
    %u32 = OpTypeInt 32 0
    %three = OpConstant %u32 3
    %vec2 = OpTypeVector %f32 2
    %vec3 = OpTypeVector %f32 3
    %vec4 = OpTypeVector %f32 4
    %dvec4 = OpTypeVector %f64 4
    %mat3 = OpTypeMatrix %vec3 3
    %vec3s = OpTypeArray %vec3 %three
    %Block = OpTypeStruct %dvec4 %vec2
    %Blocks = OpTypeArray %Block %three
    %Placed = OpTypeStruct %vec2 %u32
    OpMemberDecorate %Placed 0 Location 5
    OpMemberDecorate %Placed 1 Location 2
    %fn = OpTypeFunction %void";

/// Takes entry points such as `Vertex: Output vec3 Location 0, Patch; Output f32 Location 1`, one a line.
fn module(entries: &str) -> String {
    let (mut heads, mut globals, mut functions) = (String::new(), String::new(), String::new());
    for (n, entry) in entries.lines().enumerate() {
        let (model, variables) = entry.split_once(':').unwrap();
        heads += &format!("\nOpEntryPoint {model} %main{n} \"main{n}\"");
        functions += &format!("%main{n} = OpFunction %void None %fn\n%start{n} = OpLabel\n");
        for (m, variable) in variables.split_terminator(';').enumerate() {
            let mut words = variable.trim().splitn(3, ' ');
            let (id, class, ty) = (format!("%v{n}_{m}"), words.next().unwrap(), words.next().unwrap());
            heads += &format!(" {id}");
            globals += &format!(
                "OpName {id} \"v{m}\"\n{id}p = OpTypePointer {class} %{ty}\n{id} = OpVariable {id}p {class}\n"
            );
            globals.extend(words.flat_map(|rest| rest.split(',')).map(|text| format!("OpDecorate {id} {text}\n")));
            functions += &format!("{id}x = OpLoad %{ty} {id}\n");
        }
        functions += "OpReturn\nOpFunctionEnd\n";
    }
    format!("OpCapability Shader\nOpMemoryModel Logical GLSL450{heads}\n{TYPES}\n{globals}{functions}")
}

/// The files are named `a`, `b` and so on.
fn mismatches(modules: impl IntoIterator<Item = String>) -> Vec<(usize, String)> {
    let reflections: Vec<_> = modules.into_iter().map(|text| reflected(&text)).collect();
    let stages: Vec<_> = ["a", "b", "c", "d"].into_iter().zip(&reflections).collect();
    check_pipeline(&stages).into_iter().map(|mismatch| (mismatch.stage, mismatch.message)).collect()
}

#[test]
fn valid_interfaces_are_accepted() {
    let cases: &[&[&str]] = &[
        &["Vertex: Output vec4 Location 0; Output u32 Location 1", "Fragment: Input vec2 Location 0"],
        &["Vertex: Output vec4 Location 0", "Fragment: Input f32 Location 0, Component 3"],
        &["Vertex: Output mat3 Location 1", "Fragment: Input vec3 Location 3"],
        &["Vertex: Output vec3s Location 1", "Fragment: Input vec3 Location 3"],
        &["Vertex: Output Block Location 0", "Fragment: Input vec2 Location 2"],
        &["Vertex: Output Placed", "Fragment: Input u32 Location 2; Input vec2 Location 5"],
        &["Vertex: Output vec3 Location 0", "Fragment: Input vec3s Location 0, PerVertexKHR"],
        &["Vertex: Input vec3 Location 0", "Fragment: Input vec4 BuiltIn FragCoord"],
        &[
            "MeshEXT: Output Blocks Location 0; Output vec3s Location 3",
            "Fragment: Input Block Location 0; Input vec3 Location 3",
        ],
        &[
            "Fragment: Input u32 Location 0",
            "Geometry: Input vec3s Location 0; Output u32 Location 0",
            "Vertex: Output vec3 Location 0",
        ],
        &[
            "Vertex: Output vec3 Location 0",
            "Geometry: Input vec3s Location 0, PassthroughNV",
            "Fragment: Input vec3 Location 0",
        ],
        &[
            "Vertex: Output Block Location 0",
            "TessellationControl: Input Blocks Location 0; Output vec3s Location 0; Output vec3s Location 1, Patch",
            "TessellationEvaluation: Input vec3s Location 0; Input vec3 Location 3, Patch",
        ],
        &[
            "Vertex: Output u32 Location 0\nVertex: Output f32 Location 0\nFragment: Input f32 Location 0\nFragment: Input f32 Location 7",
        ],
        &["Fragment: Input vec3 Location 0"],
    ];
    for files in cases {
        assert_eq!(mismatches(files.iter().copied().map(module)), [], "{files:?}");
    }
}

#[test]
fn an_input_that_does_not_fit_names_both_files() {
    let cases = [
        (
            "Vertex: Output vec3 Location 0",
            "Fragment: Input vec3 Location 1",
            "b reads input `v0` (vec3<f32>) at location 1, but a does not write that location",
        ),
        ("Vertex: Output u32 Location 0", "Fragment: Input f32 Location 0", "but a writes `v0` (u32) there"),
        (
            "Vertex: Output vec2 Location 0",
            "Fragment: Input vec4 Location 0",
            "writes only `v0` (vec2<f32>) there, without component 2",
        ),
        ("Vertex: Output vec3 Location 0", "Fragment: Input mat3 Location 0", "at location 1, but a does not write"),
        ("Vertex: Output dvec4 Location 0", "Fragment: Input vec2 Location 1", "writes `v0` (vec4<f64>) there"),
        ("MeshEXT: Output vec3s Location 0", "Fragment: Input vec3 Location 1", "does not write that location"),
        (
            "MeshEXT: Output vec3s Location 0, PerPrimitiveEXT",
            "Fragment: Input vec3 Location 0",
            "per primitive, not per vertex",
        ),
        (
            "TessellationControl: Output vec3s Location 0",
            "TessellationEvaluation: Input vec3 Location 0, Patch",
            "per vertex, not per patch",
        ),
        ("Vertex:\nFragment:", "Fragment: Input f32 Location 0", "but a (`main0`) does not write"),
    ];
    for (writer, reader, expected) in cases {
        let found = mismatches([module(writer), module(reader)]);
        assert!(matches!(&found[..], [(1, message)] if message.contains(expected)), "{reader}: {found:?}");
    }
}

/// A vertex shader with the resources of `LIT`, which feeds it.
fn vertex(edits: &[(&str, &str)]) -> String {
    edited(&edited(LIT, &[("Fragment", "Vertex"), ("%colour Location 1", "%colour Location 0")]), edits)
}

#[test]
fn compatible_declarations_of_a_binding_are_accepted() {
    let cases: &[&[_]] = &[
        &[("\"scene\"", "\"world\"")],
        &[("OpTypeStruct %mat %Lights", "OpTypeStruct %mat")],
        &[("OpTypeStruct %vec3 %f32", "OpTypeStruct %vec4")],
        &[
            ("%Uints = ", "OpMemberDecorate %Outer 0 Offset 0\n%Outer = OpTypeStruct %Scene\n%Uints = "),
            ("Uniform %Scene", "Uniform %Outer"),
        ],
        &[("OpTypeArray %Light %slots", "OpTypeArray %Light %one")],
        &[("OpTypeArray %Map %four", "OpTypeArray %Image %four")],
        &[("OpTypeArray %Map %four", "OpTypeRuntimeArray %Map")],
        &[("%counts Binding 1", "%counts Binding 0"), ("%scene Binding 0", "%scene Binding 1")],
    ];
    for edits in cases {
        assert_eq!(mismatches([vertex(edits), LIT.to_owned()]), [], "{edits:?}");
    }
}

#[test]
fn a_binding_declared_two_ways_names_both_files() {
    let cases = [
        (
            "%Scene Block",
            "%Scene BufferBlock",
            "set 0 binding 0 is declared two ways: `scene` (uniform buffer) in a, but `scene` (storage buffer) in b",
        ),
        (
            "OpTypeArray %Map %four",
            "OpTypeArray %Map %two",
            "count 4) in a, but `maps` (combined image sampler, count 2) in b",
        ),
        ("2D 0 0 0 1", "Cube 0 0 0 1", "in a, but `maps` (combined_image<Cube, f32>) in b"),
        ("OpTypeStruct %mat", "OpTypeStruct %u32", "in a, but `scene` with member `view` (u32) at offset 0 in b"),
        (
            "OpTypeStruct %vec3 %f32",
            "OpTypeStruct %vec3 %u32",
            "member `power` (f32) at offset 76 in a, but `scene` with member `power` (u32)",
        ),
    ];
    for (old, new, expected) in cases {
        let found = mismatches([LIT.to_owned(), vertex(&[(old, new)])]);
        assert!(matches!(&found[..], [(0, message)] if message.contains(expected)), "{new}: {found:?}");
    }
}
