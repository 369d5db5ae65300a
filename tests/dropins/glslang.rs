//! `shaderd-glslang`.

use crate::calls::*;

fn module(sandbox: &Sandbox, arguments: &str) -> Vec<u8> {
    let ran = sandbox.glslang(&format!("--quiet {arguments} -o out.spv")).ok();
    assert_eq!(ran.stdout + &ran.stderr, "");
    sandbox.read("out.spv")
}

#[test]
fn the_stage_comes_from_the_name_or_a_flag_and_names_the_output() {
    let source = storing(4001);
    let sandbox = Sandbox::with(&[("a.comp", &source), ("a.comp.glsl", &source), ("a.txt", &source)]);
    for (arguments, name) in [("a.comp", "a.comp\n"), ("a.comp.glsl", "a.comp.glsl\n"), ("a.txt -S comp", "a.txt\n")] {
        assert_eq!(sandbox.glslang(&format!("-V {arguments}")).ok().stderr, name);

        assert_eq!(stored(&sandbox.read("comp.spv")), 4001);
        std::fs::remove_file(sandbox.path("comp.spv")).unwrap();
    }
    sandbox.call(GLSLANG, "-V --stdin -S comp").fed(storing(4002).as_bytes()).ok();
    assert_eq!(stored(&sandbox.read("comp.spv")), 4002);
}

#[test]
fn the_preamble_is_taken_in_order_and_variants_that_agree_share_a_compile() {
    let sandbox = Sandbox::with(&[("a.comp", &storing_k("#ifndef K\n#define K 4001\n#endif"))]);
    let cases =
        [("", 4001), ("-DK=4002 -UK", 4001), ("-UK -DK=4002", 4002), ("-DK=1 --undef-macro K --D K=4002 -DIDLE", 4002)];
    for (flags, value) in cases {
        assert_eq!(stored(&module(&sandbox, &format!("-V {flags} a.comp"))), value, "{flags}");
    }
    assert_eq!(sandbox.counter("misses"), 2);

    sandbox.call(GLSLANG, "-V a.comp").arg("-P#define K 4003\n#error cut off").ran().ok();
    assert_eq!(stored(&sandbox.read("comp.spv")), 4003);
    sandbox.glslang("-V -DK=1 -DK=2 a.comp").exits(2).says(&["Macro redefined"]);
}

#[test]
fn a_quoted_include_is_sought_beside_every_open_file_and_then_in_the_folders() {
    let sandbox = Sandbox::with(&[
        ("src/a.comp", &storing_k(&format!("{INCLUDES}\n#include \"closed/empty.h\"\n#include \"lib\\outer.h\""))),
        ("src/closed/empty.h", ""),
        ("src/closed/k.h", "#error this folder's file has ended"),
        ("src/lib/outer.h", "#include \"deep/inner.h\""),
        ("src/lib/deep/inner.h", "#include \"k.h\""),
    ]);
    for (value, folder) in (4001..).zip(["second", "first", "src", "src/lib", "src/lib/deep"]) {
        sandbox.write(format!("{folder}/k.h"), format!("#define K {value}"));

        assert_eq!(stored(&module(&sandbox, "-V -Ifirst -Isecond src/a.comp --depfile a.d")), value, "{folder}");
        assert!(sandbox.text("a.d").starts_with("out.spv: src/a.comp "));
        assert!(sandbox.text("a.d").ends_with(&format!(" {folder}/k.h\n")));
    }
}

#[test]
fn flags_choose_what_the_module_keeps() {
    let sandbox = Sandbox::with(&[("a.comp", &storing_k("#define K 4001 // a remark"))]);
    let cases = [
        ("-V", "value", true),
        ("-V -Os", "value", true),
        ("-V -g0", "value", false),
        ("-V -g -g0 -Os", "value", false),
        ("-V -g", "a remark", true),
        ("-V -g", "NonSemantic", false),
        ("-V -gV", "NonSemantic", true),
        ("-V -gVS", "a remark", true),
        ("-V -g -DX=1", "define-macro X=1", true),
        ("-V -e start --source-entrypoint main", "start", true),
        ("-G -g", "client opengl100", true),
        ("--target-env vulkan1.2 -V -g", "target-env spirv1.5", true),
        ("-V --target-env spirv1.3 -g", "target-env spirv1.3", true),
    ];
    for (flags, text, expected) in cases {
        assert_eq!(holds(&module(&sandbox, &format!("{flags} a.comp")), text), expected, "{flags}");
    }
    assert_eq!(module(&sandbox, "-V -Od -Os a.comp"), module(&sandbox, "-V a.comp"));
}

#[test]
fn bindings_and_locations_are_assigned_on_request() {
    let plain = "#version 450\nuniform vec4 near; uniform vec4 far;\nvoid main() { gl_Position = near + far; }";
    let sandbox = Sandbox::with(&[("a.frag", UNBOUND), ("a.vert", plain)]);
    let cases: [(&str, u32, &[u32]); 5] = [
        ("-V a.frag", BINDING, &[0, 1, 2]),
        ("-V --stb 10 --shift-sampler-binding frag 20 --shift-UBO-binding vert 30 a.frag", BINDING, &[0, 10, 20]),
        ("-V --sub 40 1 50 0 a.frag", BINDING, &[0, 1, 50]),
        ("-V --rsb 3 a.frag", DESCRIPTOR_SET, &[3, 3, 3]),
        ("-G --uniform-base 5 -ufar:9 a.vert", LOCATION, &[5, 9]),
    ];
    for (arguments, kind, expected) in cases {
        assert_eq!(decorations(&module(&sandbox, &format!("--amb --aml {arguments}")), kind), expected, "{arguments}");
    }
}

#[test]
fn a_module_can_be_written_as_c() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001))]);
    let text = |flags: &str| String::from_utf8(module(&sandbox, &format!("-V {flags} a.comp"))).unwrap();

    let (words, array) = (text("-x"), text("--vn sky"));

    let (comment, words) = words.split_once('\n').unwrap();
    assert!(words.starts_with("\t0x07230203,0x00010000,0x0008000b,"), "the generator's version in text.rs is 11");
    assert_eq!(array, format!("{comment}\n\t #pragma once\nconst uint32_t sky[] = {{\n{words}}};\n"));
    sandbox.glslang("-V --vn a;b a.comp").exits(1).says(&["not a C name"]);
}

#[test]
fn messages_and_exit_codes_are_glslang_s() {
    let sandbox = Sandbox::with(&[
        ("warns.comp", &storing_k(&format!("{WARNS}\n#define K 4001"))),
        ("bad.comp", &storing_k("")),
        ("headless.comp", "#version 450\n"),
    ]);

    sandbox.glslang("-V warns.comp").ok().says(&["WARNING: warns.comp:2: '#extension'"]);
    assert_eq!(sandbox.glslang("-V -w --quiet warns.comp").ok().stderr, "");
    assert_eq!(sandbox.glslang("-V -s bad.comp").exits(2).stderr, "");
    sandbox.glslang("-V bad.comp").exits(2).says(&[
        "ERROR: bad.comp:4: 'K'",
        "2 compilation errors.",
        "is not generated",
    ]);
    sandbox.glslang("-V headless.comp").exits(3).says(&["Missing entry point"]);
    sandbox.glslang("-V gone.comp").exits(1).says(&["gone.comp"]);
}

#[test]
fn the_probes_of_builds_get_the_answers_that_they_expect() {
    let sandbox = Sandbox::new();
    for arguments in ["-v", "--quiet --version"] {
        let printed = sandbox.glslang(arguments).ok().says(&["shaderd-glslang"]).stdout;
        assert!(printed.split(':').nth(2).unwrap().starts_with("16.6.0\n"));
    }
    assert_eq!(sandbox.glslang("--quiet").exits(1).says(&["Usage:"]).stderr, "");
}

#[test]
fn only_shaderctl_starts_at_a_function_other_than_main() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001).replace("main", "start"))]);
    sandbox.glslang("-V -e start a.comp").exits(3);

    let module = sandbox.run("compile a.comp --entry start -O -o -").ok().bytes;

    assert!(holds(&module, "start") && !holds(&module, "main"));
}

#[test]
fn a_flag_can_give_the_glsl_version() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001).replace("#version 450", "#pragma shader_stage(compute)"))]);

    assert_eq!(stored(&module(&sandbox, "-V --glsl-version 460 a.comp")), 4001);
    sandbox.glslang("-V a.comp").exits(2);
    sandbox.glslang("-V --glsl-version 461 a.comp").exits(1).says(&["expects a version"]);
}

#[test]
fn debug_information_that_only_the_bundled_validator_refuses_is_delivered() {
    let sandbox = Sandbox::with(&[(
        "a.comp",
        &storing_k("layout(local_size_x = 64) in;\nlayout(constant_id = 0) const int K = 1;"),
    )]);
    for flags in ["-gV", "-gVS", "-gVS -Os"] {
        assert!(holds(&module(&sandbox, &format!("-V {flags} a.comp")), "NonSemantic.Shader.DebugInfo"), "{flags}");
    }
}
