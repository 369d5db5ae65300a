//! What `shaderd-glslc` prints, to the byte.

use crate::calls::*;

#[test]
fn diagnostics_name_the_caller_s_file_on_every_call() {
    let warning = storing_k(&format!("{WARNS}\n#define K 4001"));
    let sandbox = Sandbox::with(&[
        ("a.comp", &warning),
        ("twin.comp", &warning),
        ("inside.comp", &storing_k("#include \"lib/bad.h\"")),
        ("lib/bad.h", "#define K 4001\nint broken = absent;"),
        ("made.comp", &storing_k("#line 70 \"made.in\"\n#error stop")),
        ("probe.comp", &storing_k("#extension GL_TEST_unheard_of : require\n#define K 4001")),
        ("plain.glsl", &storing(4001)),
        ("bad.spvasm", "\n  OpNonsense"),
    ]);
    let unsupported = "'#extension' : extension not supported: GL_TEST_unheard_of";
    let cases = [
        ("a.comp", 0, format!("a.comp:2: warning: {unsupported}\n1 warning generated.\n")),
        ("twin.comp", 0, format!("twin.comp:2: warning: {unsupported}\n1 warning generated.\n")),
        ("-Werror a.comp", 1, format!("a.comp:2: error: {unsupported}\n1 error generated.\n")),
        ("-w -Werror a.comp", 0, String::new()),
        ("probe.comp", 1, format!("probe.comp:2: error: {unsupported}\n1 error generated.\n")),
        (
            "-c made.comp a.comp",
            1,
            format!(
                "made.in:70: error: '#error' : stop\na.comp:2: warning: {unsupported}\n1 warning and 1 error generated.\n"
            ),
        ),
        (
            "plain.glsl",
            1,
            "glslc: error: 'plain.glsl': .glsl file encountered but no -fshader-stage specified ahead\n".to_owned(),
        ),
        ("gone.comp", 1, "glslc: error: cannot open input file: 'gone.comp': No such file or directory\n".to_owned()),
    ];
    for (arguments, code, expected) in cases.iter().chain(&cases) {
        let ran = sandbox.glslc(arguments).exits(*code);

        assert_eq!((&ran.stderr, &*ran.stdout), (expected, ""), "{arguments}");
    }
    sandbox.glslc("-DX -DY inside.comp").exits(1).says(&["lib/bad.h:2: error: 'absent'"]);
    assert!(sandbox.glslc("bad.spvasm").exits(1).stderr.starts_with("2:3: "));
}

#[test]
fn bad_command_lines_fail_with_glslc_s_words() {
    let cases = [
        ("", "no input files"),
        ("a.comp -o", "argument to '-o' is missing (expected 1 value)"),
        ("a.comp -v", "unknown argument: '-v'"),
        ("a.comp --quiet", "unsupported option: '--quiet'"),
        ("a.comp -O3", "invalid value '3' in '-O3'"),
        ("a.comp -std=451", "invalid value '451' in '-std=451'"),
        ("a.comp --target-spv=spv1.7", "invalid value 'spv1.7' in '--target-spv=spv1.7'"),
        ("a.comp -DGL_X", "names beginning with 'GL_' cannot be defined: -DGL_X"),
        ("a.comp -flimit=MaxLights", "-flimit error: missing value after limit: MaxLights"),
        ("a.comp -fubo-binding-base frag -1", "invalid offset value -1 for -fubo-binding-base"),
        ("a.comp -MF a.d", "to generate dependencies you must specify either -M (-MM) or -MD"),
        ("-c a.comp b.comp -o c", "cannot specify -o when generating multiple output files"),
        ("@flags a.comp", "linking multiple files is not supported yet. Use -c to compile files individually."),
    ];
    let sandbox = Sandbox::new();
    for (arguments, message) in cases {
        assert_eq!(sandbox.glslc(arguments).exits(1).stderr, format!("glslc: error: {message}\n"));
    }
}

#[test]
fn an_invalid_module_is_refused_unless_validation_is_off() {
    let mut sandbox = Sandbox::with(&[("a.spvasm", "OpCapability Linkage\nOpMemoryModel Logical OpenCL")]);
    sandbox.glslc("a.spvasm").exits(1).says(&["a.spvasm: error: ", "SHADERD_VALIDATE=0"]);

    sandbox.set("SHADERD_VALIDATE", "0");

    assert_eq!(instructions(&sandbox.module("a.spvasm")).len(), 2);
}

#[test]
fn a_module_too_new_to_check_is_delivered_in_silence() {
    let sandbox = Sandbox::with(&[("a.comp", TOO_NEW)]);

    sandbox.module("-O --target-env=vulkan1.3 a.comp");

    assert!(sandbox.counter("unoptimized") > 0);
}

#[test]
fn the_versions_are_those_of_the_locked_crates() {
    let releases = [
        ("name = \"glslang-sys\"\nversion = \"0.9.2", "\nglslang 16.6.0\n"),
        ("name = \"spirv-tools-sys\"\nversion = \"0.13.3", "\nspirv-tools v2025.3\n"),
    ];
    let printed = Sandbox::new().glslc("--version").ok().stdout;

    assert!(printed.starts_with(concat!("shaderd-glslc ", env!("CARGO_PKG_VERSION"))));
    for (locked, release) in releases {
        assert!(include_str!("../../Cargo.lock").contains(locked), "update the releases in the model's glsl.rs");
        assert!(printed.contains(release), "{printed}");
    }
}

#[test]
fn no_advice_of_ours_joins_glslangs_own_messages() {
    let sandbox = Sandbox::with(&[("a.vert", "void main() {}")]);

    for ran in [sandbox.glslc("a.vert").exits(1), sandbox.glslang("-V a.vert").exits(2)] {
        assert!(ran.stderr.contains("SPIR-V require version") && !ran.stderr.contains("#version 450"), "{ran:?}");
    }
}
