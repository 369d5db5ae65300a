//! Calls that only the real compiler can serve, and links that have its name.

use crate::calls::*;

const REAL: &str = "printf '[%s]' \"$@\"; while read -r line; do echo \"$line\"; done; echo grumble >&2; exit 7";

fn with_path(folders: &[&str]) -> Sandbox {
    let mut sandbox = Sandbox::with(&[("a.comp", &storing(4001))]);
    sandbox.set("PATH", std::env::join_paths(folders.iter().map(|folder| sandbox.path(folder))).unwrap());
    sandbox
}

const LACKED: [(&str, &str, &str); 9] = [
    (GLSLC, "a.hlsl", "HLSL"),
    (GLSLC, "-x hlsl -", "HLSL"),
    (GLSLC, "a.comp -fhlsl-iomap", "-fhlsl-iomap"),
    (GLSLC, "a.comp --from-the-future", "--from-the-future"),
    (GLSLANG, "-V -D a.comp", "HLSL"),
    (GLSLANG, "-V a.comp.hlsl", "HLSL"),
    (GLSLANG, "-V -R a.comp", "-R"),
    (GLSLANG, "-V a.comp a.comp", "several files"),
    (GLSLANG, "a.comp", "without -V"),
];

#[test]
fn the_real_compiler_gets_the_whole_call_and_status_counts_it() {
    let sandbox = with_path(&["bin"]);
    sandbox.script("bin/glslc", REAL);
    sandbox.script("bin/glslangValidator", REAL);
    for (program, arguments, _) in LACKED {
        let ran = sandbox.call(program, arguments).fed(b"input\n").exits(7);

        assert_eq!(ran.stdout, format!("[{}]input\n", arguments.replace(' ', "][")));
        assert_eq!(ran.stderr, "grumble\n");
    }
    sandbox.module("a.comp");

    assert_eq!(sandbox.counter("handed_over"), LACKED.len() as u64);
}

#[test]
fn without_a_real_compiler_the_call_fails_and_names_what_is_lacking() {
    let sandbox = with_path(&["bin"]);
    for (program, arguments, lacked) in LACKED {
        sandbox.call(program, arguments).ran().exits(1).says(&[lacked]);
    }
    assert_eq!(sandbox.tree("").len(), 1);
}

#[test]
fn links_copies_and_scripts_that_lead_back_to_us_are_passed_over() {
    let sandbox = with_path(&["link", "copy", "script", "forgiving", "unrunnable", "real"]);
    sandbox.link(GLSLC, "link/glslc");
    sandbox.script("copy/copy", "exec /bin/cp \"$1\" copy/glslc");
    sandbox.call(sandbox.path("copy/copy"), "").arg(GLSLC).ran().ok();
    sandbox.script("script/glslc", &format!("exec '{GLSLC}' -O \"$@\""));
    sandbox.script("forgiving/glslc", &format!("'{GLSLC}' \"$@\" || true"));
    sandbox.write("unrunnable/glslc", "");

    let refused = sandbox.call("glslc", "a.comp -new").ran().exits(1);
    assert_eq!(refused.stderr, "glslc: error: unknown argument: '-new'\n");
    assert_eq!(sandbox.counter("handed_over"), 0);

    sandbox.script("real/glslc", REAL);
    assert_eq!(sandbox.call("glslc", "- -new").fed(b"input\n").exits(7).stdout, "[-][-new]input\n");
    assert_eq!(sandbox.counter("handed_over"), 1);
}

#[test]
fn a_link_s_name_chooses_the_command_line() {
    let sandbox = with_path(&["bin"]);
    let links =
        [(GLSLC, "glslc", ""), (GLSLANG, "glslang", "-V"), (GLSLC, "glslangValidator", "-V"), (GLSLANG, "other", "-V")];
    for (target, name, flags) in links {
        sandbox.link(target, &format!("bin/{name}"));

        sandbox.call(name, &format!("{flags} a.comp -o {name}.spv")).ran().ok();

        assert_eq!(stored(&sandbox.read(format!("{name}.spv"))), 4001);
    }
}
