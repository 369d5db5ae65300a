//! Each of glslc's flags has its effect, and gets a result of its own from the cache.

use crate::calls::*;

const EMPTY: &str = "#version 450\nvoid main() { int spare_name = 1; }\n";

#[test]
fn flags_choose_the_stage_version_and_optimisation() {
    const OP_ENTRY_POINT: u16 = 15;
    let (vertex, fragment, compute) = (0, 4, 5);
    let cases = [
        ("a.vert", vertex, 0, true),
        ("a.frag", fragment, 0, true),
        ("-fshader-stage=compute a.vert", compute, 0, true),
        ("a.vert -fshader-stage=compute", vertex, 0, true),
        ("a.vert --target-env=vulkan1.2", vertex, 5, true),
        ("a.vert --target-spv=spv1.4", vertex, 4, true),
        ("a.vert -O -O0", vertex, 0, true),
        ("a.vert -O0 -O", vertex, 0, false),
        ("a.vert -Os", vertex, 0, false),
    ];
    let sandbox = Sandbox::with(&[("a.vert", EMPTY), ("a.frag", EMPTY)]);
    for (arguments, stage, minor_version, has_names) in cases {
        let module = sandbox.module(arguments);

        let entry = instructions(&module).into_iter().find(|(opcode, _)| *opcode == OP_ENTRY_POINT).unwrap();
        let found = (entry.1[0], module[5], holds(&module, "spare_name"));
        assert_eq!(found, (stage, minor_version, has_names), "{arguments}");
    }
}

#[test]
fn the_last_define_wins_and_a_bare_one_is_empty() {
    let sandbox = Sandbox::with(&[("a.comp", &storing_k("#define K (BLANK VALUE)"))]);

    assert_eq!(stored(&sandbox.module("-DVALUE=4001 -DBLANK -DVALUE=4002 a.comp")), 4002);
}

#[test]
fn a_forced_version_outranks_the_source_s() {
    let sandbox = Sandbox::with(&[
        ("a.comp", &storing_k("#include \"k.h\"").replace("450", "140")),
        ("k.h", "#define K (__VERSION__ * 10)"),
    ]);

    assert_eq!(stored(&sandbox.module("-w -std=430core a.comp")), 4300);
    sandbox.glslc("-E -std=430core a.comp").ok().says(&["#line 1 \"a.comp\"", "(430 * 10)"]);
}

#[test]
fn every_format_holds_the_same_module() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001))]);
    let module = sandbox.module("a.comp");
    let text = |flag: &str| String::from_utf8(sandbox.module(&format!("{flag} a.comp"))).unwrap();

    let numbers = text("-mfmt=num");
    let words = numbers.split(',').map(|word| u32::from_str_radix(&word.trim()[2..], 16).unwrap());
    assert_eq!(words.flat_map(u32::to_le_bytes).collect::<Vec<_>>(), module);
    assert_eq!(text("-mfmt=c"), format!("{{{}}}\n", numbers.trim_end()));

    sandbox.write("a.spvasm", text("-S"));
    assert_eq!(stored(&sandbox.module("a.spvasm")), 4001);
    sandbox.write("b.comp", text("-E"));
    assert_eq!(sandbox.module("b.comp"), module);
}

#[test]
fn bindings_and_locations_are_assigned_on_request() {
    let sandbox = Sandbox::with(&[("a.frag", UNBOUND)]);
    sandbox.glslc("a.frag").exits(1);
    let cases: [(&str, &[u32]); 3] = [
        ("", &[0, 1, 2]),
        ("-ftexture-binding-base 0x10 -fsampler-binding-base frag 20 -fubo-binding-base vert 30", &[0, 16, 20]),
        ("-fauto-combined-image-sampler", &[0, 1]),
    ];
    for (flags, bindings) in cases {
        let module = sandbox.module(&format!("-fauto-bind-uniforms -fauto-map-locations {flags} a.frag"));

        assert_eq!(decorations(&module, BINDING), bindings, "{flags}");
        assert_eq!(decorations(&module, LOCATION), [0, 0]);
    }
}

#[test]
fn each_flag_about_code_changes_the_module() {
    let source = "#version 450
        layout(binding = 0) uniform Used { float scale; vec3 offset; };
        layout(binding = 1) uniform Spare { float spare; };
        void main() { gl_Position = vec4(max(offset, scale), 1); }";
    let flags =
        ["", "-fnan-clamp", "-fhlsl-offsets", "-fpreserve-bindings", "-finvert-y", "-g", "-g -fentry-point=start"];
    let sandbox = Sandbox::with(&[("a.vert", source)]);

    let modules = flags.map(|flag| sandbox.module(&format!("-O {flag} a.vert")));

    assert_eq!(std::collections::BTreeSet::from(modules).len(), flags.len());
}
