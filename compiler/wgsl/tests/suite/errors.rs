//! Broken shaders stay broken under the repairs, and each error has its place and its cause.

use crate::project::{Project, assert_error};

/// The code goes on line 2.
fn error_in(code: &str) -> String {
    Project::of(&format!("enable subgroups;\n{code}\n@compute @workgroup_size(1) fn main() {{}}")).error()
}

#[test]
fn repairs_accept_no_broken_shader() {
    let cases = [
        ("requires swizzle_assignment @fragment fn f() {}", "expected"),
        ("fn f() { _ = 1 / 0; }", "Division by zero"),
        ("fn f(a: u32) { let b = a; _ = b / 0; }", "Division by zero"),
        ("fn f(a: u32) { _ = a << 32; }", "Shift amount"),
        ("fn f(a: u32) { var i = 0; --i; }", "found \"--\""),
        ("fn f() { var v = vec2f(); v.xx = v; }", "left-hand side"),
        ("fn f() { let v = vec2f(); v.yx = v; }", "left-hand side"),
        ("fn f(a: bool) -> u32 { if a { return 1; } }", "`f` can reach its end"),
        ("fn f(a: bool) -> u32 { loop { if a { break; } } }", "`f` can reach its end"),
        ("fn f() -> u32 { loop { continuing { break if true; } } }", "`f` can reach its end"),
        ("fn f() -> u32 { return; }", "`return`"),
        ("fn f() { _ = subgroupShuffle(1u, 0.5f); }", "`f32`"),
        ("fn f() { @diagnostic(loud, derivative_uniformity) {} }", "severity"),
        ("const_assert (1 + 1) == 3;", "const_assert"),
        ("const N = bitcast<f32>(0x7fc00000u);", "finite"),
        ("const N = smoothstep(1, 1, 1);", "finite"),
        ("var<private> v: vec2u; fn g(p: ptr<workgroup, vec2u>) {} fn f() { g(&v); }", "ptr<workgroup"),
        ("fn f() { var v = vec2f(); v.zyx.yz = v; }", "accessor"),
        ("const N = vec4f(vec2i(), 1, 2);", "f32"),
        ("const N = vec4(vec2(), 1);", "expects 4 components"),
        ("const N = mix(1u, 2, 3);", "wrong type"),
        ("const N = mix(M, 1, 2); const M = mix(N, 1, 2);", "cyclic"),
        ("const N = bitcast<u32>(vec2<u32, u32>(1, 2).x);", "template"),
        ("fn f() { let text = \"a\"; }", "String"),
        ("const K = 1.0; fn f(K: f32) { const M = mix(K, 2, 3); }", "const"),
    ];
    for (code, words) in cases {
        let error = error_in(code);

        assert_error(&error, "main.wgsl:2", words);
        assert!(!error.contains("limit of shaderd"), "{error}");
    }
}

#[test]
fn validation_errors_speak_wgsl_and_have_a_line() {
    let cases = [
        ("fn f(a: vec2f, b: u32) { _ = a + vec2(b); }", "with `vec2<f32>` and `vec2<u32>`"),
        ("fn f(a: f32) { if a {} }", "condition is not a boolean"),
        ("@vertex fn v() -> vec4f { return vec4f(); }", "must all have bindings"),
    ];
    for (code, words) in cases {
        assert_error(&error_in(code), "main.wgsl:2", words);
    }
}

#[test]
fn a_syntax_error_is_not_blamed_on_what_a_repair_would_mend() {
    assert_error(&error_in("fn f(a: i32) { _ = a--a;\n let b = ; }"), "main.wgsl:3", "`;`");
}

#[test]
fn columns_count_characters_of_the_text_as_written() {
    let mut project = Project::of("fn f(é: i32) { _ = é--é + missing; }");

    let error = project.link().unwrap().compile(&project.options).unwrap_err().remove(0);

    assert_eq!((error.line, error.column), (Some(1), Some(27)));
}

#[test]
fn what_we_cannot_compile_is_our_fault() {
    let shaders = [
        "override a = 1.0; override b = mix(a, 2, 0.5); @compute @workgroup_size(u32(b)) fn main() {}",
        "requires uniform_buffer_standard_layout; @compute @workgroup_size(1) fn main() {}",
    ];
    for shader in shaders {
        let error = Project::of(shader).error();

        assert!(error.contains("limit of shaderd"), "{error}");
    }
}

#[test]
fn a_library_cannot_be_compiled_alone() {
    assert_error(&Project::of("fn helper() {}").error(), "main.wgsl", "no entry point");
}

#[test]
fn other_tools_directives_are_shown_in_wesl() {
    let cases = [
        ("#import bevy_pbr::mesh::{Mesh, Vertex}", "`import bevy_pbr::mesh::{Mesh, Vertex};`"),
        ("#import \"lib/fog.wgsl\"::thicken", "`import package::lib::fog::thicken;`"),
        ("#import \"lib/fog.wgsl\" as mist", "`import package::lib::fog as mist;`"),
        ("#define_import_path fog", "remove it"),
        ("const N = #{COUNT};", "`constants::COUNT`"),
        ("var t: texture_storage_2d<##FORMAT##, write>;", "just `FORMAT`"),
    ];
    for (line, words) in cases {
        assert_error(&error_in(line), "main.wgsl:2", words);
    }
}
