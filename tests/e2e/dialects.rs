//! WGSL with directives, a prelude and installed packages, through the keys and the watch.

use crate::support::*;

fn storing_name(lines: &str) -> String {
    format!("{lines}\n{}", wgsl_storing(4000).replace("4000u", "K"))
}

#[test]
fn a_file_is_included_once_however_it_is_reached() {
    let sandbox = Sandbox::with(&[
        ("src/fx/a.wgsl", &storing_name("#import k\n#include \"../lib/k.wgsl\"\n#import <../../link/k.wgsl>")),
        ("src/lib/k.wgsl", "const K = 4001;"),
    ]);
    std::os::unix::fs::symlink("src/lib", sandbox.path("link")).unwrap();

    sandbox.run("build src -I src/lib --out out").ok();

    assert_eq!(stored(&sandbox.read("out/fx/a.wgsl.spv")), 4001);
}

#[test]
fn a_file_that_includes_an_entry_point_is_a_shader_and_a_library_is_not() {
    let sandbox = Sandbox::with(&[
        ("src/a.wgsl", "#define K 4001\n#include \"kernel.tmpl\""),
        ("src/kernel.tmpl", &storing_name("#import library")),
        ("src/library.wgsl", "#import empty\n#ifndef K\n#error define K first\n#endif"),
        ("src/empty.wgsl", ""),
    ]);

    assert_eq!(sandbox.build("src --out out"), (1, 0));
    assert_eq!(stored(&sandbox.read("out/a.wgsl.spv")), 4001);

    sandbox.write("src/a.wgsl", "#include \"kernel.tmpl\"");
    sandbox.run("build src --out out").exits(1).says(&["library.wgsl:3", "define K first"]);

    sandbox.write("src/a.wgsl", "#define K 4001\n#include \"misspelled.tmpl\"");
    sandbox.run("build src --out out").exits(1).says(&["a.wgsl:2", "cannot find `misspelled.tmpl`"]);
}

#[test]
fn the_watch_follows_includes_and_the_prelude() {
    let sandbox = Sandbox::with(&[
        ("src/shaderd.toml", "include = [\"lib\"]\n[[group]]\nsources = [\"fx/b.wgsl\"]\nprelude = [\"first.wgsl\"]"),
        ("src/fx/a.wgsl", &storing_name("#import k")),
        ("src/fx/b.wgsl", &storing_name("")),
        ("src/lib/k.wgsl", "const K = 4001;"),
        ("src/first.wgsl", "#define K 4002"),
    ]);
    let (watch, _) = sandbox.watch("src --out out");

    for (path, shader, value) in [("lib/k", "a", 4003), ("fx/k", "a", 4004), ("first", "b", 4005)] {
        sandbox.save(&format!("src/{path}.wgsl"), format!("const K = {value};"));

        watch.until("built", &format!("src/fx/{shader}.wgsl"));
        assert_eq!(stored(&sandbox.read(format!("out/fx/{shader}.wgsl.spv"))), value);
    }
}

#[test]
fn an_edit_in_a_branch_not_taken_compiles_nothing() {
    let library = |other| format!("#ifdef WIDE\nconst K = 4001;\n#else\nconst K = {other};\n#endif");
    let sandbox = Sandbox::with(&[("src/a.wgsl", &storing_name("#import k")), ("src/k.wgsl", &library(4002))]);
    sandbox.build("src -D WIDE --out out");

    sandbox.write("src/k.wgsl", library(4003));

    assert_eq!(sandbox.build("src -D WIDE --out out"), (0, 1));
    assert_eq!(sandbox.build("src --out out"), (1, 0));
    assert_eq!(stored(&sandbox.read("out/a.wgsl.spv")), 4003);
}

#[test]
fn a_downloaded_crate_is_the_one_that_is_locked() {
    let mut sandbox = Sandbox::with(&[("app/Cargo.toml", ""), ("app/a.wesl", &storing_name("import noise::K;"))]);
    sandbox.set("CARGO_HOME", sandbox.path("cargo"));
    for version in [4001, 4002] {
        let (folder, fields) = (format!("cargo/registry/src/any/noise-{version}"), format!("version = \"{version}\""));
        sandbox.write(format!("{folder}/Cargo.toml"), format!("[package]\n{fields}"));
        sandbox.write(format!("{folder}/src/lib.wesl"), format!("const K = {version};"));
        sandbox.write("app/Cargo.lock", format!("[[package]]\nname = \"noise\"\n{fields}\nsource = \"registry+any\""));

        sandbox.run("build app --out out").ok();

        assert_eq!(stored(&sandbox.read("out/a.wesl.spv")), version);
    }
}
