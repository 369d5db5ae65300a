//! `#include`, `#define`, `#if` and the prelude.

use crate::{
    project::{Project, assert_error},
    spirv,
    wesl::{ANSWER, assembly, main_using},
};
use shaderd_model::{DebugInfo, Emit};

/// Equal tokens give equal output.
#[track_caller]
fn assert_means(mut project: Project, plain: &str) {
    let text = |project: &mut Project| String::from_utf8(project.tokens()).unwrap();
    assert_eq!(text(&mut project), text(&mut Project::of(plain)));
}

#[test]
fn a_file_is_found_by_every_spelling_and_taken_once() {
    for line in [
        "#include \"lib/a.wgsl\"",
        "#import lib/a",
        "  # import <./lib/a.wgsl> // Note.",
        "#import \"lib/a\";",
        "#include lib/a.wgsl/* Note\n#error that goes on. */",
        "#include \"lib/b c.tmpl\"",
    ] {
        let main = format!("{line}\r\n{line}\r\nconst b = 2;");
        let files = [("lib/a.wgsl", "const a = 1; // No line break."), ("lib/b c.tmpl", "#import a")];

        assert_means(Project::new(&[("main.wgsl", &main), files[0], files[1]]), "const a = 1; const b = 2;");
    }
}

#[test]
fn conditions_are_those_of_c() {
    let cases = [
        ("#ifdef FLAG", true),
        ("#ifndef FLAG // Note.", false),
        ("#if FLAG", true),
        ("#if ZERO", false),
        ("#ifdef ZERO", true),
        ("#if UNKNOWN", false),
        ("#if defined(FLAG) && !defined UNKNOWN", true),
        ("#if UNKNOWN || \\\r\n  N == 0x10", true),
        ("#if 1 + 2 * 3 == 7 && 8 - 4 - 2 == 2 && 1 << 2 + 1 == 8 && (6 & 3 | 8 ^ 1) == 11", true),
        ("#if -N / 5 % 2 <= ~0 && N >= 16 && !(N > 16) && N >> 4 != 0", true),
        ("#if ZERO && 1 / ZERO", false),
        ("#if N < 8 ? 1 : false", false),
        ("#define TWICE(x) x * 2\n#if TWICE(N) == 32", true),
        ("#undef FLAG\n#ifdef FLAG", false),
        ("#if 0\n#if ) \"\n#else\n#error no\n#endif\n#import gone\n#elif N", true),
        ("#if 1\n#elif 1 / 0", false),
        ("#if 0\n#else ifdef FLAG", true),
        ("#if 0\n#elifndef FLAG", false),
        ("/*\n#else\n*/\n#if 1\n// #endif", true),
    ];
    for (lines, holds) in cases {
        let mut project = Project::of(&format!("{lines}\nchosen\n#endif // Note."))
            .defining("FLAG", "")
            .defining("ZERO", "0")
            .defining("N", "16u");

        assert_eq!(project.tokens().starts_with(b"chosen"), holds, "{lines}");
    }
}

#[test]
fn macros_expand_as_tokens() {
    let cases = [
        ("#define A B + 1\n#define B 2\nA AB 1A", "2 + 1 AB 1A"),
        ("#define A 1\nA\n#define A 2\nA\n#undef A\nA", "1 2 A"),
        ("#define A -1 // Note.\nx-A", "x- -1"),
        ("#define A\nx A y", "x y"),
        ("#define A (x)\nA", "(x)"),
        ("#define A a \\\n b\nA", "a b"),
        ("#define f32 f32\nf32", "f32"),
        ("#define SQ(x) (x * x)\nSQ(SQ(f(1,\n2))) SQ", "((f(1,2) * f(1,2)) * (f(1,2) * f(1,2))) SQ"),
        ("#define F(a, b) b a\n#define G F\n#define H() 3\nG(b, H())", "3 b"),
        ("#define GET(T) get_ ## T(T)\nGET(GIVEN)", "get_GIVEN(8)"),
        ("#define GIVEN 4\nGIVEN", "8"),
        ("#ifdef small\nlet small = 1;\n#endif", "let small = 1;"),
    ];
    for (text, plain) in cases {
        assert_means(Project::of(text).defining("GIVEN", "8").defining("small", ""), plain);
    }
}

#[test]
fn in_plain_wgsl_a_define_only_fills_a_gap() {
    let declared = "const A = 1; struct S { B: f32 } var<private> C: S; fn f(D: f32) { _ = max(A, C.B * D); }";
    let project = Project::of(&format!("{declared} const e = SIZE;"));
    let project = ["A", "B", "C", "D", "S", "max", "SIZE"].iter().fold(project, |it, name| it.defining(name, "7"));

    assert_means(project, &format!("{declared} const e = 7;"));
}

#[test]
fn bad_input_has_its_file_and_line() {
    let doubling: String = (0..60).map(|level| format!("#define M{level} M{0} M{0}\n", level + 1)).collect();
    let cases = [
        ("\n#import gone", 2, "`gone.wgsl` and `gone`"),
        ("\n#include \"main.wgsl\"", 2, "cycle"),
        ("\n#import lib", 2, "cycle"),
        ("\n#include \"open", 2, "name of a file"),
        ("\n#ifdef A\n#if 1\n#endif", 2, "no `#endif`"),
        ("\n#endif", 2, "no `#if`"),
        ("#if 1\n#else\n#elif 1\n#endif", 3, "after `#else`"),
        ("\n#if 1 +\n#endif", 2, "ends too early"),
        ("\n#if 1.5\n#endif", 2, "`1.5`"),
        ("\n#if 1 % 0\n#endif", 2, "divides by zero"),
        ("\n#ifdef A && B\n#endif", 2, "one name"),
        (&format!("\n#if {}1\n#endif", "(".repeat(100_000)), 2, "nested"),
        ("\n#error needs \"TILE", 2, "needs \"TILE"),
        ("\n#define 1", 2, "NAME"),
        ("#define A B\n#define B A + 1\nconst a = A;", 3, "`A` → `B` → `A`"),
        ("#define F(x) F(x)\n#if F(1)\n#endif", 2, "without end"),
        (&format!("{doubling}const a = M0;"), 61, "expand to over"),
        ("#define F(x) x\nconst a = F(1, 2);", 2, "`F(x)`"),
        ("#define F(x) x\nconst a = F(1;", 2, "`F(x)`"),
        ("#define BAD missing\n\nconst a = BAD;", 3, "`missing`"),
        ("#if 0\n\n#else\nconst a = missing;\n#endif", 4, "`missing`"),
        ("\n#version 450", 2, "unknown directive `#version`"),
    ];
    let main = main_using("#import lib", "1");
    for (lib, line, words) in cases {
        let error = Project::new(&[("main.wgsl", &main), ("lib.wgsl", lib)]).error();

        assert_error(&error, &format!("lib.wgsl:{line}"), words);
    }
}

#[test]
fn headers_with_guards_may_include_each_other() {
    let a = "#ifndef A\n#define A\n#import b\na\n#endif";
    let b = "#pragma once\n#import a\n#import b\nb";

    assert_means(Project::new(&[("main.wgsl", "#import a"), ("a.wgsl", a), ("b.wgsl", b)]), "b a");
}

#[test]
fn a_prelude_goes_in_front_but_for_enable() {
    let files = [("fx/main.wgsl", "enable f16; const c = N;"), ("a.wgsl", "#define N 3\nfn a() {}"), ("b.wgsl", "b;")];
    let project = |prelude: [&str; 3]| Project::new(&files).with(|it| it.prelude = prelude.map(Into::into).into());

    assert_means(project(["a.wgsl", "b.wgsl", "fx/main.wgsl"]), "enable f16; fn a() {} b; const c = 3;");
    assert!(project(["a.wgsl", "gone.wgsl", "b.wgsl"]).link().unwrap_err()[0].message.contains("`gone.wgsl`"));
}

#[test]
fn directives_and_wesl_mix() {
    let main = main_using("#import lib\nimport package::math::answer;", "answer() + constants::N + own");
    let math = "#import lib\n#if N > 1\n@if(N) fn answer() -> u32 { return 4240 + own; }\n#endif";
    let project =
        |lib| Project::new(&[("main.wesl", &main), ("math.wesl", math), ("lib.wgsl", lib)]).defining("N", "2");

    assert!(assembly(&mut project("const own = N;")).contains("4242"));
    assert_error(&project("\n\nconst own = missing;").error(), "lib.wgsl:3", "`missing`");
}

#[test]
fn debug_lines_are_in_the_included_file() {
    let main = main_using("#import lib", "answer()");
    let lib = "#if 0\n#endif\n\n\n\n\nfn answer() -> u32 { return out + 1; }";
    let mut project = Project::new(&[("main.wgsl", &main), ("lib.wgsl", lib)]).with(|it| it.debug = DebugInfo::Lines);

    let text = spirv::disassemble(&project.compile().spirv);

    let name = text.lines().find(|line| line.ends_with("OpString \"lib.wgsl\"")).unwrap().split_whitespace().next();
    assert!(text.contains(&format!("OpLine {} 7 ", name.unwrap())), "{text}");
}

#[test]
fn wgsl_output_has_no_directives() {
    let main = main_using("#import lib\n#define ONE 1", "answer() + ONE");
    let mut project = Project::new(&[("main.wgsl", &main), ("lib.wgsl", ANSWER)]).with(|it| it.emit = vec![Emit::Wgsl]);

    let text = project.compile().standalone.unwrap().unwrap().text(&Default::default());

    assert_means(Project::of(&text), &main_using(ANSWER, "answer() + 1"));
}
