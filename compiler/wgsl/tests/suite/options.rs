//! Entry points, overrides, targets and debug information.

use crate::{
    project::{Project, assert_error},
    spirv,
};
use rspirv::{dr::Operand, spirv::Op};
use shaderd_model::{DebugInfo, TargetEnv};

const TWO_ENTRY_POINTS: &str = "
    override size: u32;
    @id(7) override gain = 0.5;
    override shift = 0;
    override bright = false;
    @compute @workgroup_size(size) fn simulate() {}
    @fragment fn shade() -> @location(0) vec4f { return vec4(gain, f32(shift), f32(bright), 1); }";

fn overriding(values: &[(&str, &str)]) -> Project {
    let values = values.iter().map(|&(name, value)| (name.into(), value.into()));
    Project::of(TWO_ENTRY_POINTS).with(|options| options.overrides = values.collect())
}

#[test]
fn every_entry_point_is_kept_unless_one_is_chosen() {
    let names = |mut project: Project| -> Vec<_> {
        project.compile().module.entry_points.into_iter().map(|it| it.name).collect()
    };

    assert_eq!(names(overriding(&[("size", "1")])), ["simulate", "shade"]);
    assert_eq!(names(overriding(&[]).with(|options| options.entry = Some("shade".into()))), ["shade"]);
}

#[test]
fn an_unknown_entry_point_lists_the_real_ones() {
    let error = overriding(&[]).with(|options| options.entry = Some("main".into())).error();

    assert_error(&error, "main.wgsl", "`simulate`, `shade`");
}

#[test]
fn overrides_are_given_by_name_or_id() {
    let cases = [
        (("gain", "0.125f"), " 0.125"),
        (("7", "2.5"), " 2.5"),
        (("shift", "-0x21"), " -33"),
        (("bright", "true"), "OpConstantTrue"),
    ];
    for (given, expected) in cases {
        let text = spirv::disassemble(&overriding(&[("size", "64u"), given]).compile().spirv);

        assert!(text.contains("LocalSize 64 1 1") && text.contains(expected), "{given:?} gave {text}");
    }
}

#[test]
fn bad_overrides_say_what_would_do() {
    let cases = [
        (("gian", "1"), "main.wgsl", "`size`, `gain`, `shift`, `bright`"),
        (("gain", "1"), "main.wgsl:2", "--override size=VALUE"),
        (("size", "-1"), "main.wgsl:2", "from 0 to 4294967295"),
        (("size", "1.5"), "main.wgsl:2", "a whole number"),
        (("size", "0"), "main.wgsl", "strictly positive"),
        (("gain", "1e39"), "main.wgsl:3", "fits f32"),
        (("gain", "NaN"), "main.wgsl:3", "a finite number"),
        (("bright", "yes"), "main.wgsl:5", "`true` or `false`"),
    ];
    for (given, place, words) in cases {
        assert_error(&overriding(&[given]).error(), place, words);
    }
}

#[test]
fn the_target_sets_the_version() {
    for (target, version) in
        [(None, 0x1_0300), (Some(TargetEnv::Vulkan1_0), 0x1_0000), (Some(TargetEnv::Vulkan1_3), 0x1_0600)]
    {
        let compiled = overriding(&[("size", "1")]).with(|options| options.target_env = target).compile();

        assert_eq!(compiled.spirv[1], version, "{target:?}");
    }
}

#[test]
fn a_target_that_is_too_old_is_named() {
    let shader = "enable subgroups; @compute @workgroup_size(1) fn main() { _ = subgroupAdd(1u); }";

    let error = Project::of(shader).with(|options| options.target_env = Some(TargetEnv::Vulkan1_0)).error();

    assert_error(&error, "main.wgsl", "--target-env=vulkan1.1");
}

#[test]
fn debug_lines_name_the_files_that_were_written() {
    let main = "import package::fog::thicken;\n\n@compute @workgroup_size(1)\nfn main() {\n\n    thicken();\n}";
    // More than one instruction can hold, and with a rewrite before the last statement.
    let fog = format!(
        "// {}\nfn thicken() {{\n    var v = vec2f();\n    v.yx = v;\n\n    v.x += 1;\n}}",
        "é".repeat(150_000)
    );
    let mut project =
        Project::new(&[("main.wesl", main), ("fog.wesl", &fog)]).with(|options| options.debug = DebugInfo::Lines);

    let module = rspirv::dr::load_words(project.compile().spirv).unwrap();

    let of = |op| module.all_inst_iter().filter(move |instruction| instruction.class.opcode == op);
    let name = |id: &Operand| {
        of(Op::String).find(|name| name.result_id == id.id_ref_any()).unwrap().operands[0].unwrap_literal_string()
    };
    let mut lines: Vec<_> =
        of(Op::Line).map(|line| (name(&line.operands[0]), line.operands[1].unwrap_literal_bit32())).collect();
    lines.dedup();
    assert_eq!(lines, [("fog.wesl", 4), ("fog.wesl", 6), ("main.wesl", 6)]);
    let texts = of(Op::Source)
        .chain(of(Op::SourceContinued))
        .map(|source| source.operands.last().unwrap().unwrap_literal_string());
    assert_eq!(texts.collect::<String>(), format!("{main}{fog}"));
}
