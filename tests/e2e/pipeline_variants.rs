//! Which variants of a pipeline's shaders are checked together.

use crate::support::*;

/// The vertex shader writes its varying, and the fragment shader reads it, where these conditions hold.
fn build(writes: &str, reads: &str, vertex_variants: &str, fragment_variants: &str) -> Ran {
    let shader = |condition: &str, way: &str, code: &str| {
        format!(
            "#version 450\n#if {condition}\nlayout(location = 0) {way} float fog;\n#endif\nvoid main() {{\n#if {condition}\n{code};\n#endif\n}}"
        )
    };
    let project = format!(
        "pipeline = [{{ shaders = ['a.vert', 'a.frag'] }}]
         [[group]]\nsources = ['a.vert']\n{vertex_variants}\n[[group]]\nsources = ['a.frag']\n{fragment_variants}"
    );
    let (vertex, fragment) = (shader(writes, "out", "fog = 1"), shader(reads, "in", "gl_FragDepth = fog"));
    Sandbox::with(&[("shaderd.toml", &project), ("a.vert", &vertex), ("a.frag", &fragment)]).run("build")
}

#[test]
fn independent_variants_are_checked_in_every_combination() {
    let ran = build("SKIN == 0", "FOG == 1", "matrix.defines.SKIN = [0, 1]", "matrix.defines.FOG = [0, 1]");

    ran.exits(1).says(&["does not write", "a.vert [SKIN-1], a.frag [FOG-1]", "1 failed"]);
}

#[test]
fn variants_pair_up_by_the_defines_that_both_vary() {
    let (vertex, fragment) = ("matrix.defines.N = [false, true]", "matrix.defines = { N = [false, true], Q = [1, 2] }");

    build("defined(N)", "defined(N)", vertex, fragment).ok();
    build("defined(N)", "defined(N)", vertex, "matrix.defines.N = [true]").ok();
    build("defined(N)", "Q == 2", vertex, fragment).exits(1).says(&["a.frag [Q-2]"]);
}

#[test]
fn a_named_variant_pairs_with_its_namesake_or_else_the_plain_shader() {
    let vertex = "variant = [{ name = '' }, { name = 'fog', defines.WRITES = 1 }]";
    let fragment = |name| format!("variant = [{{ name = '' }}, {{ name = '{name}', defines.READS = 1 }}]");

    build("defined(WRITES)", "defined(READS)", vertex, &fragment("fog")).ok();
    build("defined(WRITES)", "defined(READS)", vertex, &fragment("mist")).exits(1).says(&["a.frag [mist]"]);
    let [one, other] = [1, 2].map(|value| format!("variant = [{{ name = 'high', defines.Q = {value} }}]"));
    build("0", "1", &one, &other).exits(1).says(&["does not write"]);
}

#[test]
fn a_variant_with_no_partner_is_named() {
    build("1", "1", "matrix.defines.N = [1, 2]", "matrix.defines.N = [1, 2, 3]")
        .ok()
        .says(&["a.frag [N-3]", "not checked"]);
}

#[test]
fn entry_points_that_are_built_apart_are_checked_together() {
    let shader = "@vertex fn vs() -> @builtin(position) vec4f { return vec4f(); }
        @fragment fn fs(@location(3) fog: f32) -> @location(0) f32 { return fog; }";
    let project =
        "pipeline = [{ shaders = ['a.wgsl'] }]\ngroup = [{ sources = ['a.wgsl'], matrix.entries = ['vs', 'fs'] }]";

    Sandbox::with(&[("shaderd.toml", project), ("a.wgsl", shader)]).run("build").exits(1).says(&["location 3"]);
}

#[test]
fn entry_points_of_one_stage_are_alternatives() {
    let vertex = "struct Lit { @builtin(position) at: vec4f, @location(0) fog: f32 }
        @vertex fn lit() -> Lit { return Lit(); }
        @vertex fn flat() -> @builtin(position) vec4f { return vec4f(); }";
    let fragment = |flat| {
        format!("@fragment fn lit(@location(0) fog: f32) -> @location(0) f32 {{ return fog; }} @fragment fn {flat}")
    };
    for variants in [
        "matrix.entries = ['lit', 'flat']",
        "variant = [{ name = 'x', entry = 'lit' }, { name = 'y', entry = 'flat' }]",
    ] {
        let project =
            format!("pipeline = [{{ shaders = ['v.wgsl', 'f.wgsl'] }}]\n[[group]]\nsources = ['*']\n{variants}");
        let sandbox =
            Sandbox::with(&[("shaderd.toml", &project), ("v.wgsl", vertex), ("f.wgsl", &fragment("flat() {}"))]);
        assert_eq!(sandbox.run("build").ok().stderr, "");

        sandbox.write("f.wgsl", fragment("flat(@location(0) fog: f32) -> @location(0) f32 { return fog; }"));
        sandbox.run("build").exits(1).says(&["does not write"]);
    }
}
