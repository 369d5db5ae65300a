//! Headers with long stretches between directives, which glslang is handed piece by piece.

use crate::support::*;

/// Long enough to be folded.
fn stretch(lines: &str) -> String {
    format!("{}\n{lines}\n", "// Padding.\n".repeat(60))
}

#[test]
fn a_header_gives_the_module_that_the_same_text_gives_as_the_main_file() {
    let pieces = [
        "#if 0\n@\n#endif",
        "#ifdef ON\n@\n#else\n@\n#endif",
        "  #  if 1\n#define A\n@\n#undef A\n@\n#endif",
        "/*\n#if 1\n@\n#endif\n*/",
        "#if 1 /*\n@\n*/\n@\n#endif",
        "#if 1\n@/*\n#endif\n@\n#if 1\n*/\n#endif",
        "// Goes on \\\n#if 0\n@\n#define B",
        "#define C \\\n@\n#undef C",
        "#line 5000\n#if 1\n@\n#endif",
        "/* */ # line 7000\n#if 1\n@\n#endif",
        "value += TWICE // \\\n#define D\n(__LINE__);\n@\n#define E",
        "#extension GL_GOOGLE_include_directive : disable\n#if 1\n@\n#endif\n#extension GL_GOOGLE_include_directive : enable",
    ];
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(7));
    for round in 0..rounds(60) {
        let body: Vec<_> = (0..4).map(|_| *random.choice(&pieces).unwrap()).collect();
        let body = body.join("\n").replace('@', &stretch("value = value * 3 + __LINE__;"));
        let text = format!("#define TWICE(x) (2 * x)\nvoid main() {{ int value = 1;\n{body}\n}}\n");
        let text = text.replace('\n', ["\n", "\r\n"][round % 2]);
        // `#line` counts differently before 3.30.
        let version =
            ["#version 450\n", "#version 150\n#extension GL_ARB_shading_language_420pack : enable\n"][round / 2 % 2];
        sandbox.write("whole.vert", format!("{version}{text}"));
        sandbox.write("header.glsl", "\n".repeat(version.lines().count()) + &text);
        sandbox.write("split.vert", format!("{version}#include \"header.glsl\"\n"));

        let [whole, split] =
            ["whole", "split"].map(|name| sandbox.run(&format!("compile {name}.vert -D ON -o -")).ok().bytes);

        assert!(whole == split, "{version}{}", text.replace("// Padding.", "").replace("\n\n", ""));
    }
}

#[test]
fn an_error_keeps_its_line_and_only_an_edit_that_is_read_compiles() {
    let header = |idle: &str, used: &str| {
        format!("#if 0\n{}#else\n{}#endif\n", stretch(idle), stretch(&format!("const uint K = {used};")))
    };
    let sandbox = Sandbox::with(&[("a.comp", &storing_k("#include \"k.glsl\"")), ("k.glsl", &header("one", "4001"))]);
    sandbox.build("");

    for (idle, used, counts) in [("two", 4001, (0, 1)), ("two", 4002, (1, 0))] {
        sandbox.write("k.glsl", header(idle, &used.to_string()));

        assert_eq!((sandbox.build(""), stored(&sandbox.read("shaders-out/a.comp.spv"))), (counts, used));
    }
    sandbox.write("k.glsl", header("two", "nowhere"));
    sandbox.run("build").exits(1).says(&["k.glsl:126", "const uint K = nowhere;", "included from a.comp"]);
}

/// The one sign of folding that a user can see, and so the proof that the stretches of these tests are folded.
#[test]
fn a_stretch_that_a_condition_leaves_out_is_never_read() {
    let skipped = format!("#if 0\n{}#endif\n#define K 4001", stretch("int malformed = 09;"));
    let sandbox = Sandbox::with(&[
        ("whole.comp", &storing_k(&skipped)),
        ("split.comp", &storing_k("#include \"k.glsl\"")),
        ("k.glsl", &skipped),
    ]);

    sandbox.run("compile whole.comp -o -").exits(1).says(&["octal literal"]);
    assert_eq!(stored(&sandbox.run("compile split.comp -o -").ok().bytes), 4001);
}
