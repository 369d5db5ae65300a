//! Imports, conditions and packages.

use crate::{
    project::{Project, assert_error},
    spirv,
};

pub const ANSWER: &str = "fn answer() -> u32 { return 4242; }";

pub fn main_using(imports: &str, value: &str) -> String {
    format!(
        "{imports}
        @group(0) @binding(0) var<storage, read_write> out: u32;
        @compute @workgroup_size(1) fn main() {{ out = {value}; }}"
    )
}

pub fn assembly(project: &mut Project) -> String {
    spirv::disassemble(&project.compile().spirv)
}

#[test]
fn modules_are_found_by_every_kind_of_path() {
    let ui = "import color::mix::answer as inner; fn answer() -> u32 { return inner(); }";
    let cases: [(&str, &[(&str, &str)]); 12] = [
        ("package::lib::math", &[("lib/math.wesl", ANSWER)]),
        ("package::math", &[("math.wgsl", ANSWER)]),
        ("package", &[("package.wesl", ANSWER)]),
        ("super::math", &[("app/fx/math.wesl", ANSWER)]),
        ("super::super::lib::math", &[("app/lib/math.wesl", ANSWER)]),
        ("package::math", &[("app/wesl.toml", "root = \"./fx\""), ("app/fx/math.wesl", ANSWER)]),
        ("package::math", &[("wesl.toml", "dependencies = \"auto\""), ("shaders/math.wesl", ANSWER)]),
        ("package::math", &[("wesl.toml", "[package]\nroot = \"gpu\""), ("gpu/math.wesl", ANSWER)]),
        ("noise::math", &[("packages/noise/math.wesl", ANSWER)]),
        (
            "short::math",
            &[("wesl.toml", "[dependencies]\nshort = { package = \"long\" }"), ("packages/long/math.wesl", ANSWER)],
        ),
        ("package::front", &[("front.wesl", "@publish import super::back::answer;"), ("back.wesl", ANSWER)]),
        (
            "ui::button",
            &[
                ("app/wesl.toml", "[dependencies]\nui = { path = \"../ui\" }"),
                ("ui/wesl.toml", "root = \"src\"\n[dependencies]\ncolor = { path = \"../color\" }"),
                ("ui/src/button.wesl", ui),
                ("color/mix.wesl", ANSWER),
            ],
        ),
    ];
    for (module, files) in cases {
        for main in [
            main_using(&format!("import {module}::answer;"), "answer()"),
            main_using("", &format!("{module}::answer()")),
        ] {
            let mut project = Project::new(&[&[("app/fx/main.wgsl", main.as_str())], files].concat());

            assert!(assembly(&mut project).contains("4242"), "{main}");
        }
    }
}

#[test]
fn plain_wgsl_reads_nothing_and_wesl_only_what_it_uses() {
    let mut plain = Project::of(&main_using("// import package::a::b;", "1"));
    let main = main_using("import package::{used::answer, unused::other};", "answer()");
    let mut linked = Project::new(&[("main.wesl", &main), ("used.wgsl", ANSWER)]);

    plain.compile();
    linked.compile();

    assert_eq!(plain.tried, [""; 0]);
    assert_eq!(linked.tried, ["wesl.toml", "used.wesl", "used.wgsl"]);
}

#[test]
fn files_are_read_in_the_order_of_their_use() {
    let names = ["e", "a", "d", "b", "c"];
    let uses = names.map(|name| format!("fn {name}() -> u32 {{ return super::{name}::answer(); }}")).concat();
    let paths = names.map(|name| format!("{name}.wesl"));
    let files: Vec<_> =
        [("main.wesl", uses.as_str())].into_iter().chain(paths.iter().map(|path| (path.as_str(), ANSWER))).collect();
    let mut project = Project::new(&files);

    project.link().unwrap();

    assert_eq!(project.tried, paths);
}

#[test]
fn only_an_edit_to_what_is_used_changes_the_tokens() {
    let main = main_using("import package::math::answer;", "answer()");
    let tokens = |math: &str| Project::new(&[("main.wesl", &main), ("math.wesl", math)]).tokens();

    assert_eq!(tokens(ANSWER), tokens(&format!("// Note.\nfn spare() {{}}\n{ANSWER}")));
    assert_ne!(tokens(ANSWER), tokens(&ANSWER.replace("4242", "1")));
}

#[test]
fn a_file_reached_by_two_paths_is_one_module() {
    let main = main_using("import package::types::make; import super::types::{read};", "read(make())");
    let types = "struct Box { n: u32 } fn make() -> Box { return Box(1); } fn read(it: Box) -> u32 { return it.n; }";

    let compiled = Project::new(&[("main.wesl", &main), ("types.wesl", types)]).compile();

    assert_eq!(compiled.module.types.iter().filter(|(_, ty)| ty.name.is_some()).count(), 1);
}

#[test]
fn imported_declarations_keep_their_names() {
    let main = main_using("import package::scene::{camera as view, gain};", "view.zoom + gain + package::scene::out");
    let scene = "
        struct Camera { zoom: u32 }
        @group(1) @binding(0) var<uniform> camera: Camera;
        @group(1) @binding(1) var<uniform> out: u32;
        override gain: u32;";
    let mut project = Project::new(&[("main.wesl", &main), ("scene.wesl", scene)]);
    project.options.overrides.insert("gain".into(), "31".into());

    let text = assembly(&mut project);

    for expected in ["\"main\"", "\"Camera\"", "\"camera\"", "\"out\"", "\"out_2\"", " 31"] {
        assert!(text.contains(expected), "{expected} is not in {text}");
    }
}

#[test]
#[ignore = "needs lavapipe"]
fn each_module_has_names_of_its_own() {
    let main = main_using(
        "import package::a; const K = 1u; fn max(x: u32, y: u32) -> u32 { return 0; }",
        "K + a::larger() + max(1, 2)",
    );
    let a = "const K = 20u; fn larger() -> u32 { return max(K, 3); }";

    let compiled = Project::new(&[("main.wesl", &main), ("a.wesl", a)]).compile();

    assert_eq!(spirv::run(&compiled.spirv, 1, &[]), [21]);
}

#[test]
fn linking_changes_no_byte_of_a_shader_that_imports_nothing() {
    let signs = main_using(
        "fn f(x: i32) -> i32 { var y = - - -x; y--; for (; y > 0; y--) {} return y--x; }",
        "u32(f(i32(0x1.8p+4f * 0X1p-1f)))",
    );
    for shader in
        [&signs, include_str!("../repairs/constant_builtins.wgsl"), include_str!("../repairs/explicit_layout.wgsl")]
    {
        let linked = Project::of(&format!("{shader}\n@if(false) const UNUSED = 1;")).compile();

        assert!(linked.spirv == Project::of(shader).compile().spirv, "{shader}");
    }
}

#[test]
fn the_wesl_crate_still_needs_its_workarounds() {
    let reprint = |text: &str| wgsl_parse::parse_str(text).map(|syntax| syntax.to_string());

    assert!(reprint("const a = 0x1p-1f;").is_err(), "hexadecimal floats need no disguise any more");
    assert!(reprint("const a = - -1;").unwrap().contains("--"), "minus signs need no parting any more");
}

#[test]
fn defines_decide_conditions() {
    let main = main_using("@if(FOG && !RAIN) const N = 1111u; @else const N = 2222u;", "N");
    for (value, expected) in
        [("", "1111"), ("1", "1111"), ("true", "1111"), ("16", "1111"), ("0", "2222"), ("false", "2222")]
    {
        let mut project = Project::of(&main).defining("FOG", value).defining("FOR_GLSL", "vec3");

        assert!(assembly(&mut project).contains(expected), "FOG={value}");
    }
    assert!(assembly(&mut Project::of(&main)).contains("2222"));
    assert_error(&Project::of(&main).defining("FOG", "thick").error(), "main.wgsl:1", "neither on nor off");
}

#[test]
fn errors_in_a_module_have_its_file_and_line() {
    let main = main_using("import package::math::answer;", "answer()");
    let cases = [
        ("fn answer() -> u32 {\n  // Note.\n  return 0x10 +\n    missing;\n}", 4, "`missing`"),
        ("fn answer() -> u32 {\n  @if(A) return oops;\n  @elif(!B) return oops;\n  @else return oops;\n}", 3, "`oops`"),
        (
            "fn answer() -> u32 { return f(1, 2); }\nfn f(\n  a: u32,\n  b: Missing,\n) -> u32 { return a; }",
            4,
            "`Missing`",
        ),
        ("struct S {\n  @if(A) a: Gone,\n  @else a: Gone,\n}\nfn answer() -> u32 { return S().a; }", 3, "`Gone`"),
        ("struct S { a: u32 }\nfn answer() -> u32 {\n  return S();\n}", 3, "found `S`"),
        ("fn answer() -> u32 {\n  return out;\n}", 2, "`out`"),
        ("\nfn answer() -> u32 { return 1 }", 2, "`}`"),
        ("\n\nconst_assert 1 > 2;\nfn answer() -> u32 { return 1; }", 3, "const_assert"),
        ("\nenable warp_drive;\nfn answer() -> u32 { return 1; }", 2, "warp_drive"),
        ("\n@if(1 + 1) fn answer() {}", 2, "feature names"),
        ("\n#ifdef FOG", 2, "#endif"),
        ("@if(A) {\n}\n@else {\n  fn answer() -> u32 { return oops; }\n}", 4, "`oops`"),
        ("\n@if(A) {\nfn answer() {}", 2, "never closed"),
        ("\n@if(1 + 1) {}", 2, "feature names"),
        ("\n@else {}", 2, "follows no `@if`"),
        ("\nimport package::gone::it;\nfn answer() -> u32 { return it; }", 2, "`gone.wesl`, `gone.wgsl`"),
    ];
    for (math, line, words) in cases {
        let error = Project::new(&[("main.wesl", &main), ("math.wesl", math)]).error();

        assert_error(&error, &format!("math.wesl:{line}"), words);
    }
}

#[test]
fn a_failed_import_is_blamed_on_the_importer() {
    let cases = [
        ("import package::math::{\n  answer,\n  wrong as it,\n};", 3, "`package::math` has no `wrong`"),
        ("\nimport super::super::gone::it;", 2, "`super::super::gone`"),
        ("\nimport noise::perlin::it;", 2, "shaderd.toml or wesl.toml must name"),
        ("\nimport package::math::it;", 2, "`@publish`"),
    ];
    let math = format!("import package::other::it; {ANSWER}");
    for (imports, line, words) in cases {
        let error = Project::new(&[("main.wesl", &main_using(imports, "it")), ("math.wesl", &math)]).error();

        assert_error(&error, &format!("main.wesl:{line}"), words);
    }
}

#[test]
fn a_broken_manifest_is_an_error_in_that_file() {
    let error = Project::new(&[("main.wesl", &main_using("", "package::a::b")), ("wesl.toml", "\nroot = 3")]).error();

    assert_error(&error, "wesl.toml:2", "expected a string");
}

#[test]
fn modules_may_import_each_other_but_not_recurse() {
    let main = main_using("", "package::a::f()");
    let a = "const K = 4242u; fn f() -> u32 { return package::b::g(); }";
    let project = |b| Project::new(&[("main.wesl", &main), ("a.wesl", a), ("b.wesl", b)]);

    assert!(assembly(&mut project("fn g() -> u32 { return package::a::K; }")).contains("4242"));
    assert!(project("fn g() -> u32 { return package::a::f(); }").error().contains("cyclic"));
}

#[test]
fn conditional_blocks_make_no_scope() {
    let declarations = "
        @if(A) { const N = 1111u; @if(B) { const M = 1u; } @else const M = 2u; }
        @elif(B) const N = 2222u;
        @elif(!C && (true || A)) { import package::math::N; }
        @else { const N = 4444u; }";
    let body = "fn f() -> u32 { @if(A) let n = N; @else { let m = N; let n = m; } return n; }";
    let main = main_using(&format!("{declarations} {body}"), "f()");
    for (defines, expected) in [("A", "1111"), ("AB", "1111"), ("B", "2222"), ("", "3333"), ("C", "4444")] {
        let project = Project::new(&[("main.wesl", &main), ("math.wesl", "const N = 3333u;")]);
        let mut project = defines.chars().fold(project, |project, name| project.defining(&name.to_string(), ""));

        assert!(assembly(&mut project).contains(expected), "{defines}");
    }
}

#[test]
fn defines_are_constants() {
    let main = main_using("import constants::BASE;", "BASE + package::math::MORE");
    let files = [("main.wesl", main.as_str()), ("math.wesl", "\nconst MORE = u32(-constants::MORE);")];
    let project = || Project::new(&files).defining("BASE", "4200u").defining("FOR_GLSL", "vec3(");

    assert!(assembly(&mut project().defining("MORE", "-42.0")).contains("4242"));
    assert_error(&project().error(), "math.wesl:2", "-D MORE=NUMBER");
}
