//! `SHADERD_RECORD`, and warming another checkout from its list.

use crate::calls::*;
use serde_json::{Value, json};

fn checkout() -> Sandbox {
    Sandbox::with(&[
        ("src/a.comp", &storing_k(&format!("{INCLUDES}\n#include \"near.h\"\n#include <far.h>"))),
        ("src/near.h", "int near() { return 1; }"),
        ("inc/far.h", "#define K (near() * VALUE)"),
        ("limits", "MaxLights 3"),
    ])
}

fn build(sandbox: &Sandbox) {
    let calls = [
        (GLSLC, "-O -I../../inc -DVALUE=4001 ../../src/a.comp -o a.spv"),
        (GLSLC, "-O -I../../inc -DVALUE=4001 ../../src/a.comp -o same.spv -MD"),
        (GLSLC, "-g -I ../../inc -DVALUE=4002 ../../src/a.comp -flimit-file ../../limits"),
        (GLSLC, "-S -IROOT/inc -DVALUE=4003 ROOT/src/a.comp"),
        (GLSLANG, "-V -gVS -I../../inc -DVALUE=4004 ../../src/a.comp"),
    ];
    std::fs::create_dir_all(sandbox.path("build/debug")).unwrap();
    for (program, arguments) in calls {
        let arguments = arguments.split(' ').map(|argument| argument.replace("ROOT", sandbox.root.to_str().unwrap()));
        sandbox.command(program).args(arguments).current_dir(sandbox.path("build/debug")).ran().ok();
    }
}

#[test]
fn a_list_warms_a_checkout_elsewhere_that_has_no_build_folder() {
    let mut first = checkout();
    first.set("SHADERD_RECORD", first.path("calls.jsonl"));
    build(&first);
    first.glslc("--version").ok();
    first.glslc("a.hlsl").exits(1);
    for source in ["-", "/dev/stdin"] {
        first.call(GLSLC, &format!("-fshader-stage=comp {source}")).fed(storing(4005).as_bytes()).ok();
    }
    let second = checkout();
    second.write("calls.jsonl", first.read("calls.jsonl"));

    assert_eq!(
        second.ctl("warm --json --commands project/calls.jsonl").current_dir(second.home.path()).ran().ok().counts(),
        (4, 0)
    );
    build(&second);

    assert_eq!((second.counter("misses"), second.counter("hits_inputs")), (4, 5));
}

#[test]
fn calls_at_once_each_add_one_whole_line() {
    let mut sandbox = Sandbox::with(&[("build/keep", "")]);
    sandbox.link(&sandbox.root, "alias");
    sandbox.set("SHADERD_RECORD", sandbox.path("alias/calls.jsonl"));
    let long = format!("-DTEXT=\"$HOME\n{}", "x".repeat(20_000));

    let start = |_| {
        let mut command = sandbox.call(GLSLC, "--version");
        command.arg(sandbox.path("alias/a.comp")).arg(&long).current_dir(sandbox.path("build")).started()
    };
    (0..16).map(start).collect::<Vec<_>>().into_iter().for_each(|call| drop(call.finish().ok()));

    let lines: Vec<Value> =
        sandbox.text("calls.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let args = ["--version", "${root}/a.comp", &long.replace('$', "$$")];
    assert_eq!(lines, vec![json!({"version": 1, "tool": "glslc", "dir": "${root}/build", "args": args}); 16]);
}

#[test]
fn a_list_that_cannot_be_written_or_read_is_named() {
    let mut sandbox = Sandbox::with(&[("newer", "{\"version\":2}"), ("cut", "\n{\"version\":1,")]);
    sandbox.run("warm --commands newer").exits(2).says(&["newer:1", "format 2"]);
    sandbox.run("warm --commands cut").exits(2).says(&["cut:2", "SHADERD_RECORD"]);

    sandbox.set("SHADERD_RECORD", "nowhere/calls");

    sandbox.glslc("a.comp").exits(1).says(&["nowhere/calls"]);
}
