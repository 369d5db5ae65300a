//! Sources that differ in their tokens never share the second key.

use crate::support::*;

fn shader(lines: &str, expression: &str) -> String {
    format!(
        "#version 450\n#define N 4\n#define M 5\n#define F f\n{lines}\nlayout(binding = 0) buffer Out {{ float value; }};\nvoid main() {{ value = ({expression}); }}\n"
    )
}

#[test]
fn tokens_that_only_print_like_a_number_are_no_hit_on_it() {
    let cases = [
        ("4.", "N."),
        ("4.", "4 ."),
        ("4.", "4/**/."),
        ("4.f", "N.f"),
        ("4.f", "N.F"),
        ("4.5", "N.M"),
        ("4.5", "N. 5"),
        ("4.e1", "N.e1"),
        (".5", ".M"),
        (".5", ". 5"),
        ("4\\\n.", "N."),
        ("4.5", "JOIN(4, 5)"),
    ];
    let sandbox = Sandbox::new();
    let pairs = cases.into_iter().flat_map(|pair| [(pair, false), (pair, true)]);
    for (round, ((number, tokens), is_in_header)) in pairs.enumerate() {
        let compile = |expression| {
            let text = shader(&format!("#define JOIN(a, b) a.b\nconst int ROUND = {round};"), expression);
            sandbox.write("body.glsl", text.strip_prefix("#version 450\n").unwrap());
            sandbox.write("a.comp", if is_in_header { "#version 450\n#include \"body.glsl\"\n" } else { &text });
            sandbox.run("compile a.comp -o a.spv")
        };
        compile(number).ok();

        // Most of these are errors, and `N.e1` is 4 to glslang.
        compile(tokens);

        assert_eq!(sandbox.counter("hits_tokens"), 0, "`{tokens}` after `{number}`");
    }
}

#[test]
fn a_define_on_the_command_line_is_no_way_round() {
    let sandbox = Sandbox::with(&[("a.comp", &shader("", "V"))]);

    sandbox.run("compile a.comp -D V=4. -o a.spv").ok();

    sandbox.run("compile a.comp -D V=N. -o a.spv").exits(1);
}

#[test]
fn pragmas_that_print_alike_keep_their_own_results() {
    let source = "#version 450\n#ifdef APART\n#pragma STDGL invariant(all)\n#else\n#pragma STDGLinvariant(all)\n#endif
        void main() { gl_Position = vec4(1); }";
    let sandbox = Sandbox::with(&[("a.vert", source)]);

    let [apart, joined] =
        ["APART", "JOINED"].map(|name| sandbox.run(&format!("compile a.vert -D {name} -o -")).ok().bytes);

    assert_ne!(apart, joined);
}

#[test]
fn members_and_dotted_file_names_still_reach_the_second_key() {
    let sandbox = Sandbox::with(&[("a.comp", &shader("#include \"lib.v2/k.glsl\"", "K.x + 1.5.x"))]);
    for (comment, counts) in [("one.two", (1, 0)), ("three", (0, 1))] {
        sandbox.write("lib.v2/k.glsl", format!("const vec2 K = vec2(1., .5).yx; // {comment}\n"));

        assert_eq!(sandbox.build(""), counts);
    }
}

#[test]
fn a_stage_pragma_in_a_header_counts_with_debug_information_too() {
    const ENTRY_POINT: u16 = 15;
    const COMPUTE: u32 = 5;
    let sandbox = Sandbox::with(&[
        ("a.vert", "#version 450\n#include \"stage.glsl\"\nvoid main() {}\n"),
        ("stage.glsl", "#pragma shader_stage(compute)\n"),
    ]);

    let module = instructions(&sandbox.run("compile a.vert -g -o -").ok().bytes);

    assert_eq!(module.iter().find(|found| found.0 == ENTRY_POINT).unwrap().1[0], COMPUTE);
}
