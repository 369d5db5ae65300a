//! What a build does with the files that it finds where its outputs go.

use crate::support::*;

#[test]
fn a_file_written_by_hand_is_never_replaced() {
    let cases = [
        ("--out . --emit c", "a.comp.h"),
        ("--out . --emit hlsl", "a.comp.hlsl"),
        ("--out gl --emit glsl", "gl/a.comp.glsl"),
    ];
    for (flags, path) in cases {
        let sandbox = Sandbox::with(&[("a.comp", &storing(4001)), (path, "mine")]);

        for _ in 0..2 {
            sandbox.run(&format!("build {flags}")).exits(2).says(&[path, "did not write"]);
        }
        assert_eq!(sandbox.text(path), "mine");

        std::fs::remove_file(sandbox.path(path)).unwrap();
        for value in [4002, 4003] {
            sandbox.write("a.comp", storing(value));
            assert_eq!(sandbox.build(flags), (1, 0), "{flags}");
            // As after a build that was interrupted.
            std::fs::remove_file(sandbox.path(path).with_file_name("shaderd-manifest.json")).unwrap();
        }
    }
}

#[test]
fn edited_assembly_is_not_taken_for_an_output() {
    let sandbox = Sandbox::with(&[("src/a.comp", &storing(4001))]);
    sandbox.write("a.comp.spvasm", sandbox.run("dis src/a.comp").ok().stdout + "; mine");

    sandbox.run("build src --out . --emit spvasm").exits(2).says(&["did not write"]);
}

#[test]
fn an_output_that_nothing_makes_any_more_is_still_ours() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001))]);
    sandbox.build("--out gen --emit glsl");
    sandbox.build("--out gen");
    sandbox.write("a.comp", storing(4002));
    sandbox.build("--out gen");

    assert_eq!(sandbox.build(""), (0, 1), "the old output is no source");
    sandbox.build("--out gen --emit glsl");
    assert!(sandbox.text("gen/a.comp.glsl").contains("4002"));
}

#[test]
fn an_output_that_cannot_be_written_stops_no_other() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001)), ("b.comp", &storing(4002)), ("out/a.comp.spv/x", "")]);

    sandbox.run("build --out out").exits(2).says(&["out/a.comp.spv", "1 failed"]);

    assert_eq!(stored(&sandbox.read("out/b.comp.spv")), 4002);
}

#[test]
fn a_moved_slot_changes_the_interface_of_that_target_alone() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001))]);
    let changes =
        |flags: &str| digest(&sandbox.run(&format!("build --json --emit spirv,msl,glsl {flags}")).ok().named("built"));
    changes("");

    sandbox.write("a.comp", storing(4002).replace("void main", "uint idle() { return 1; }\nvoid main"));
    assert_eq!(changes(""), ["built a.comp code"; 3]);
    assert_eq!(
        changes("--slot msl:0.0:buffer=7"),
        ["none", "interface", "none"].map(|change| format!("built a.comp {change}"))
    );
}
