//! The drop-ins against the compilers that they stand in for, which must hold the same glslang.

use crate::calls::*;

fn agree(ours: &str, real: &str, common: &str, cases: &[&str]) {
    let source = UNBOUND.replacen('\n', &format!("\n{INCLUDES}\n#include \"near.h\"\n"), 1);
    let sandbox = Sandbox::with(&[
        ("a.frag", &source),
        ("near.h", &format!("#include <far.h>\n#ifdef NOISY\n{WARNS}\n#endif\n")),
        ("inc/far.h", "#ifdef BROKEN\n#error broken\n#endif\nfloat far() { return 2.0; }\n"),
    ]);
    for flags in cases {
        let [expected, found] = [sandbox.tool(real), sandbox.tool(ours)].map(|mut command| {
            sandbox.write("out", "");
            let ran = command.args(format!("{common} {flags} -Iinc a.frag -o out").split_whitespace()).ran();
            // glslang follows an error with more of its own making.
            let messages: Vec<_> = ran.stderr.lines().take(2).map(|line| line.trim_end().to_owned()).collect();
            (ran.code, ran.stdout, messages, sandbox.read("out"))
        });

        assert_eq!(found, expected, "{flags}");
    }
    assert_eq!(sandbox.counter("handed_over"), 0);
}

#[test]
#[ignore = "needs a current glslc"]
fn glslc_gives_the_same_bytes_and_messages() {
    let cases = [
        "",
        "-g -DNOISY",
        "-DBROKEN",
        "-E",
        "-O",
        "-Os -g --target-env=vulkan1.2",
        "-S --target-env=vulkan1.3",
        "-mfmt=c -fnan-clamp -fubo-binding-base 4",
        "-mfmt=num --target-spv=spv1.4",
    ];
    agree(GLSLC, "glslc", "-fauto-bind-uniforms -fauto-map-locations", &cases);
}

#[test]
#[ignore = "needs a current glslangValidator"]
fn glslang_gives_the_same_bytes_and_messages() {
    let cases = [
        "",
        "-g -DNOISY -DX=1 -UX -P//text",
        "-DBROKEN",
        "-Os",
        "-g0 --quiet --vn sky",
        "-x --auto-sampled-textures -e start",
        "-g --target-env vulkan1.1 --ssb 3 --stb frag 10 0 --rsb 2 --nan-clamp --bindings-per-resource-type",
    ];
    agree(GLSLANG, "glslangValidator", "-V --amb --aml", &cases);
}
