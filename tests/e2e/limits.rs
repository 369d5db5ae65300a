//! Each stated limit, just under and far over.

use crate::support::*;

#[test]
fn source_size() {
    const LIMIT: usize = 16 << 20;
    let sandbox = Sandbox::with(&[("b.comp", &storing_k("#include \"huge.glsl\""))]);
    let shader = storing(4001) + "//";
    sandbox.write("a.comp", shader.clone() + &" ".repeat(LIMIT - shader.len()));
    std::fs::File::create(sandbox.path("huge.glsl")).unwrap().set_len(1 << 40).unwrap();

    assert_eq!(stored(&sandbox.run("compile a.comp -o -").ok().bytes), 4001);

    for file in ["b.comp", "huge.glsl", "/dev/zero"] {
        sandbox.run(&format!("compile {file} --stage comp -o -")).exits(1).says(&[file, "SHADERD_MAX_SOURCE_SIZE"]);
    }
}

#[test]
fn include_depth() {
    let sandbox = Sandbox::with(&[
        ("a.comp", &storing_k("#include \"1.glsl\"")),
        ("b.comp", &storing_k("#include \"0.glsl\"")),
        ("200.glsl", "#define K 4001"),
    ]);
    (0..200).for_each(|depth| sandbox.write(format!("{depth}.glsl"), format!("#include \"{}.glsl\"\n", depth + 1)));

    assert_eq!(stored(&sandbox.run("compile a.comp -o -").ok().bytes), 4001);

    sandbox.run("compile b.comp -o -").exits(1).says(&["199.glsl:1", "SHADERD_MAX_INCLUDE_DEPTH"]);
    sandbox.ctl("compile b.comp -o -").env("SHADERD_MAX_INCLUDE_DEPTH", "201").ran().ok();
}

#[test]
fn variants() {
    let matrix = |axes: usize| {
        (0..axes).fold("[[group]]\nsources = [\"*\"]\n".to_owned(), |text, axis| {
            format!("{text}matrix.defines.A{axis} = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]\n")
        })
    };
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001)), ("shaderd.toml", &matrix(5))]);

    assert_eq!(sandbox.run("warm --json --shard 1/50000").ok().counts(), (1, 1));

    for axes in [10, 40] {
        sandbox.write("shaderd.toml", matrix(axes));
        sandbox.run("build").exits(2).says(&["shaderd.toml", "SHADERD_MAX_VARIANTS"]);
    }
}

#[test]
fn time_and_memory_end_a_macro_blow_up() {
    let doubling: String = (1..60).map(|level| format!("#define M{level} M{0} M{0}\n", level - 1)).collect();
    let sandbox = Sandbox::with(&[
        ("a.comp", &format!("#version 450\n#define M0 {}\n{doubling}M59", "x".repeat(900))),
        ("b.comp", &storing(4001)),
    ]);
    let daemon = sandbox.daemon_pid();

    for (name, value) in [("SHADERD_MAX_JOB_TIME", "0.2"), ("SHADERD_MAX_JOB_MEMORY", "200MB")] {
        sandbox.ctl("compile a.comp -o -").env(name, value).ran().exits(1).says(&["a.comp", name]);
    }

    assert_eq!((stored(&sandbox.run("compile b.comp -o -").ok().bytes), sandbox.daemon_pid()), (4001, daemon));
}

#[test]
fn deep_nesting_fails_only_its_own_job() {
    let nested = format!("{}4001{}", "(".repeat(200_000), ")".repeat(200_000));
    let sandbox = Sandbox::with(&[
        ("a.comp", &storing(4001).replace("(K)", &nested)),
        ("b.wgsl", &wgsl_storing(1).replace("1u", &nested)),
        ("c.comp", &storing(4001)),
    ]);

    sandbox.run("build").exits(1).says(&["a.comp", "b.wgsl", "1 compiled, 0 cached, 2 failed"]);
}

#[test]
fn an_include_that_names_a_pipe_or_a_device_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.tool("mkfifo").arg("pipe.glsl").ran().ok();
    for name in ["pipe.glsl", "/dev/zero"] {
        sandbox.write("a.comp", storing_k(&format!("#include \"{name}\"")));

        sandbox.run("compile a.comp -o -").exits(1).says(&["a.comp:2", name, "pipe or a device"]);
    }
}

#[test]
fn message_and_entry_size() {
    let sandbox = Sandbox::with(&[("a.wgsl", &wgsl_storing(4001).replace("value", &"v".repeat(20_000)))]);

    for verb in ["compile a.wgsl -o -", "build"] {
        sandbox.ctl(verb).env("SHADERD_MAX_MESSAGE_SIZE", "10KB").ran().exits(2).says(&["SHADERD_MAX_MESSAGE_SIZE"]);
    }

    sandbox.build("");
    sandbox.run("cache export all.bundle").ok();
    sandbox
        .ctl("cache import all.bundle")
        .env("SHADERD_MAX_ENTRY_SIZE", "10KB")
        .ran()
        .exits(2)
        .says(&["all.bundle", "SHADERD_MAX_ENTRY_SIZE"]);
}

#[test]
fn links_that_double_the_paths_at_each_level_are_refused() {
    let sandbox = Sandbox::new();
    for level in 0..30 {
        std::fs::create_dir(sandbox.path(level.to_string())).unwrap();
        ["a", "b"].iter().for_each(|name| {
            std::os::unix::fs::symlink(format!("../{}", level + 1), sandbox.path(format!("{level}/{name}"))).unwrap()
        });
    }

    sandbox.run("build 0").exits(2).says(&["links to folders", ".ignore"]);
}
