//! The verbs that take one shader, given one that has variants.

use crate::support::*;

fn project(variants: &str) -> Sandbox {
    let shader = storing_k(
        "#ifndef Q\n#define Q 0\n#endif\n#ifdef FOG\n#define K (5000 + Q)\n#else\n#define K (4000 + Q)\n#endif",
    );
    Sandbox::with(&[("a.comp", &shader), ("shaderd.toml", &format!("[[group]]\nsources = ['**']\n{variants}"))])
}

const VARIANTS: &str = "matrix.defines = { Q = [1, 2], FOG = [false, true] }
    variant = [{ name = 'low', defines.Q = 3, optimize = 'size' }]";

#[test]
fn no_verb_builds_a_shader_as_none_of_its_variants() {
    let sandbox = project(VARIANTS);
    let verbs = ["compile a.comp -o a.spv", "dis a.comp", "reflect a.comp", "diff a.comp a.comp"];

    for (verb, flags) in verbs.into_iter().zip(["", "-DFOG", "-DQ=9", "-DOTHER"]) {
        sandbox.run(&format!("{verb} {flags}")).exits(2).says(&["--variant", "'Q-1'", "'FOG.Q-2'", "'low'"]);
    }
    for verb in verbs.into_iter().chain(["explain a.comp"]) {
        sandbox.run(&format!("{verb} --variant lwo")).exits(2).says(&["no variant `lwo`", "'low'"]);
        sandbox.run(&format!("{verb} --variant low")).ok();
    }
    assert_eq!(sandbox.run("explain a.comp --variant low --json").ok().events().len(), 1);
}

#[test]
fn a_name_or_flags_pick_the_variant_that_build_makes() {
    let sandbox = project(VARIANTS);
    sandbox.build("");
    let cases = [("--variant low", "low"), ("-DQ=3", "low"), ("-DQ=2 -DOTHER", "Q-2"), ("-DQ=1 -DFOG", "FOG.Q-1")];

    for (flags, variant) in cases {
        let ran = sandbox.run(&format!("compile a.comp -o a.spv --json {flags}")).ok();

        assert_eq!(ran.named("built")[0]["variant"], variant);
        assert_eq!(sandbox.read("a.spv"), sandbox.read(format!("shaders-out/a.comp.{variant}.spv")), "{flags}");
    }
    assert_eq!(stored(&sandbox.run("compile a.comp -o - --variant FOG.Q-1 -DQ=9").ok().bytes), 5009);
    sandbox.run("dis shaders-out/a.comp.low.spv").ok();
    sandbox.run("diff a.comp shaders-out/a.comp.Q-1.spv --variant Q-1").ok();
}

#[test]
fn the_variant_with_no_name_is_the_default() {
    let sandbox = project("variant = [{ name = '', defines.Q = 7 }, { name = 'fog', defines.FOG = true }]");

    assert_eq!(stored(&sandbox.run("compile a.comp -o -").ok().bytes), 4007);
}
