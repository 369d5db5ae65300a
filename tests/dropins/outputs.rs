//! Where the bytes go, and what a failure leaves.

use crate::calls::*;
use rustix::fs::{CWD, Mode};

#[test]
fn outputs_get_glslc_s_names() {
    let staged = storing_k("#pragma shader_stage(compute)\n#define K 4001");
    let rays = "#version 460\n#extension GL_EXT_ray_tracing : require\nvoid main() {}";
    let cases: [(&str, &[&str]); 6] = [
        ("src/a.comp", &["a.spv"]),
        ("-c src/a.comp src/b.glsl", &["a.comp.spv", "b.spv"]),
        ("-c --target-env=vulkan1.2 src/c.rgen", &["c.spv"]),
        ("-S -c -MD src/a.comp", &["a.comp.spvasm", "a.comp.spvasm.d"]),
        ("-MD src/a.comp -ojoined", &["joined", "joined.d"]),
        ("-E src/a.comp", &[]),
    ];
    let sandbox = Sandbox::with(&[("src/a.comp", &staged), ("src/b.glsl", &staged), ("src/c.rgen", rays)]);
    for (arguments, expected) in cases {
        sandbox.glslc(arguments).ok();

        let made: Vec<_> = sandbox.tree("").into_keys().filter(|path| !path.starts_with("src")).collect();
        assert_eq!(made, expected.iter().map(std::path::PathBuf::from).collect::<Vec<_>>(), "{arguments}");
        made.iter().for_each(|path| std::fs::remove_file(sandbox.path(path)).unwrap());
    }
}

#[test]
fn a_hit_gives_a_new_date_and_a_failure_changes_nothing() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001)), ("bad.comp", &storing_k("")), ("out/keep", "")]);
    for (program, flags) in [(GLSLC, "-MD -MF out/a.d"), (GLSLANG, "-V --depfile out/a.d")] {
        let compile = |source: &str| sandbox.call(program, &format!("{flags} {source} -o out/a.spv")).ran();
        compile("a.comp").ok();
        sandbox.edit("a.comp", storing(4001));
        compile("a.comp").ok();
        assert!(sandbox.date("out/a.spv") > sandbox.date("a.comp"));
        let before = (sandbox.tree("out"), sandbox.date("out/a.spv"));
        sandbox.tick();

        assert_ne!(compile("bad.comp").code, 0);

        assert_eq!((sandbox.tree("out"), sandbox.date("out/a.spv")), before);
        assert_eq!(sandbox.path("out").read_dir().unwrap().count(), 3);
    }
}

#[test]
fn links_pipes_and_descriptors_are_written_through() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001)), ("real.spv", "")]);
    sandbox.link("real.spv", "link.spv");
    rustix::fs::mkfifoat(CWD, sandbox.path("pipe.spv"), Mode::RUSR | Mode::WUSR).unwrap();

    sandbox.glslc("a.comp -o link.spv").ok();
    let writer = sandbox.call(GLSLC, "a.comp -o pipe.spv").started();
    let piped = sandbox.read("pipe.spv");
    writer.finish().ok();

    for module in [sandbox.read("real.spv"), piped, sandbox.glslc("a.comp -o /dev/fd/1").ok().bytes] {
        assert_eq!(stored(&module), 4001);
    }
}

#[test]
fn an_unwritable_output_fails_on_a_miss_and_on_a_hit() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001)), ("file", "")]);
    for arguments in ["-o file/a", "-o file/a", "-MD -MF file/a"] {
        let refusal = "glslc: error: cannot open output file: 'file/a': Not a directory\n";
        assert_eq!(sandbox.glslc(&format!("a.comp {arguments}")).exits(1).stderr, refusal);
    }
    sandbox.glslang("-V a.comp -o file/a").exits(1).says(&["file/a"]);
    sandbox.glslang("-V a.comp --depfile file/a").exits(1).says(&["file/a"]);
}

#[test]
fn standard_input_is_read_each_time_with_its_includes() {
    let sandbox = Sandbox::with(&[("base.h", "#define BASE 4000")]);
    let compile = |lines: &str| {
        sandbox.call(GLSLC, "-fshader-stage=comp -MD -MF a.d -MT a - -o -").fed(storing_k(lines).as_bytes())
    };
    for step in [1, 2, 1] {
        let ran = compile(&format!("#include \"base.h\"\n#define K (BASE + {step})")).ok();
        assert_eq!((stored(&ran.bytes), &*sandbox.text("a.d")), (4000 + step, "a: base.h\n"));
    }
    assert_eq!(compile("").exits(1).says(&["<stdin>:4: error"]).stdout, "");
}

#[test]
fn calls_at_once_each_get_their_own_answer() {
    let sandbox = Sandbox::with(&[("a.comp", &storing_k(""))]);
    let value = |job: u32| if job.is_multiple_of(5) { format!("missing{job}") } else { (4000 + job % 3).to_string() };

    // Reading each to its end also shows that the daemon, which one of them starts, keeps no pipe open.
    let calls: Vec<_> =
        (0..16).map(|job| sandbox.call(GLSLC, &format!("-DK={} a.comp -o -", value(job))).started()).collect();

    for (job, call) in (0..).zip(calls) {
        match value(job).parse::<u32>() {
            Ok(value) => assert_eq!(stored(&call.finish().ok().bytes), value),
            Err(_) => drop(call.finish().exits(1).says(&[&format!("'{}'", value(job))])),
        }
    }
}
