//! Whatever was compiled before, a call gives the result of today's inputs.

use crate::calls::*;
use std::sync::atomic::{AtomicBool, Ordering};

#[test]
fn every_change_to_what_an_include_finds_is_seen() {
    let sandbox = Sandbox::with(&[("src/a.comp", &storing_k("#include \"outer.h\""))]);
    let call = "-Ifirst -I second src/a.comp";
    sandbox.glslc(call).exits(1).says(&["src/a.comp:2: error", "outer.h"]);
    sandbox.write("second/outer.h", "#include \"k.h\"");
    let steps = [
        ("second/k.h", 4001),
        ("second/k.h", 4002),
        ("second/k.h", 4001),
        ("first/outer.h", 4003),
        ("src/outer.h", 4004),
    ];
    for (path, value) in steps {
        sandbox.write(path, format!("#define K {value}"));

        assert_eq!(stored(&sandbox.module(call)), value, "{path}");
    }

    std::fs::remove_file(sandbox.path("src/outer.h")).unwrap();
    assert_eq!(stored(&sandbox.module(call)), 4003);
}

#[test]
fn saves_during_compiles_never_file_one_version_under_another() {
    let sandbox = Sandbox::with(&[("a.comp", &storing_k("#include \"k.h\"\nconst int round = ROUND;")), ("k.h", "")]);
    let save = |value: u32| sandbox.save("k.h", format!("#define K {value}"));
    save(4001);
    let is_done = AtomicBool::new(false);
    std::thread::scope(|threads| {
        threads.spawn(|| (4001..4003).cycle().take_while(|_| !is_done.load(Ordering::Relaxed)).for_each(save));
        (0..8).for_each(|round| drop(sandbox.glslc(&format!("-DROUND={round} a.comp"))));
        is_done.store(true, Ordering::Relaxed);
    });

    for value in [4001, 4002] {
        save(value);
        (0..8).for_each(|round| assert_eq!(stored(&sandbox.module(&format!("-DROUND={round} a.comp"))), value));
    }
}

#[test]
fn awkward_sources_and_headers_compile() {
    let utf16 = |text: &str| "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let guarded = "#ifndef SEEN\n#define SEEN\n#include \"k.h\"\n#define K 4001\n#endif";
    let headers: [Vec<u8>; 5] = [
        "\u{feff}#define K 4001\n".into(),
        "#define K 4001 // and no line break".into(),
        b"/* caf\xe9 \x83\x5c */\r\n#define K 4001\r\n".into(),
        utf16("#define K 4001\n"),
        guarded.into(),
    ];
    let sandbox = Sandbox::with(&[("a.comp", &format!("\u{feff}{}", storing_k("#include \"k.h\"")))]);
    for header in headers {
        sandbox.write("k.h", &header);

        assert_eq!(stored(&sandbox.module("a.comp")), 4001, "{}", header.escape_ascii());
    }
}

#[test]
fn an_include_cycle_is_an_error_that_harms_no_later_call() {
    let source = storing_k(&format!("{INCLUDES}\n#include \"ping.h\""));
    let sandbox =
        Sandbox::with(&[("a.comp", &source), ("ping.h", "#include \"pong.h\""), ("pong.h", "#include \"ping.h\"")]);

    sandbox.glslc("a.comp").exits(1).says(&["ng.h:1: error", "include guards"]);
    sandbox.glslang("-V a.comp").exits(2).says(&["ng.h:1:", "include guards"]);

    sandbox.write("pong.h", "#define K 4001");
    assert_eq!(stored(&sandbox.module("a.comp")), 4001);
}

#[test]
fn pragmas_reach_the_compiler_and_the_key() {
    let sandbox = Sandbox::new();
    for (pragma, is_invariant) in [("", false), ("#pragma STDGL invariant(all)", true), ("", false)] {
        sandbox.write(
            "a.vert",
            format!("#version 450\n{pragma}\nlayout(location = 0) out float a;\nvoid main() {{ a = 1; }}"),
        );
        assert_eq!(!decorations(&sandbox.module("a.vert"), INVARIANT).is_empty(), is_invariant);
    }

    sandbox.write("a.comp", storing_k("#pragma once\n#define K 4001"));
    sandbox.glslc("a.comp").ok().says(&["a.comp:2: warning", "pragma once"]);
}

#[test]
fn debug_information_has_this_call_s_paths_and_comments() {
    let sandbox = Sandbox::new();
    for (folder, remark) in [("north", "draft"), ("south", "draft"), ("south", "final")] {
        sandbox.write(format!("{folder}/a.comp"), storing_k("#include \"k.h\"\n#define K pick()"));
        sandbox.write(format!("{folder}/k.h"), format!("int pick() {{ return 4001; }} // {remark}"));

        let module = sandbox.module(&format!("-g {folder}/a.comp"));

        assert!(holds(&module, &format!("{folder}/k.h")) && holds(&module, remark));
        assert_eq!(holds(&module, "north"), folder == "north");
    }
}

#[test]
fn a_limit_file_is_read_on_every_call() {
    let sandbox = Sandbox::with(&[("a.comp", &storing_k("layout(local_size_z = 16) in;\n#define K 4001"))]);
    for (limit, code) in [(16, 0), (8, 1), (32, 0)] {
        sandbox.write("limits", format!("whileLoops 1\nMaxComputeWorkGroupSizeZ {limit}\n"));

        sandbox.glslc("-flimit-file limits a.comp").exits(code);
    }
}

#[test]
fn the_drop_ins_and_shaderctl_share_a_cache_but_not_a_project_file() {
    let sandbox = Sandbox::with(&[("a.comp", &storing_k("#ifndef K\n#define K 4001\n#endif"))]);
    sandbox.run("compile a.comp -o a.spv -O --target-env=vulkan1.2").ok();
    sandbox.write("shaderd.toml", "not even TOML");

    assert_eq!(sandbox.module("a.comp -O --target-env=vulkan1.2"), sandbox.read("a.spv"));
    assert_eq!(sandbox.counter("misses"), 1);
}
