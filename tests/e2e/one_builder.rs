//! `build`, `watch`, `warm`, `project add` and socket subscribers agree on what they build and check.

use crate::support::*;
use serde_json::json;
use std::fs;
use std::io::Write;
use std::os::unix::net::UnixStream;
use std::time::Instant;

const PIPELINE: &str = "pipeline = [{ shaders = ['a.vert', 'a.frag'] }]\n";

fn vertex(location: u8) -> String {
    format!("#version 450\nlayout(location = {location}) out float fog;\nvoid main() {{ fog = 1; }}")
}

fn fragment(location: u8) -> String {
    format!("#version 450\nlayout(location = {location}) in float fog;\nvoid main() {{ gl_FragDepth = fog; }}")
}

fn subscribe(sandbox: &Sandbox) -> Events {
    let mut socket = UnixStream::connect(sandbox.status()["socket"].as_str().unwrap()).unwrap();
    writeln!(socket, "{}", json!({ "version": 1, "watch": sandbox.root })).unwrap();
    Events::from_reader(socket)
}

#[test]
fn every_verb_checks_pipelines() {
    let sandbox = Sandbox::with(&[("shaderd.toml", PIPELINE), ("a.vert", &vertex(0)), ("a.frag", &fragment(1))]);
    let projects = || sandbox.run("project list").ok().stdout;

    for verb in ["build", "build", "warm"] {
        sandbox.run(verb).exits(1).says(&["does not write"]);
    }
    sandbox.run("project add").ok();
    wait_until("the project to fail", || projects().ends_with("(warm, 1 failing)\n"));
    let listeners = [Events::of(&mut sandbox.ctl("watch --bytes")), subscribe(&sandbox)];
    let all_hear =
        |events: &[&str]| listeners.iter().for_each(|listener| assert_eq!(digest(&listener.batch()), events));
    all_hear(&["built a.frag new", "built a.vert new", "failed a.frag"]);

    sandbox.save("a.frag", fragment(1).replace("= fog", "= -fog"));
    all_hear(&["built a.frag code"]);
    sandbox.save("a.vert", vertex(1));
    all_hear(&["built a.vert interface", "recovered a.frag"]);
    wait_until("the project to recover", || projects().ends_with("(warm)\n"));
    sandbox.save("a.vert", vertex(2));
    all_hear(&["built a.vert interface", "failed a.frag"]);
    sandbox.save("shaderd.toml", "");
    listeners.iter().for_each(|listener| drop(listener.until("recovered", "a.frag")));
}

#[test]
fn a_watch_a_project_and_a_subscriber_use_the_shared_store() {
    let store = tempfile::tempdir().unwrap();
    let machine = |value| {
        let sandbox = Sandbox::new();
        let settings = format!("remote = '{}'\nremote-write = true", store.path().display());
        sandbox.write("../.config/shaderd/config.toml", settings);
        sandbox.write("a.comp", storing(value));
        sandbox
    };
    let writer = machine(4001);
    let (watch, _) = writer.watch("");
    writer.save("a.comp", storing(4002));
    watch.until("built", "a.comp");
    drop(watch);
    writer.run("stop").ok();
    let ways: [Edit; 3] = [
        |reader| drop(reader.watch("")),
        |reader| drop(subscribe(reader).batch()),
        |reader| {
            reader.run("project add").ok();
            wait_until("the project to be warm", || reader.run("project list").ok().stdout.ends_with("(warm)\n"));
        },
    ];

    for way in ways {
        // On a busy machine, a job may tire of waiting for the store.
        wait_until("a hit in the shared store", || {
            let reader = machine(4002);
            way(&reader);
            (reader.counter("remote_hits"), reader.counter("misses")) == (1, 0)
        });
    }
}

#[test]
fn the_project_outranks_the_users_settings_everywhere() {
    // A fragment shader must name its origin.
    let invalid = "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint Fragment %main \"main\"
        %void = OpTypeVoid\n%type = OpTypeFunction %void\n%main = OpFunction %void None %type\n%start = OpLabel
        OpReturn\nOpFunctionEnd";
    for (project, code, event, state) in
        [("validate = true", 1, "failed", "(warm, 1 failing)\n"), ("", 0, "built", "(warm)\n")]
    {
        let sandbox = Sandbox::with(&[("a.spvasm", invalid), ("shaderd.toml", project)]);
        sandbox.write("../.config/shaderd/config.toml", "validate = false");

        sandbox.run("build").exits(code);
        assert_eq!([&sandbox.watch("").1[0]["event"], &subscribe(&sandbox).batch()[0]["event"]], [event; 2]);
        sandbox.run("project add").ok();
        sandbox.run("stop").ok();
        wait_until("the project", || sandbox.run("project list").ok().stdout.ends_with(state));
    }
}

#[test]
fn a_watch_reports_two_shaders_for_one_file_until_one_gives_way() {
    let two_entries = wgsl_storing(4001) + "@compute @workgroup_size(2) fn comp() {}";
    let sandbox = Sandbox::with(&[("a.wgsl", &two_entries), ("a.wgsl.comp", &storing(4002))]);
    let (watch, snapshot) = sandbox.watch("--out out --emit glsl");
    assert!(snapshot[2]["diagnostics"][0]["message"].as_str().unwrap().contains("both write a.wgsl.comp.glsl"));

    sandbox.save("a.wgsl", wgsl_storing(4001));

    watch.until("recovered", "a.wgsl.comp");
    assert!(sandbox.tree("out") == sandbox.uncached("--emit glsl"));
}

#[test]
fn the_live_view_shows_changes_first() {
    let user = storing_k("#include \"k.glsl\"\n#define K 4001");
    let sandbox =
        Sandbox::with(&[("k.glsl", "#define SLOT 0"), ("z.comp", &user.replace("binding = 0", "binding = SLOT"))]);
    (0..10).for_each(|number| sandbox.write(format!("{number}.comp"), &user));
    let watch = Events::of(&mut sandbox.ctl("watch"));
    watch.line();

    sandbox.save("k.glsl", "#define SLOT 1");

    assert_eq!([watch.line(), watch.line()], ["interface z.comp", "unchanged 0.comp"]);
}

/// Edits of every kind, some of which break a shader or the project for a while.
fn edit(sandbox: &Sandbox, random: &mut fastrand::Rng) {
    let projects = [
        "",
        "emit = ['spirv', 'reflection']",
        "emit = ['c', 'glsl']",
        "defines.EXTRA = 7\nexclude = ['d1']",
        "[[group]]\nsources = ['d0']\nmatrix.defines.EXTRA = [false, 1, 2]",
        "broken",
    ];
    let mut shader = || format!("src/d{}/s{}.{}", random.u8(..2), random.u8(..3), ["comp", "wgsl"][random.usize(..2)]);
    let (path, other) = (shader(), shader());
    let value = 4000 + random.u32(..5);
    match random.u8(..14) {
        0..=4 if path.ends_with("comp") => {
            let text = storing_k(&format!("#include <k.glsl>\n#define K (BASE + EXTRA + {value})"));
            sandbox.save(&path, text.replace("binding = 0", &format!("binding = {}", random.u8(..2))))
        }
        0..=3 => sandbox.save(&path, wgsl_storing(value)),
        4 => sandbox.save(&path, wgsl_storing(value) + "@compute @workgroup_size(2) fn other() {}"),
        5 if path.ends_with("wgsl") => sandbox.save(&path, "fn library() {}"),
        5 | 6 => sandbox.save(&path, "@compute broken"),
        7 => drop(fs::remove_file(sandbox.path(path))),
        8 if path[8..].ends_with(&other[10..]) => drop(fs::rename(sandbox.path(path), sandbox.path(other))),
        8 | 9 => sandbox.save("lib/k.glsl", format!("#define BASE {value}\n#ifndef EXTRA\n#define EXTRA 0\n#endif")),
        10 | 11 => sandbox.save("src/shaderd.toml", projects[random.usize(..projects.len())]),
        12 if random.u8(..4) == 0 => drop(sandbox.run("stop")),
        // Lets the watch get some way into its work.
        _ => drop(sandbox.run("status")),
    }
}

#[test]
fn after_any_edits_a_watch_has_the_outputs_and_manifest_of_a_clean_build() {
    let mut random = fastrand::Rng::with_seed(14);
    let header = "#define BASE 0\n#ifndef EXTRA\n#define EXTRA 0\n#endif";
    let sandbox = Sandbox::with(&[("lib/k.glsl", header), ("src/steady.comp", &storing(4001))]);
    let _watch = sandbox.watch("src -I lib --out out");

    for round in 0..rounds(12) {
        (0..random.usize(1..40)).for_each(|_| edit(&sandbox, &mut random));
        // What fails keeps its last good output, which no clean build has.
        for (path, _) in sandbox.tree("src").into_iter().filter(|(_, text)| text.ends_with(b"broken")) {
            let text = match path.extension().unwrap().to_str().unwrap() {
                "comp" => storing(5000),
                "wgsl" => wgsl_storing(5000),
                _ => String::new(),
            };
            sandbox.save(&format!("src/{}", path.display()), text);
        }

        let expected = sandbox.uncached("src -I lib");
        assert!(expected.contains_key(std::path::Path::new("shaderd-manifest.json")));
        let deadline = Instant::now() + PATIENCE / 2;
        wait_until("the watch", || sandbox.tree("out") == expected || Instant::now() > deadline);
        let found = sandbox.tree("out");
        let differing: Vec<_> =
            found.keys().chain(expected.keys()).filter(|name| found.get(*name) != expected.get(*name)).collect();
        assert!(differing.is_empty(), "round {round}: {differing:?}");
    }
}
