//! Dependency files, and the tools that read them.

use crate::calls::*;

#[test]
fn the_rule_names_this_call_s_target_and_today_s_headers() {
    let source = storing_k("#include \"k.h\"");
    let sandbox = Sandbox::with(&[
        ("a.comp", &source),
        ("b.comp", &source),
        ("k.h", "#include \"idle.h\"\n#define K 4001"),
        ("idle.h", ""),
    ]);
    let cases = [
        ("a.comp -o a.spv", "a.spv: a.comp k.h idle.h\n"),
        ("b.comp -o $#.spv", "$$\\#.spv: b.comp k.h idle.h\n"),
        ("a.comp -MT $(OUT)", "$(OUT): a.comp k.h idle.h\n"),
    ];
    for (arguments, rule) in cases {
        sandbox.glslc(&format!("-MD -MF rule {arguments}")).ok();
        assert_eq!(sandbox.text("rule"), rule);
    }

    sandbox.write("k.h", "#define K 4001");
    assert_eq!(sandbox.glslc("-M a.comp b.comp").ok().stdout, "a.comp.spv: a.comp k.h\nb.comp.spv: b.comp k.h\n");
}

#[test]
fn a_path_that_would_be_read_as_a_command_is_refused() {
    let sandbox = Sandbox::with(&[("a.comp", &storing_k("#include \"k;reboot\"")), ("k;reboot", "#define K 4001")]);

    sandbox.glslc("-MD a.comp").exits(1).says(&["k;reboot", "rename"]);

    assert_eq!(sandbox.tree("").len(), 2);
}

/// Builds `a.spv` from `a.comp`, which includes a header from each of `folders`.
#[track_caller]
fn tracks(sandbox: &Sandbox, folders: &[&str], build: impl Fn() -> Ran) {
    let headers: Vec<_> = folders.iter().map(|folder| format!("{folder}/k.h")).collect();
    headers.iter().for_each(|header| sandbox.write(header, ""));
    let includes: String = headers.iter().map(|header| format!("#include \"{header}\"\n")).collect();
    sandbox.edit("a.comp", storing_k(&format!("{includes}#define K 4001")));
    let rebuilds = || {
        let before = sandbox.exists("a.spv").then(|| sandbox.date("a.spv"));
        sandbox.tick();
        build().ok();
        before != Some(sandbox.date("a.spv"))
    };

    assert!(rebuilds());
    assert!(!rebuilds(), "never up to date");
    for header in headers {
        sandbox.edit(&header, "");
        assert!(rebuilds(), "{header} is not tracked");
    }
}

const READ_BY_ALL: [&str; 8] = ["a b", "a%b", "a=b", "a[b]", "a (b)", "a'b", "a&b", "é"];
const NOT_READ_BY_CMAKE: [&str; 5] = ["a#b", "a$b", "a:b", "a\\b", "a\\ b"];

#[test]
#[ignore = "needs make"]
fn make_tracks_headers_with_odd_names() {
    let sandbox = Sandbox::with(&[("Makefile", "a.spv:\n\tshaderd-glslc -MD a.comp -o $@\n-include a.spv.d\n")]);

    tracks(&sandbox, &[&READ_BY_ALL[..], &NOT_READ_BY_CMAKE].concat(), || sandbox.builder("make").ran());
}

#[test]
#[ignore = "needs ninja"]
fn ninja_tracks_headers_with_odd_names() {
    let rules = "rule glsl\n command = shaderd-glslc -MD $in -o $out\n depfile = $out.d\n deps = gcc\nbuild a.spv: glsl a.comp\n";
    let sandbox = Sandbox::with(&[("build.ninja", rules)]);

    tracks(&sandbox, &[&READ_BY_ALL[..], &NOT_READ_BY_CMAKE].concat(), || sandbox.builder("ninja").ran());
}

#[test]
#[ignore = "needs cmake, ninja and make"]
fn cmake_tracks_headers_with_odd_names() {
    let lists = "cmake_minimum_required(VERSION 3.21)
        project(odd NONE)
        add_custom_command(OUTPUT a.spv COMMAND shaderd-glslc -MD a.comp -o a.spv DEPFILE a.spv.d)
        add_custom_target(shaders ALL DEPENDS a.spv)";
    for generator in ["Ninja", "Unix Makefiles"] {
        let sandbox = Sandbox::with(&[("CMakeLists.txt", lists)]);
        sandbox.builder("cmake").args([".", "-G", generator]).ran().ok();

        tracks(&sandbox, &READ_BY_ALL, || sandbox.builder("cmake").args(["--build", "."]).ran());
    }
}
