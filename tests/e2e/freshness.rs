//! Never stale, and never a compile without need.

use crate::support::*;
use rustix::process::Signal;

const OUTPUT: &str = "out/a.comp.spv";
const FLAGS: &str = "src -I first -I last --out out";

fn already_built() -> Sandbox {
    let source = storing_k("#include \"k.glsl\"\n#ifdef NEVER\nint idle = 1;\n#endif\nint uncalled() { return 1; }");
    let sandbox = Sandbox::with(&[("src/a.comp", &source), ("last/k.glsl", "#define K 4001\n")]);
    assert_eq!(sandbox.build(FLAGS), (1, 0));
    sandbox
}

fn edit(sandbox: &Sandbox, path: &str, from: &str, to: &str) {
    sandbox.write(path, sandbox.text(path).replace(from, to));
}

#[test]
fn each_edit_gives_the_right_result_and_stops_at_the_right_key() {
    let cases: [(&str, Edit, u32, &str); 12] = [
        ("a touch", |s| edit(s, "last/k.glsl", "K", "K"), 4001, "hits_inputs"),
        ("an unused header", |s| s.write("first/rain.glsl", "#error"), 4001, "hits_inputs"),
        ("a restart", |s| drop(s.run("stop").ok()), 4001, "hits_inputs"),
        ("a comment", |s| edit(s, "src/a.comp", "void", "/* new\n lines */ // here\n void"), 4001, "hits_tokens"),
        ("a branch not taken", |s| edit(s, "src/a.comp", "idle = 1", "idle = 2"), 4001, "hits_tokens"),
        ("an uncalled function", |s| edit(s, "src/a.comp", "return 1", "return 2"), 4001, "hits_unoptimized"),
        ("a header edit", |s| edit(s, "last/k.glsl", "4001", "4002"), 4002, "misses"),
        ("a revert", |s| edit(s, "last/k.glsl", "4002", "4001"), 4001, "hits_inputs"),
        ("the same size and date", edit_keeping_date, 4003, "misses"),
        ("a shadow in an earlier folder", |s| s.write("first/k.glsl", "#define K 4004\n"), 4004, "misses"),
        ("a shadow beside the source", |s| s.write("src/k.glsl", "#define K 4005\n"), 4005, "misses"),
        ("a shadow removed", |s| std::fs::remove_file(s.path("src/k.glsl")).unwrap(), 4004, "hits_inputs"),
    ];
    let sandbox = already_built();
    for (case, change, value, counter) in cases {
        change(&sandbox);
        let before = sandbox.counter(counter);

        let (compiled, _) = sandbox.build(FLAGS);

        assert_eq!(stored(&sandbox.read(OUTPUT)), value, "{case}");
        assert_eq!(sandbox.counter(counter), before + 1, "{case}");
        assert_eq!(compiled == 1, ["misses", "hits_unoptimized"].contains(&counter), "{case}");
    }
    assert!(sandbox.tree("out") == sandbox.uncached("src -I first -I last"));
}

fn edit_keeping_date(sandbox: &Sandbox) {
    let date = sandbox.path("last/k.glsl").metadata().unwrap().modified().unwrap();
    edit(sandbox, "last/k.glsl", "4001", "4003");
    std::fs::File::open(sandbox.path("last/k.glsl")).unwrap().set_modified(date).unwrap();
}

#[test]
fn a_wgsl_comment_edit_compiles_nothing() {
    let sandbox = Sandbox::with(&[("a.wgsl", &wgsl_storing(4001))]);
    sandbox.build("");

    edit(&sandbox, "a.wgsl", "fn main", "/* a /* nested */ note */ // here\n fn main");

    assert_eq!(sandbox.build(""), (0, 1));
}

#[test]
fn a_copy_at_another_path_compiles_nothing() {
    let sandbox = already_built();
    std::fs::create_dir(sandbox.path("copy")).unwrap();
    sandbox.tool("cp").args(["-r", "src", "last", "copy"]).ran().ok();

    let ran = sandbox
        .ctl("build --json --out out2 -I")
        .args([sandbox.path("copy/last"), sandbox.path("copy/src")])
        .ran()
        .ok();

    assert_eq!((ran.counts(), sandbox.counter("hits_inputs")), ((0, 1), 1));
    assert!(sandbox.tree("out2") == sandbox.tree("out"));
}

#[test]
fn an_edit_during_a_compile_is_filed_under_neither_wrong_key() {
    let mut sandbox = Sandbox::with(&[("a.comp", &storing(4000)), ("k.glsl", "#define LATE 1")]);
    sandbox.set("SHADERD_JOBS", "1");
    sandbox.build("");
    let version = |early: u32, late: u32| {
        sandbox.write("a.comp", storing_k(&format!("#include \"k.glsl\"\n#define K ({early} + LATE)")));
        sandbox.write("k.glsl", format!("#define LATE {late}"));
    };
    // The daemon has read the source, and the stopped worker has yet to ask for the header.
    let worker = sandbox.worker_pids()[0];
    signal(worker, Signal::STOP);
    version(4000, 1);
    let racing = sandbox.ctl("build").started();
    sandbox.wait_for_active_jobs(1);
    version(5000, 2);
    signal(worker, Signal::CONT);
    racing.finish().ok();

    for (early, late) in [(5000, 2), (4000, 1), (4000, 2), (5000, 1)] {
        version(early, late);
        sandbox.build("");
        assert_eq!(stored(&sandbox.read("shaders-out/a.comp.spv")), early + late);
    }
}

#[test]
fn two_checkouts_that_differ_in_one_header_build_at_once() {
    let sandbox = Sandbox::new();
    let checkouts = [("one", 10_000), ("two", 20_000)];
    for (checkout, base) in checkouts {
        sandbox.write(format!("{checkout}/base.glsl"), format!("#define BASE {base}"));
        for number in 0..30 {
            sandbox.write(
                format!("{checkout}/{number}.comp"),
                storing_k(&format!("#include \"base.glsl\"\n#define K (BASE + {number})")),
            );
        }
    }
    for expected in [(30, 0), (0, 30)] {
        let builds =
            checkouts.map(|(checkout, _)| sandbox.ctl("build --json").current_dir(sandbox.path(checkout)).started());

        for (build, (checkout, base)) in builds.into_iter().zip(checkouts) {
            assert_eq!(build.finish().ok().counts(), expected);
            for number in 0..30 {
                assert_eq!(stored(&sandbox.read(format!("{checkout}/shaders-out/{number}.comp.spv"))), base + number);
            }
        }
    }
}

#[test]
fn explain_names_the_inputs_and_the_reason() {
    let sandbox = already_built();
    let explain = || sandbox.run("explain src/a.comp -I first -I last").ok();
    explain().says(&["src/a.comp: cached", "new to the cache", "last/k.glsl", "not found     first/k.glsl"]);

    edit(&sandbox, "last/k.glsl", "4001", "4002");
    explain().says(&["not cached: last/k.glsl changed"]);
    sandbox.build(FLAGS);
    explain().says(&[": cached", "because last/k.glsl changed"]);

    sandbox.write("first/k.glsl", "#define K 4003");
    sandbox.build(FLAGS);
    explain().says(&["because first/k.glsl appeared"]);
}

#[test]
fn a_wesl_edit_rebuilds_only_the_importers() {
    let importer = "import package::lib::k::pick;\n".to_owned() + &wgsl_storing(0).replace("0u", "pick()");
    let sandbox = Sandbox::with(&[
        ("a.wesl", &importer),
        ("b.wgsl", &wgsl_storing(4000)),
        ("lib/k.wgsl", "fn pick() -> u32 { return 4001; }"),
    ]);
    assert_eq!(sandbox.build(""), (2, 0));

    // A .wesl file outranks the .wgsl file of the same module.
    for (file, value) in [("lib/k.wgsl", 4002), ("lib/k.wesl", 4003)] {
        sandbox.write(file, format!("fn pick() -> u32 {{ return {value}; }}"));
        assert_eq!(sandbox.build(""), (1, 1));
        assert_eq!(stored(&sandbox.read("shaders-out/a.wesl.spv")), value);
    }
    sandbox.run("compile a.wesl -o a.spv --depfile -").ok().says(&["lib/k.wesl"]);
    sandbox.write("lib/k.wesl", "\n\nfn pick() -> u32 { return nowhere; }");
    sandbox.run("build").exits(1).says(&["lib/k.wesl:3"]);
}

#[test]
fn random_edits_flags_and_restarts_always_equal_an_uncached_build() {
    let mut random = fastrand::Rng::with_seed(7);
    let sandbox = Sandbox::with(&[("last/a.glsl", "#define A 1"), ("last/b.glsl", "#define B 1")]);
    for number in 0..3 {
        let lines = format!(
            "#include \"a.glsl\"\n#if A > {number} || defined(WIDE)\n#include <b.glsl>\n#else\n#define B 0\n#endif\n#define K (4000 + A * 10 + B)"
        );
        sandbox.write(format!("src/{number}.comp"), storing_k(&lines));
    }
    for step in 0..rounds(15) {
        for _ in 0..3 {
            let (folder, name) = (random.choice(["src", "first", "last"]).unwrap(), random.choice(["a", "b"]).unwrap());
            let path = format!("{folder}/{name}.glsl");
            match random.u8(..8) {
                0 => drop(sandbox.run("stop").ok()),
                1 | 2 if folder != "last" => drop(std::fs::remove_file(sandbox.path(path))),
                _ => sandbox
                    .write(path, format!("// {}\n#define {} {}", random.u8(..2), name.to_uppercase(), random.u8(..3))),
            }
        }
        let folders = random.choice(["-I first -I last", "-I last -I first", "-I last"]).unwrap();
        let flags = format!("src {folders} {}", random.choice(["", "", "-O", "-g", "-DWIDE"]).unwrap());

        sandbox.build(&format!("{flags} --out out"));

        assert!(sandbox.tree("out") == sandbox.uncached(&flags), "step {step}: {flags}");
    }
}

#[test]
fn explain_lists_where_a_missing_header_was_sought() {
    let sandbox = Sandbox::with(&[("a.comp", &storing_k("#include \"k.glsl\""))]);
    sandbox.run("build -I lib").exits(1);

    sandbox.run("explain a.comp -I lib").ok().says(&["it failed", "not found     k.glsl", "not found     lib/k.glsl"]);
}

#[test]
fn the_number_of_a_source_string_is_part_of_the_tokens() {
    let sandbox = Sandbox::new();
    for value in [4001, 4002] {
        sandbox.write("a.comp", storing_k(&format!("#line 1 {value}\n#line 1 \"name\"\n#define K __FILE__")));

        assert_eq!(stored(&sandbox.run("compile a.comp -o -").ok().bytes), value);
    }
}

#[test]
fn the_working_folder_in_proc_is_the_clients() {
    let sandbox = Sandbox::with(&[("a.comp", &storing_k("#include <k.glsl>")), ("lib/k.glsl", "#define K 4001")]);

    assert_eq!(stored(&sandbox.run("compile a.comp -I /proc/self/cwd/lib -o -").ok().bytes), 4001);
}
