//! The options that `shaderctl` and `shaderd.toml` share with the drop-ins.

use crate::calls::*;

#[test]
fn a_flag_and_its_key_give_the_bytes_of_a_drop_in() {
    let (plain, unbound) =
        (&*storing(4001), UNBOUND.replace("#version 450", "#version 450\n#pragma shader_stage(fragment)"));
    let (glslc, glslang) = ((GLSLC, "--target-env=vulkan1.1"), (GLSLANG, "--target-env vulkan1.1"));
    let cases = [
        (plain, "--target-spv=1.0", "target-spv = '1.0'", glslc, "--target-spv=spv1.0"),
        (plain, "-std=460core", "std = '460core'", glslc, "-std=460core"),
        (plain, "-Os --toolchain glslang", "optimize = 'size'\ntoolchain = 'glslang'", glslang, "-Os"),
        (plain, "-gVS --toolchain glslang", "debug = 'source'\ntoolchain = 'glslang'", glslang, "-gVS"),
        (
            &unbound,
            "--auto-locations --auto-bindings",
            "auto-locations = true\nauto-bindings = true",
            glslc,
            "-fauto-map-locations -fauto-bind-uniforms",
        ),
    ];
    let sandbox = Sandbox::new();
    for (source, flags, keys, (program, target), arguments) in cases {
        sandbox.write("a.comp", source);
        sandbox.write("shaderd.toml", "");
        let expected = sandbox.call(program, &format!("{target} {arguments} a.comp -o -")).ran().ok().bytes;

        assert_ne!(sandbox.run("compile a.comp -o -").bytes, expected, "{flags}");
        assert_eq!(sandbox.run(&format!("compile {flags} a.comp -o -")).ok().bytes, expected, "{flags}");
        sandbox.write("shaderd.toml", keys);
        assert_eq!(sandbox.run("compile a.comp -o -").ok().bytes, expected, "{keys}");
    }
}

#[test]
fn source_level_debug_information_needs_no_other_option() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001)), ("b.wgsl", &wgsl_storing(4002))]);

    sandbox.build("-gVS");

    assert!(holds(&sandbox.read("shaders-out/a.comp.spv"), "NonSemantic.Shader.DebugInfo.100"));
    assert!(holds(&sandbox.read("shaders-out/b.wgsl.spv"), "4002u"));
}

#[test]
fn preambles_add_up_and_each_has_its_own_result() {
    let sandbox = Sandbox::with(&[("a.comp", &storing_k("")), ("shaderd.toml", "preamble = '#define K VALUE'")]);
    for value in [4001, 4002] {
        let mut command = sandbox.ctl("compile a.comp -o - --preamble");
        assert_eq!(stored(&command.arg(format!("#define VALUE {value}")).ran().ok().bytes), value);
    }
}

#[test]
fn werror_fails_a_warning_on_a_hit_too_and_writes_nothing() {
    let sandbox = Sandbox::with(&[("a.comp", &storing_k(WARNS))]);
    sandbox.run("build -DK=4001 -Werror").exits(1).says(&["error", "GL_TEST_unheard_of"]);
    sandbox.write("shaderd.toml", "warnings-as-errors = true");

    sandbox.run("build -DK=4001").exits(1);

    assert!(!sandbox.exists("shaders-out/a.comp.spv"));
    assert_eq!(sandbox.build("-DK=4001 -Wno-error"), (0, 1));
}

#[test]
fn the_users_own_passes_run_and_nothing_else_is_a_pass() {
    const OP_NAME: u16 = 5;
    const OP_FUNCTION: u16 = 54;
    let sandbox = Sandbox::with(&[("a.comp", &storing_k("uint f() { return 4001u; }\n#define K f()"))]);
    let counts = |flags: &str| {
        let found = instructions(&sandbox.run(&format!("compile a.comp -o - {flags}")).ok().bytes);
        let count = |wanted| found.iter().filter(|(opcode, _)| *opcode == wanted).count();
        (count(OP_FUNCTION), count(OP_NAME) > 0)
    };
    assert_eq!(counts(""), (2, true));
    assert_eq!(counts("--passes strip-debug,scalar-replacement=100"), (2, false));
    sandbox.write("shaderd.toml", "passes = ['--inline-entry-points-exhaustive', 'eliminate-dead-functions']");
    assert_eq!(counts(""), (1, true));

    for wrong in ["-o", "-Oconfig=file", "/etc/hostname", "--ccp -o x", "ccp=1", "scalar-replacement=../x", "", "--"] {
        sandbox.write("shaderd.toml", format!("passes = ['{wrong}']"));
        sandbox.run("build").exits(2).says(&["shaderd.toml", "unknown value"]);
    }
}

#[test]
fn debug_builds_below_a_base_folder_share_the_cache_between_checkouts() {
    let sandbox = Sandbox::new();
    let compile = |checkout: &str, base: &str, spelled: &str| {
        sandbox.write(format!("{checkout}/src/a.comp"), storing_k("#include <k.h>"));
        sandbox.write(format!("{checkout}/inc/k.h"), "#define K 4001");
        let mut command = sandbox.call(GLSLC, &format!("-g -I{spelled}/inc {spelled}/src/a.comp -o -"));
        command.env("SHADERD_BASE_DIR", base).current_dir(sandbox.path(checkout).join("src")).ran().ok().bytes
    };
    let [one, two] = ["one", "two"].map(|name| sandbox.path(name).display().to_string());

    let module = compile("one", &one, &one);

    assert!(holds(&module, "inc/k.h") && !holds(&module, "/one"));
    assert_eq!([compile("two", &two, &two), compile("two", &two, "..")], [module.clone(), module]);
    assert_eq!(sandbox.counter("misses"), 1);
    assert!(holds(&compile("two", &one, &two), "/two/inc/k.h"));
    assert!(holds(&compile("two", "", &two), "/two/inc/k.h"));
}
