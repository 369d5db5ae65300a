use crate::support::{LIT, assemble, compute, edited, reflected, with_buffer, without_lines};
use serde_json::{json, to_value};
use shaderd_reflect::{Access, DescriptorKind, Reflection, Specialization, Type, reflect};

fn used(reflection: &Reflection) -> Vec<&str> {
    reflection.bindings.iter().filter(|binding| binding.usage.used).map(|binding| &*binding.name).collect()
}

#[test]
fn bindings_have_kind_count_access_and_size() {
    let reflection = reflected(LIT);
    let bindings = reflection.bindings.iter().map(|b| (&*b.name, b.set, b.binding, b.kind, b.count, b.access, b.size));
    let expected = [
        ("scene", 0, 0, DescriptorKind::UniformBuffer, Some(1), Access::Read, Some(160)),
        ("Counts", 0, 1, DescriptorKind::StorageBuffer, Some(1), Access::Read, Some(0)),
        ("maps", 1, 2, DescriptorKind::CombinedImageSampler, Some(4), Access::Read, None),
        ("target", 1, 3, DescriptorKind::StorageImage, Some(1), Access::Write, None),
    ];
    assert_eq!(bindings.collect::<Vec<_>>(), expected);
    assert_eq!(used(&reflection), ["scene", "maps"]);
}

#[test]
fn json_has_the_documented_form_and_reads_back() {
    let reflection = reflected(LIT);
    let json = to_value(&reflection).unwrap();

    assert_eq!(json["version"], 1);
    assert_eq!(json["interface_hash"].as_str().unwrap().len(), 64);
    assert_eq!(json["capabilities"], json!(["Int64", "Shader"]));
    assert_eq!(json.get("targets"), None);
    let vec2 = json!({"kind": "vector", "scalar": "f32", "components": 2});
    assert_eq!(json["entry_points"][0]["inputs"], json!([{"name": "uv", "location": 0, "used": true, "type": vec2}]));
    assert_eq!(json["bindings"][3]["type"]["format"], "Rgba8");
    assert_eq!((&json["push_constants"][0]["offset"], &json["push_constants"][0]["size"]), (&json!(16), &json!(20)));
    let constant = json!({"name": "LIGHT_COUNT", "id": 7, "default": 3, "used": true, "type": {"kind": "scalar", "scalar": "u32"}});
    assert_eq!(json["specialization_constants"], json!([constant]));
    let scene = &json["structs"][json["bindings"][0]["type"]["index"].as_u64().unwrap() as usize];
    let view = json!({"kind": "matrix", "scalar": "f32", "columns": 3, "rows": 4, "stride": 16, "row_major": false});
    assert_eq!(scene["members"][0], json!({"name": "view", "offset": 0, "size": 48, "type": view}));
    assert_eq!(scene["members"][1]["type"]["length"], 6);
    assert_eq!(scene["members"][1]["type"]["specialization"], "IMul(constant_id(7), 2)");

    assert_eq!(serde_json::from_str::<Reflection>(&json.to_string()).unwrap(), reflection);
}

#[test]
fn a_row_major_matrix_is_sized_by_its_rows() {
    assert_eq!(reflected(&edited(LIT, &[("ColMajor", "RowMajor")])).structs[0].members[0].size, Some(64));
}

#[test]
fn names_survive_optimisation_and_removed_bindings_are_unused() {
    let simplified = edited(LIT, &[("OpLoad %f32 %power_at", "OpCopyObject %f32 %gain")]);
    let delivered = assemble(&without_lines(&simplified, &["Name ", "%scene", "%counts"]));

    let reflection = reflect(&assemble(LIT), Some(&delivered)).unwrap();

    assert_eq!(reflection.bindings.len(), 4);
    assert_eq!(used(&reflection), ["maps"]);
    assert_eq!(reflection.interface_hash, reflect(&delivered, None).unwrap().interface_hash);
    assert_ne!(reflection.interface_hash, reflected(LIT).interface_hash);
}

#[test]
fn only_the_alias_that_is_left_is_used() {
    let load = "%other = OpLoad %Counts %counts\nOpReturnValue";
    let declared = edited(LIT, &[("%counts Binding 1", "%counts Binding 0"), ("OpReturnValue", load)]);
    let delivered = without_lines(&declared, &["Name ", "%counts"]);

    assert_eq!(used(&reflected(&declared)), ["scene", "Counts", "maps"]);
    assert_eq!(used(&reflect(&assemble(&declared), Some(&assemble(&delivered))).unwrap()), ["scene", "maps"]);
}

#[test]
fn a_literal_or_an_uncalled_function_uses_nothing() {
    let literal = edited(LIT, &[("%target ", "%3 "), ("%texel 0", "%texel 3")]);
    let uncalled = edited(LIT, &[("OpFunctionCall %f32 %shade", "OpCopyObject %f32")]);

    assert_eq!(used(&reflected(&literal)), ["scene", "maps"]);
    assert_eq!(used(&reflected(&uncalled)), ["maps"]);
}

#[test]
fn every_way_to_give_a_workgroup_size_is_read() {
    let width = "OpDecorate %width SpecId 5\n%width = OpSpecConstant %u32 64";
    let builtin = "OpDecorate %size BuiltIn WorkgroupSize\n%vec = OpTypeVector %u32 3
        %size = OpSpecConstantComposite %vec %width %one %one";
    let specialized = Some([Some(Specialization::Constant(5)), None, None]);
    let cases = [
        ("OpExecutionMode %main LocalSize 8 4 2".to_owned(), [8, 4, 2], None),
        (format!("OpExecutionModeId %main LocalSizeId %width %one %one\n{width}"), [64, 1, 1], specialized.clone()),
        (format!("OpExecutionMode %main LocalSize 8 4 2\n{width}\n{builtin}"), [64, 1, 1], specialized),
    ];
    for (declarations, size, specialization) in cases {
        let entry = reflected(&compute(&declarations)).entry_points.remove(0);
        assert_eq!(entry.workgroup_size, Some(size.map(Some)), "{declarations}");
        assert_eq!(entry.workgroup_size_specialization, specialization, "{declarations}");
    }
}

#[test]
fn defaults_keep_their_sign_and_digits() {
    let cases = [
        ("OpTypeInt 32 1", "OpSpecConstant %T -3", json!(-3)),
        ("OpTypeInt 16 1", "OpSpecConstant %T -3", json!(-3)),
        ("OpTypeInt 64 0", "OpSpecConstant %T 5000000000", json!(5_000_000_000_u64)),
        ("OpTypeFloat 32", "OpSpecConstant %T 0.1", json!(0.1)),
        ("OpTypeFloat 16", "OpSpecConstant %T 1.5", json!(1.5)),
        ("OpTypeFloat 32", "OpSpecConstant %T 0x1p+128", json!("0x7f800000")),
        ("OpTypeBool", "OpSpecConstantTrue %T", json!(true)),
    ];
    for (ty, constant, expected) in cases {
        let reflection = reflected(&compute(&format!("OpDecorate %c SpecId 0\n%T = {ty}\n%c = {constant}")));
        assert_eq!(reflection.specialization_constants[0].default, expected, "{constant}");
    }
}

#[test]
fn a_length_is_computed_from_the_defaults() {
    let constants = "OpDecorate %n0 SpecId 0\n%i32 = OpTypeInt 32 1\n%bool = OpTypeBool
        %n0 = OpSpecConstant %i32 -7\n%four = OpConstant %i32 4";
    let chain: String = (0..500).map(|n| format!("%n{} = OpSpecConstantOp %i32 IAdd %n{n} %one\n", n + 1)).collect();
    let cases = [
        ("", "SNegate %n0", Some(7)),
        ("", "SMod %n0 %four", Some(1)),
        ("", "UMod %n0 %four", Some(1)),
        ("", "IMul %n0 %n0", Some(49)),
        ("%less = OpSpecConstantOp %bool SLessThan %n0 %four", "Select %less %four %one", Some(4)),
        ("%null = OpConstantNull %i32", "SDiv %n0 %null", None),
        (&chain, "IAdd %n500 %one", Some(494)),
    ];
    for (steps, last, expected) in cases {
        let types =
            format!("{constants}\n{steps}\n%length = OpSpecConstantOp %i32 {last}\n%Root = OpTypeArray %f32 %length");
        assert_eq!(reflected(&with_buffer(&types)).bindings[0].count, expected, "{last}");
    }
}

#[test]
fn a_buffer_may_point_to_itself() {
    let reflection = reflected(&with_buffer(
        "OpMemberDecorate %Root 0 Offset 0
        OpMemberDecorate %Root 1 Offset 8
        OpTypeForwardPointer %next PhysicalStorageBuffer
        %Root = OpTypeStruct %next %f32
        %next = OpTypePointer PhysicalStorageBuffer %Root",
    ));
    let pointer = Type::Pointer { pointee: Box::new(Type::Struct { index: 0 }), stride: None };
    assert_eq!((reflection.structs.len(), reflection.bindings[0].size), (1, Some(12)));
    assert_eq!(reflection.structs[0].members[0].ty, pointer);
}

#[test]
fn decoration_groups_are_applied() {
    let groups = "OpDecorate %group Binding 9\n%group = OpDecorationGroup\nOpGroupDecorate %group %root";
    assert_eq!(reflected(&with_buffer(&format!("{groups}\n%Root = OpTypeStruct %f32"))).bindings[0].binding, 9);
}

#[test]
fn what_is_newer_than_rspirv_is_kept_raw() {
    let module = |parameter: u32| {
        let text = with_buffer(&format!(
            "OpCapability !60001
            OpDecorate %root !60002 {parameter}
            %bool = OpTypeBool
            !0x0003f000 %New %f32
            %Root = OpTypeStruct %New"
        ));
        reflected(&edited(&text, &[("%start = OpLabel", "%start = OpLabel\n!0x0002f001 %root")]))
    };
    let reflection = module(77);

    assert_eq!(reflection.capabilities, ["Capability(60001)", "Shader"]);
    assert_eq!(reflection.bindings[0].qualifiers.decorations, ["Decoration(60002) 77"]);
    assert_eq!(reflection.structs[0].members[0].ty.to_string(), "Op(61440)(OpTypeFloat(32))");
    assert!(reflection.bindings[0].usage.used);
    assert_ne!(reflection.interface_hash, module(78).interface_hash);
}
