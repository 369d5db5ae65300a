use crate::support::{LIT, assemble, compute, edited, with_buffer, without_lines};
use shaderd_reflect::{Change, Diff, diff};

fn compared(before: &str, after: &str) -> Diff {
    diff(&assemble(before), &assemble(after)).unwrap()
}

fn changed_lines(diff: &Diff) -> Vec<&str> {
    diff.functions.lines().filter(|line| line.starts_with(['+', '-'])).collect()
}

#[test]
fn each_interface_change_is_one_line() {
    let cases = [
        ("%scene DescriptorSet 0", "%scene DescriptorSet 2", "scene: set 0 -> 2"),
        ("%maps Binding 2", "%maps Binding 9", "maps: binding 2 -> 9"),
        ("%uv Location 0", "%uv Location 3", "uv: location 0 -> 3"),
        ("%uv Location 0", "%uv Location 0\nOpDecorate %uv Flat", "uv: decorations none -> Flat"),
        ("Input %vec2", "Input %vec3", "uv: type vec2<f32> -> vec3<f32>"),
        ("%Light 1 Offset 12", "%Light 1 Offset 16", "scene.lights.power: offset 12 -> 16"),
        ("%Push 0 Offset 16", "%Push 0 Offset 0", "push.exposure: offset 16 -> 0"),
        ("OpTypeStruct %f32", "OpTypeStruct %f32 %u32", "push.1: member added (type u32)"),
        ("ColMajor", "RowMajor", "scene.view: type mat3x4<f32, stride 16> -> mat3x4<f32, row major, stride 16>"),
        ("ArrayStride 4", "ArrayStride 8", "Counts.counts: type array<u32, stride 4> -> array<u32, stride 8>"),
        ("OpMemberDecorate %Counts 0 NonWritable", "", "Counts: access read -> read-write"),
        ("BufferBlock", "Block", "Counts: kind storage buffer -> uniform buffer"),
        ("Rgba8", "R32f", "target: type storage_image<2D, f32, Rgba8> -> storage_image<2D, f32, R32f>"),
        ("%main \"main\"", "%main \"shade\"", "main: name main -> shade"),
        ("OriginUpperLeft", "OriginLowerLeft", "main: execution modes OriginUpperLeft -> OriginLowerLeft"),
        ("OpCapability Int64", "", "Int64: capability removed"),
    ];
    for (old, new, expected) in cases {
        let diff = compared(LIT, &edited(LIT, &[(old, new)]));
        assert_eq!((diff.change, diff.differences), (Change::Interface, vec![expected.to_owned()]));
    }
}

#[test]
fn variables_that_trade_places_are_followed_by_name() {
    let swapped = edited(LIT, &[("%maps Binding 2", "%maps Binding 3"), ("%target Binding 3", "%target Binding 2")]);
    let diff = compared(LIT, &swapped);
    assert_eq!(diff.differences, ["maps: binding 2 -> 3", "target: binding 3 -> 2"]);
    assert_eq!(diff.functions, "");
}

#[test]
fn variables_without_names_go_by_their_place() {
    let stripped = without_lines(LIT, &["Name "]);
    let diff = compared(&stripped, &edited(&stripped, &[("%maps Binding 2", "%maps Binding 9")]));
    assert_eq!(diff.differences, ["binding (set 1, binding 2): binding 2 -> 9"]);
}

#[test]
fn a_layout_behind_many_pointers_is_interface() {
    let chain = |last: &str| {
        let link = |n| format!("%p{n} = OpTypePointer PhysicalStorageBuffer %S{n}\n%S{} = OpTypeStruct %p{n}\n", n + 1);
        let links: String = (0..12).map(link).collect();
        with_buffer(&format!("%S0 = OpTypeStruct {last}\n{links}%Root = OpTypeStruct %S12"))
    };
    let diff = compared(&chain("%f32"), &chain("%u32"));
    assert_eq!(diff.change, Change::Interface);
    assert!(matches!(&diff.differences[..], [line] if line.ends_with(".0.0: type f32 -> u32")), "{diff:?}");
}

#[test]
fn debug_information_is_no_change() {
    let import = "OpExtension \"SPV_KHR_non_semantic_info\"
        %debug = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"\nOpMemoryModel";
    let line = "%start = OpLabel\n%here = OpExtInst %void %debug DebugLine %file %line %line %zero %zero";
    let constant = "%line = OpConstant %u32 123\n%wide =";
    let cases = [
        without_lines(LIT, &["Name ", "%file"]),
        edited(LIT, &[("\"scene\"", "\"world\""), ("\"power\"", "\"watts\""), ("%file 10", "%file 99")]),
        edited(LIT, &[("OpMemoryModel", import), ("%start = OpLabel", line), ("%wide =", constant)]),
    ];
    for after in cases {
        assert_eq!(compared(LIT, &after), Diff { change: Change::None, differences: vec![], functions: String::new() });
    }
}

#[test]
fn a_code_change_shows_only_the_lines_that_changed() {
    let cases: [(_, _, &[_]); 7] = [
        ("OpFMul", "OpFAdd", &["-%5 = OpFMul %f32 %4 %1", "+%5 = OpFAdd %f32 %4 %1"]),
        ("Sqrt", "Exp", &["-%6 = OpExtInst %f32 %GLSL.std.450 Sqrt %5", "+%6 = OpExtInst %f32 %GLSL.std.450 Exp %5"]),
        ("%power %level", "%level %power", &["-%5 = OpFMul %f32 %4 %1", "+%5 = OpFMul %f32 %1 %4"]),
        ("%power =", "%extra = OpFNegate %f32 %level\n%power =", &["+%4 = OpFNegate %f32 %1"]),
        ("9 %case", "8 %case", &["-OpSwitch %u64_9 %8 9 0 %7", "+OpSwitch %u64_9 %8 8 0 %7"]),
        (
            "%f32 %first Aligned",
            "%f32 %second Aligned",
            &["-%9 = OpLoad %f32 %Private ALIGNED 4", "+%9 = OpLoad %f32 %Private'2 ALIGNED 4"],
        ),
        (
            "%void = ",
            "OpDecorate %scaled NoContraction\n%void = ",
            &["-%5 = OpFMul %f32 %4 %1", "+%5 = OpFMul %f32 %4 %1 ; NoContraction"],
        ),
    ];
    for (old, new, expected) in cases {
        let diff = compared(LIT, &edited(LIT, &[(old, new)]));
        assert_eq!((diff.change, &diff.differences[..]), (Change::Code, &[][..]), "{new}");
        assert_eq!(changed_lines(&diff), expected, "{new}");
    }
}

#[test]
fn a_changed_constant_is_code_with_context_and_the_name_of_its_function() {
    let diff = compared(LIT, &edited(LIT, &[("%f32 0.5", "%f32 0.25")]));
    assert_eq!(diff.change, Change::Code);
    assert!(diff.functions.starts_with("@@ -3,10 +3,10 @@ main\n %2 = OpLoad %vec2_f32 %uv\n"), "{}", diff.functions);
    assert!(diff.functions.contains("-OpStore %Private'2 %f32_0.5\n+OpStore %Private'2 %f32_0.25\n"));
}

#[test]
fn a_change_outside_functions_is_shown() {
    let cases = [
        ("%unused = OpConstant %u32 5", "%unused = OpConstant %u32 6", "+%u32_6 = OpConstant %u32 6"),
        ("", "OpCapability ImageQuery", "+OpCapability ImageQuery"),
        (
            "%p = OpTypePointer Private %u32\n%v = OpVariable %p Private",
            "%p = OpTypePointer Private %u32\n%v = OpVariable %p Private %one",
            "+%Private = OpVariable %ptr_Private_u32 Private %u32_1",
        ),
    ];
    for (before, after, expected) in cases {
        let diff = compared(&compute(before), &compute(after));
        assert_eq!(diff.change, Change::Code, "{after}");
        assert!(changed_lines(&diff).contains(&expected), "{}", diff.functions);
    }
}

#[test]
fn reading_another_built_in_is_code() {
    let declaration = "OpDecorate %position BuiltIn FragCoord\n%in_vec4 = OpTypePointer Input %vec4
        %position = OpVariable %in_vec4 Input\n%main_fn =";
    let after = edited(LIT, &[("%uv %colour", "%uv %colour %position"), ("%main_fn =", declaration)]);
    assert_eq!(compared(LIT, &after).change, Change::Code);
}

#[test]
fn unknown_instructions_are_compared_through_their_ids() {
    let before =
        edited(LIT, &[("%scaled = OpFMul %f32 %power %level", "OpNop\n!0x0005f000 %f32 %scaled %power 70000")]);
    let renumbered = edited(&before, &[("%scaled", "%900"), ("%power ", "%901 ")]);

    assert_eq!(compared(&before, &renumbered).change, Change::None);
    assert_eq!(compared(&before, &edited(&before, &[("70000", "70001")])).change, Change::Code);
    assert_eq!(compared(&before, &edited(&before, &[("%power 70000", "%level 70000")])).change, Change::Code);
}

#[test]
fn an_insertion_in_a_long_function_shifts_nothing() {
    let rng = &mut fastrand::Rng::with_seed(1);
    let step =
        |n| format!("%v{} = Op{} %u32 %v{n} %one\n", n + 1, rng.choice(["IAdd", "ISub", "IMul", "UDiv"]).unwrap());
    let steps: String = (0..10_000).map(step).collect();
    let before = edited(&compute(""), &[("OpReturn", &format!("%v0 = OpNot %u32 %one\n{steps}OpReturn"))]);
    let inserted: String = (0..300).map(|n| format!("%w{n} = OpNot %u32 %one\n")).collect();

    let diff = compared(&before, &edited(&before, &[("%v100 =", &format!("{inserted}%v100 ="))]));

    assert_eq!(changed_lines(&diff).len(), 300);
}
