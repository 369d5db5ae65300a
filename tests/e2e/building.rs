use crate::support::*;
use std::os::unix::fs::{MetadataExt, symlink};

#[test]
fn builds_every_shader_below_a_folder_and_then_nothing() {
    let sandbox = Sandbox::with(&[
        ("shaders/a/b.comp", &storing(4001)),
        ("shaders/c.comp.glsl", &storing(4002)),
        ("shaders/d.glsl", &storing_k("#pragma shader_stage(compute)\n#define K 4003")),
        ("shaders/e.wgsl", &wgsl_storing(4004)),
    ]);

    assert_eq!(sandbox.build("shaders"), (4, 0));

    for (name, value) in [("a/b.comp", 4001), ("c.comp.glsl", 4002), ("d.glsl", 4003), ("e.wgsl", 4004)] {
        assert_eq!(stored(&sandbox.read(format!("shaders/shaders-out/{name}.spv"))), value);
    }
    let stamps = || {
        let stamp = |name| {
            sandbox
                .path("shaders/shaders-out")
                .join(name)
                .metadata()
                .map(|file| (file.ino(), file.modified().unwrap()))
                .unwrap()
        };
        sandbox.tree("shaders/shaders-out").into_keys().map(stamp).collect::<Vec<_>>()
    };
    let before = stamps();
    sandbox.run("build shaders").ok().says(&["0 compiled, 4 cached, 0 failed", "0 written"]);
    assert_eq!(stamps(), before);
}

#[test]
fn passes_over_headers_libraries_ignored_files_and_its_own_output() {
    let sandbox = Sandbox::with(&[
        ("a.comp", &storing(4001)),
        ("header.glsl", "float half_of(float x) { return x / 2; }"),
        ("mentions.glsl", "// Add #pragma shader_stage to use this alone."),
        ("library.wgsl", "// No @compute here.\nfn twice(x: f32) -> f32 { return x * undeclared; }"),
        ("drafts/broken.frag", "not a shader"),
        ("old.frag", "not a shader"),
        (".#a.comp", "an editor's lock"),
        (".gitignore", "drafts/\nold.*\n"),
    ]);

    for out in ["first", "first", "second"] {
        sandbox.run(&format!("build --emit spirv,spvasm --out {out}")).ok().says(&["0 failed, 5 passed over"]);
    }
    assert_eq!(sandbox.tree("second").len(), 3);
}

#[test]
fn carries_on_past_a_failure_and_keeps_the_previous_output() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001)), ("b.comp", &storing(4002))]);
    sandbox.build("");
    let daemon = sandbox.daemon_pid();
    sandbox.write("loop.glsl", "#include \"loop.glsl\"\n#include \"loop.glsl\"\n");

    let faults = [
        ("#define K nowhere", "undeclared"),
        ("#include \"gone.glsl\"", "gone.glsl"),
        ("#include \"loop.glsl\"", "include guards"),
    ];
    for (round, (lines, cause)) in faults.into_iter().enumerate() {
        sandbox.write("a.comp", storing_k(lines));
        sandbox.write("b.comp", storing(5000 + round as u32));

        let ran = sandbox.run("build --json").exits(1).says(&[cause]);

        assert_eq!(ran.named("failed")[0]["source"], "a.comp");
        assert_eq!(stored(&sandbox.read("shaders-out/a.comp.spv")), 4001);
        assert_eq!(stored(&sandbox.read("shaders-out/b.comp.spv")), 5000 + round as u32);
        assert!(sandbox.text("shaders-out/shaderd-manifest.json").contains("a.comp.spv"));
    }
    assert_eq!(sandbox.daemon_pid(), daemon);
}

#[test]
fn says_how_each_output_differs_from_the_one_that_was_there() {
    let sandbox = Sandbox::new();
    let moved = storing(4002).replace("binding = 0", "binding = 1");
    let steps = [(storing(4001), "new"), (storing(4001), "none"), (storing(4002), "code"), (moved, "interface")];
    for (command, forgets) in [("build --out a", false), ("build --out b", true), ("compile a.comp -o c.spv", false)] {
        for (source, change) in &steps {
            sandbox.write("a.comp", source);
            if forgets {
                let _ = std::fs::remove_file(sandbox.path("b/shaderd-manifest.json"));
            }

            assert_eq!(
                sandbox.run(&format!("{command} --json")).ok().named("built")[0]["change"],
                *change,
                "{command}"
            );
        }
    }
}

#[test]
fn mends_outputs_that_were_changed_or_removed() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001)), ("b.wgsl", &wgsl_storing(4002))]);
    sandbox.build("");
    let right = sandbox.tree("shaders-out");

    for (name, bytes) in &right {
        let path = std::path::Path::new("shaders-out").join(name);
        for damaged in
            [&bytes[..bytes.len() - 9], &[&bytes[..bytes.len() - 99], b"x", &bytes[bytes.len() - 98..]].concat()]
        {
            sandbox.write(&path, damaged);
            assert_eq!(sandbox.build(""), (0, 2));
            assert!(sandbox.tree("shaders-out") == right, "{name:?}");
        }
    }
}

#[test]
fn follows_links_to_sources_but_not_round_in_circles() {
    let sandbox = Sandbox::with(&[("elsewhere/a.comp", &storing(4001)), ("shaders/b.comp", &storing(4002))]);
    for (target, link) in
        [("../elsewhere", "shared"), (".", "again"), ("..", "up"), ("b.comp", "c.comp"), ("nowhere", "d.comp")]
    {
        symlink(target, sandbox.path("shaders").join(link)).unwrap();
    }

    sandbox.build("shaders --out out");

    let names: Vec<_> = sandbox.tree("out").into_keys().map(|name| name.display().to_string()).collect();
    assert_eq!(names, ["b.comp.spv", "c.comp.spv", "shaderd-manifest.json", "shared/a.comp.spv"]);
}

#[test]
fn one_worker_and_many_give_the_same_bytes() {
    let sandbox = Sandbox::new();
    for number in 0..12 {
        sandbox.write(
            format!("{number}.comp"),
            storing(4000 + number).replace("450", ["450", "460", "310 es"][number as usize % 3]),
        );
    }
    let mut trees = Vec::new();
    for jobs in [1, 3] {
        sandbox.run("cache clear").ok();
        sandbox
            .ctl(&format!("build -O --out out{jobs}"))
            .env("SHADERD_JOBS", jobs.to_string())
            .ran()
            .ok()
            .says(&["12 compiled"]);
        assert_eq!(sandbox.worker_pids().len(), jobs);
        trees.push(sandbox.tree(format!("out{jobs}")));
    }
    assert!(trees[0] == trees[1]);
}

#[test]
fn files_as_people_save_them_give_the_same_modules() {
    let files = [
        ("a.comp", storing_k("// note\n#include \"k.glsl\"")),
        ("k.glsl", "// note\n#define K \\\n (BASE + 1)\n".to_owned()),
        ("b.wgsl", format!("// note\n{}", wgsl_storing(4002))),
        ("shaderd.toml", "# note\ndefines = { BASE = 4000 }\n".to_owned()),
    ];
    type Save = fn(&str) -> Vec<u8>;
    let forms: [(&str, Save); 6] = [
        ("clean", |text| text.into()),
        ("byte order mark", |text| format!("\u{feff}{text}").into()),
        ("CRLF", |text| text.replace('\n', "\r\n").into()),
        ("UTF-16 LE", |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("UTF-16 BE", |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("Latin-1 né à $5", |text| text.replace("note", "dégradé").chars().map(|c| c as u8).collect()),
    ];
    let sandbox = Sandbox::new();
    for (form, save) in forms {
        files.iter().for_each(|(name, text)| sandbox.write(format!("{form}/{name}"), save(text)));
        sandbox.run("cache clear").ok();

        sandbox.ctl("build").arg(form).ran().ok();

        assert!(sandbox.tree(format!("{form}/shaders-out")) == sandbox.tree("clean/shaders-out"), "{form}");
    }
    assert_eq!(stored(&sandbox.read("clean/shaders-out/a.comp.spv")), 4001);
}

#[test]
fn a_path_need_not_be_utf8() {
    let name = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"d\xe9grad\xe9.comp");
    let sandbox = Sandbox::new();
    sandbox.write(name, storing(4001));

    assert_eq!(sandbox.build(""), (1, 0));

    assert_eq!(stored(&sandbox.read(std::path::Path::new("shaders-out").join(name).with_added_extension("spv"))), 4001);
}

#[test]
fn the_example_project_builds() {
    let sandbox = Sandbox::new();
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/project");

    sandbox.ctl("build --out out").arg(example).ran().ok().says(&["0 failed"]);

    assert!(sandbox.exists("out/lit.frag.QUALITY-2.SHADOWS.spv") && sandbox.exists("out/particles.wgsl.metal"));
}

#[test]
fn sources_beside_another_builds_outputs_are_still_built() {
    let sandbox = Sandbox::with(&[("ui/a.comp", &storing(4001))]);
    sandbox.build("ui --out ui");
    sandbox.build("ui --out ui/text --emit spvasm,glsl");

    assert_eq!(sandbox.build(""), (0, 1));
}

#[test]
fn what_looks_like_a_mistake_is_said() {
    let sandbox = Sandbox::with(&[("a.glsl", &storing(4001)), ("shaderd.toml", "[[group]]\nsources = [\"a.frg\"]")]);
    sandbox.run("build").ok().says(&["shaderd.toml:2: this pattern of `sources` matches no shader", "found no shader"]);
    sandbox.run("build --dry-run").ok().says(&["a.glsl is passed over: nothing names its stage"]);

    sandbox.write("b.wgsl", wgsl_storing(4001).replace("@compute", "@compte"));

    sandbox.run("build").exits(1).says(&["b.wgsl:2", "compte"]);
}

#[test]
fn a_draft_that_a_killed_client_left_is_removed() {
    let sandbox =
        Sandbox::with(&[("a.comp", &storing(4001)), ("out/.shaderd-1-old.tmp", ""), ("out/.shaderd-2-live.tmp", "")]);
    std::fs::File::open(sandbox.path("out/.shaderd-1-old.tmp")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();

    sandbox.build("--out out");

    assert!(!sandbox.exists("out/.shaderd-1-old.tmp") && sandbox.exists("out/.shaderd-2-live.tmp"));
}
