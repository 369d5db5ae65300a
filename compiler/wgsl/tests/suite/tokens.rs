//! What can be told about a shader without compiling it.

use crate::project::Project;
use shaderd_wgsl::mentions_entry_point;

#[test]
fn tokens_differ_when_the_meaning_may() {
    let cases = [
        ("f(a, b);", "f( a,\n\tb ) ; // #import x", true),
        ("a + b", "a /* one /* nested */ more */ +\r\n b", true),
        ("a", "// a line can end like this\u{2028}a", true),
        ("a b", "a/**/b", true),
        ("ab", "a/**/b", false),
        ("a--b", "a- -b", false),
        ("a>>b", "a> >b", false),
        ("1e+5", "1e +5", false),
        ("a", "a /* unclosed", false),
        ("a\u{b}\u{200e}b", "a b", true),
        (r#"f("a b")"#, r#"f( "a b" /* " */)"#, true),
        (r#"f("a b")"#, r#"f("a  b")"#, false),
        (r#"f("a, b")"#, r#"f("a,b")"#, false),
        (r#"f("a/*1*/")"#, r#"f("a/*2*/")"#, false),
        ("f(\"\\\" // 1\")", "f(\"\\\" // 2\")", false),
    ];
    for (one, other, equal) in cases {
        assert_eq!(Project::of(one).tokens() == Project::of(other).tokens(), equal, "{one:?} and {other:?}");
    }
}

#[test]
fn comments_and_layout_change_no_byte_of_the_output() {
    let note = " // subgroupBarrier continuing discard frexp f16 @align(4) vec4(vec2(), 1, 2) -1 >> 64\n\n";
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/repairs")).unwrap() {
        let shader = std::fs::read_to_string(file.unwrap().path()).unwrap();
        let spaced = shader.replace('\n', note).replace('(', " ( /* ) */ ").replace('[', " [ ");

        assert_eq!(Project::of(&shader).tokens(), Project::of(&spaced).tokens(), "{shader}");
        assert_eq!(Project::of(&shader).compile().spirv, Project::of(&spaced).compile().spirv, "{shader}");
    }
}

#[test]
fn entry_points_are_seen_without_parsing() {
    let cases = [
        ("@fragment fn f(", true),
        ("@ /* gap */ compute", true),
        ("// @vertex\n/* @fragment */ fn f() {}", false),
        ("fn vertex(@vertex_like compute: u32)", false),
        ("@Fragmnet fn main() {}", true),
        ("@kernel @workgroup_size(1) fn main() {}", true),
        ("[[stage(vertex)]] fn main() {}", true),
        ("@must_use fn f() -> u32 { return table[stage]; }", false),
    ];
    for (text, expected) in cases {
        assert_eq!(mentions_entry_point(text), expected, "{text}");
    }
}

#[test]
fn an_entry_point_under_a_false_condition_is_none() {
    let project = || Project::of("@if(DRAW) @fragment fn main() {}");

    assert!(!project().link().unwrap().has_entry_point());
    assert!(project().defining("DRAW", "").link().unwrap().has_entry_point());
}
