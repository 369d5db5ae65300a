use crate::support::*;

#[test]
fn both_languages_show_the_original_line_in_one_style() {
    let sandbox = Sandbox::with(&[
        ("sky.comp", &storing_k("#include \"lib/air.glsl\"\n#define K 1")),
        ("lib/air.glsl", "#include \"fog.glsl\"\n"),
        ("lib/fog.glsl", "// Fog.\n\nfloat fog() { return densty; }\n"),
        ("sky.wgsl", "@compute @workgroup_size(1)\nfn main() { let x = densty; }\n"),
    ]);

    let glsl = "\
error: 'densty' : undeclared identifier
 --> lib/fog.glsl:3:22
  |
3 | float fog() { return densty; }
  |                      ^^^^^^
  |
  = note: included from lib/air.glsl
  = note: included from sky.comp
";
    let wgsl = " --> sky.wgsl:2:21\n  |\n2 | fn main() { let x = densty; }\n  |                     ^^^^^^\n";
    sandbox.run("build").exits(1).says(&[glsl, wgsl, "2 failed"]);

    let diagnostic = &sandbox.run("compile sky.comp -o x --json").named("failed")[0]["diagnostics"][0];
    assert_eq!(
        (&diagnostic["file"], &diagnostic["line"], &diagnostic["severity"]),
        (&"lib/fog.glsl".into(), &3.into(), &"error".into())
    );
}

#[test]
fn a_warning_comes_back_on_a_hit_with_the_callers_path_and_line() {
    let warning = "#extension GL_ZZ_imaginary : enable\n#define K 4001";
    let sandbox = Sandbox::with(&[("one/a.comp", &storing_k(warning)), ("two/b.comp", &storing_k(warning))]);

    sandbox.run("build one").ok().says(&["warning", "one/a.comp:2", "1 compiled"]);
    sandbox.run("build two").ok().says(&["warning", "two/b.comp:2", "1 cached"]);
    sandbox.write("two/b.comp", storing_k(&format!("// One line more.\n{warning}")));
    sandbox.run("build two").ok().says(&["two/b.comp:3"]);
}

#[test]
fn github_annotations_keep_names_as_text() {
    let sandbox = Sandbox::with(&[("a,b:%.comp", &storing_k("#define K nowhere"))]);

    let ran = sandbox.run("build --message-format github").exits(1);

    assert!(
        ran.stdout.starts_with("::error file=a%2Cb%3A%25.comp,line=4::'nowhere' : undeclared identifier\n"),
        "{}",
        ran.stdout
    );
}

#[test]
fn what_is_not_a_shaders_fault_exits_with_2() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001))]);

    sandbox.run("build nowhere").exits(2).says(&["nowhere", "no such folder"]);
    sandbox.run("compile gone.comp -o x").exits(2).says(&["gone.comp"]);
    sandbox.run("compile a.comp -o a.comp/x.spv").exits(2).says(&["a.comp/x.spv"]);
    sandbox.run("build --emit metal").exits(2).says(&["msl"]);
    sandbox.ctl("build").env("SHADERD_CACHE_SIZE", "lots").ran().exits(2).says(&["SHADERD_CACHE_SIZE", "500MB"]);
}
