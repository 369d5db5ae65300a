//! Whatever a clone brings, the user's own files are neither removed, replaced nor quoted.

use crate::support::*;
use rustix::process::Signal;
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::symlink;

/// A manifest with a sound checksum, which says that `source` made each of these files.
fn forged_manifest(source: &str, files: &[(&str, &str)]) -> String {
    let entry = |(file, text): &(&str, &str)| {
        let hash = blake3::hash(text.as_bytes()).to_string();
        json!({ "source": source, "variant": "", "target": "spirv", "file": file, "hash": hash, "interface": "", "reflection": "" })
    };
    let outputs = Value::from_iter(files.iter().map(entry));
    let body = format!("{{\"version\":1,\"outputs\":{outputs},\"reflections\":{{}},");
    format!("{body}\"checksum\":\"{}\"}}\n", blake3::hash(body.as_bytes()))
}

fn listed(sandbox: &Sandbox, folder: &str, list: &str) -> Vec<String> {
    let manifest: Value = serde_json::from_slice(&sandbox.read(format!("{folder}/shaderd-manifest.json"))).unwrap();
    manifest[list].as_array().into_iter().flatten().map(|entry| entry["file"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_cloned_manifest_makes_a_watch_remove_nothing() {
    let files = ["decoy", "clone/shaders-out/inside", "far/linked"];
    let sandbox = Sandbox::with(&files.map(|file| (file, "mine")));
    let absolute = sandbox.path("decoy").display().to_string();
    let names = ["../../decoy", &absolute, "inside", "link/linked"].map(|name| (name, "mine"));
    sandbox.write("clone/bad.comp", "broken");
    sandbox.write("clone/shaders-out/shaderd-manifest.json", forged_manifest("bad.comp", &names));
    symlink("../../far", sandbox.path("clone/shaders-out/link")).unwrap();
    let (watch, _) = sandbox.watch("clone");

    sandbox.save("clone/bad.comp", storing(4001));
    watch.until("built", "clone/bad.comp");
    sandbox.run("stop").ok();

    assert_eq!(digest(&watch.batch()), ["resync", "built clone/bad.comp none"]);
    assert_eq!(files.map(|file| sandbox.text(file)), ["mine"; 3]);
    assert_eq!(listed(&sandbox, "clone/shaders-out", "outputs"), ["bad.comp.spv"]);
    assert!(!listed(&sandbox, "clone/shaders-out", "leftovers").iter().any(|file| file.ends_with("decoy")));
}

#[test]
fn a_folder_that_the_project_chose_keeps_what_a_person_wrote() {
    let project =
        |emit| format!("output = '.vscode'\n[[group]]\nsources = ['settings']\nstage = 'comp'\nemit = ['{emit}']");
    for (emit, name) in [("reflection", "settings.json"), ("c", "settings.h"), ("spvasm", "settings.spvasm")] {
        let path = format!(".vscode/{name}");
        let sandbox = Sandbox::with(&[("settings", &storing(4001)), ("shaderd.toml", &project(emit)), (&path, "mine")]);
        sandbox.write(".vscode/shaderd-manifest.json", forged_manifest("settings", &[(name, "mine")]));

        sandbox.run("build").exits(2).says(&[&path, "did not write"]);
        assert_eq!(digest(&sandbox.watch("").1), ["failed settings", "notice"]);
        assert_eq!(sandbox.text(&path), "mine");

        fs::rename(sandbox.path(&path), sandbox.path("shared")).unwrap();
        symlink("../shared", sandbox.path(&path)).unwrap();
        sandbox.run("build").exits(2).says(&["did not write"]);

        fs::remove_file(sandbox.path(&path)).unwrap();
        for binding in ["binding = 1", "binding = 2"] {
            sandbox.write("settings", storing(4001).replace("binding = 0", binding));
            sandbox.run("build").ok().says(&["1 written"]);
        }
    }
}

#[test]
fn the_default_folder_is_no_way_into_another() {
    let project = "[[group]]\nsources = ['settings']\nstage = 'comp'\nemit = ['reflection']";
    let sandbox =
        Sandbox::with(&[("settings", &storing(4001)), ("shaderd.toml", project), (".vscode/settings.json", "mine")]);
    symlink(".vscode", sandbox.path("shaders-out")).unwrap();

    sandbox.run("build").exits(2).says(&["did not write"]);

    assert_eq!(sandbox.text(".vscode/settings.json"), "mine");
}

#[test]
fn a_project_writes_into_no_version_control_folder() {
    let sandbox = Sandbox::with(&[("CVS/a.comp", &storing(4001)), (".git/HEAD", "")]);
    symlink(".git", sandbox.path("link")).unwrap();
    for output in [".git", ".git/hooks", "sub/.hg/store", ".GIT", "link/hooks", "."] {
        sandbox.write("shaderd.toml", format!("output = '{output}'"));

        sandbox.run("build").exits(2).says(&["version-control"]);
    }
    assert_eq!((sandbox.tree(".git").len(), sandbox.tree("CVS").len(), sandbox.exists("sub")), (1, 1, false));
}

#[test]
fn no_message_quotes_a_private_file() {
    let include = |name: &str| storing_k(&format!("#include \"{name}\""));
    let sandbox = Sandbox::with(&[
        ("private", "user:DECOY@example.invalid"),
        ("macro", "#define K DECOY"),
        ("keys", "DECOY = 1"),
        ("include/a.comp", &include("../private")),
        ("expansion/a.comp", &include("../macro")),
        ("linked-header/a.comp", &include("k.glsl")),
        ("own-folder/a.comp", &include("private")),
        ("own-folder/shaderd.toml", "include = ['..']"),
        ("hidden/a.comp", &include(".git/config")),
        ("hidden/.git/config", "token DECOY"),
        ("module/a.wesl", &format!("import package::lib::f;\n{}", wgsl_storing(0).replace("0u", "f()"))),
    ]);
    let links = [
        ("source/a.comp", "../private"),
        ("wgsl/a.wgsl", "../private"),
        ("assembly/a.spvasm", "../private"),
        ("linked-header/k.glsl", "../private"),
        ("module/lib.wesl", "../private"),
        ("project/shaderd.toml", "../private"),
        ("keyed/shaderd.toml", "../keys"),
    ];
    for (link, target) in links {
        fs::create_dir_all(sandbox.path(link).parent().unwrap()).unwrap();
        symlink(target, sandbox.path(link)).unwrap();
    }
    let builds = "include expansion linked-header own-folder hidden module source assembly project keyed";
    let commands = builds.split(' ').map(|folder| format!("build {folder}"));

    for command in commands.chain(["compile source/a.comp -o a.spv".into(), "dis wgsl/a.wgsl".into()]) {
        for format in ["human", "json", "github"] {
            let ran = sandbox.run(&format!("{command} --message-format {format}"));

            assert!(ran.code > 0 && !(ran.stdout.clone() + &ran.stderr).contains("DECOY"), "{command}: {ran:?}");
        }
    }
    assert!(!Value::from(sandbox.watch("include").1).to_string().contains("DECOY"));
}

#[test]
fn messages_quote_headers_anywhere_and_any_file_that_the_user_pointed_at() {
    let sandbox =
        Sandbox::with(&[("lib/k.h", "wrong HEADER"), ("lib/k.txt", "wrong TABLE"), ("src/own.txt", "wrong OWN")]);
    let cases = [("../lib/k.h", "", "HEADER"), ("../lib/k.txt", "-I lib", "TABLE"), ("own.txt", "", "OWN")];
    for (name, flags, word) in cases {
        sandbox.write("src/a.comp", storing_k(&format!("#include \"{name}\"")));

        sandbox.run(&format!("build src {flags}")).exits(1).says(&[&format!("wrong {word}")]);
    }
    for file in ["-", "/dev/stdin"] {
        let piped = sandbox.ctl(&format!("compile {file} --stage comp -o -")).fed(b"#version 450\nwrong PIPED");
        piped.exits(1).says(&["wrong PIPED"]);
    }
}

#[test]
fn cache_upkeep_removes_only_our_own() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001))]);
    sandbox.build("");
    let kept = ["inventory/list.txt", "inventory/lock", "v1-notes/state", "v1-older/mine.txt"];
    for file in kept.iter().chain(&["v1-older/lock", "v1-older/log/0", "v1-oldest/lock", "v1-oldest/index-3/db"]) {
        sandbox.write(sandbox.cache.join("stores").join(file), "");
    }

    for verb in ["cache gc", "cache clear"] {
        sandbox.run(verb).ok();

        let exists = |file: &str| sandbox.cache.join("stores").join(file).exists();
        assert!(kept.into_iter().all(exists) && !exists("v1-older/log") && !exists("v1-oldest"), "{verb}");
    }
}

#[test]
fn an_output_whose_source_came_back_is_no_leftover() {
    let sandbox = Sandbox::with(&[("src/a.comp", &storing(4001)), ("src/b.comp", &storing(4002))]);
    sandbox.build("src --out out");
    fs::rename(sandbox.path("src/b.comp"), sandbox.path("away")).unwrap();
    let (watch, _) = sandbox.watch("src --out out");
    assert_eq!(listed(&sandbox, "out", "leftovers"), ["b.comp.spv"]);

    fs::rename(sandbox.path("away"), sandbox.path("src/b.comp")).unwrap();

    assert_eq!(digest(&watch.batch()), ["built src/b.comp none"]);
    assert!(sandbox.tree("out") == sandbox.uncached("src"));
}

#[test]
fn an_output_that_could_not_be_written_is_no_leftover() {
    let sandbox = Sandbox::with(&[("src/a.comp", &storing(4001))]);
    sandbox.build("src --out out");
    let padding: String =
        (0..400).map(|number| format!("layout(constant_id = {number}) const int c{number} = 0;\n")).collect();
    sandbox.write("src/a.comp", storing_k(&format!("#define K 4002\n{padding}")));
    // As on a full disk, the larger output does not fit. The daemon is running already, and has no such limit.
    let script = "trap '' XFSZ; ulimit -f 8; exec \"$0\" watch src --out out --json";
    let watch = Events::of(sandbox.command("/bin/sh").args(["-c", script, SHADERCTL]));

    assert_eq!(digest(&watch.batch()), ["failed src/a.comp", "notice"]);
    assert_eq!((listed(&sandbox, "out", "outputs").len(), listed(&sandbox, "out", "leftovers").len()), (1, 0));

    sandbox.save("src/a.comp", storing(4003));
    watch.until("built", "src/a.comp");
    assert!(sandbox.tree("out") == sandbox.uncached("src"));
}

#[test]
fn a_build_repairs_a_manifest_that_lists_an_output_twice() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001))]);
    sandbox.build("");
    let right = sandbox.text("shaders-out/shaderd-manifest.json");
    let leftovers =
        json!([{ "file": "a.comp.spv", "hash": blake3::hash(&sandbox.read("shaders-out/a.comp.spv")).to_string() }]);
    let body = format!("{}\"leftovers\":{leftovers},\n", right.split_once("\"checksum\"").unwrap().0);
    sandbox.write(
        "shaders-out/shaderd-manifest.json",
        format!("{body}\"checksum\":\"{}\"}}\n", blake3::hash(body.as_bytes())),
    );

    sandbox.build("");

    assert_eq!(sandbox.text("shaders-out/shaderd-manifest.json"), right);
}

#[test]
fn a_signal_leaves_no_draft() {
    let sandbox = Sandbox::with(&[("out/kept", "")]);
    let (daemon, files) = (sandbox.daemon_pid(), || sandbox.path("out").read_dir().unwrap().count());
    for sent in [Signal::TERM, Signal::INT] {
        // The export holds its draft open until the daemon answers.
        signal(daemon, Signal::STOP);
        let mut export = sandbox.ctl("cache export out/all.bundle").started();
        wait_until("the draft", || files() == 2);

        signal(export.pid(), sent);

        export.finish().exits(i32::MAX);
        signal(daemon, Signal::CONT);
        assert_eq!(files(), 1, "{sent:?}");
    }
}

#[test]
fn a_template_cannot_aim_at_a_persons_file_in_the_folder_that_they_chose() {
    let sandbox = Sandbox::with(&[
        ("clone/a.comp", &storing(4001)),
        ("clone/shaderd.toml", "output-name = \"package\"\nemit = [\"reflection\"]\n"),
        ("game/package.json", "{}"),
    ]);

    assert_ne!(sandbox.run("build clone --out game").says(&["package.json", "did not write"]).code, 0);

    assert_eq!(sandbox.text("game/package.json"), "{}");
}

#[test]
fn debug_information_holds_no_private_file() {
    let sandbox = Sandbox::with(&[
        ("clone/a.comp", &storing_k("#include \"../keys/id\"")),
        ("keys/id", "#define K 4001 // hunter2"),
    ]);

    sandbox.run("build clone -g").exits(1).says(&["keys/id", "-I"]);

    assert!(!sandbox.exists("clone/shaders-out/a.comp.spv"));
    assert_eq!([sandbox.build("clone"), sandbox.build("clone -g -I keys")], [(1, 0); 2]);
}

fn recording(calls: &[&str]) -> String {
    let line = |call: &&str| serde_json::json!({ "version": 1, "tool": "glslc", "dir": "${root}", "args": Vec::from_iter(call.split(' ')) });
    calls.iter().map(|call| format!("{}\n", line(call))).collect()
}

#[test]
fn a_command_that_cannot_be_repeated_still_outdates_earlier_ones() {
    for later in ["-fshader-stage=comp - -o a.spv", "-x hlsl a.comp -o a.spv"] {
        let calls = recording(&["-DK=4001 a.comp -o a.spv", "-DK=4002 a.comp -o b.spv", later]);
        let sandbox = Sandbox::with(&[("a.comp", &storing_k("")), ("calls.jsonl", &calls)]);

        sandbox.run("build --commands calls.jsonl").ok();

        assert_eq!([sandbox.exists("a.spv"), sandbox.exists("b.spv")], [false, true], "{later}");
    }
}

#[test]
fn an_added_kind_never_replaces_a_recorded_source() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001)), ("calls.jsonl", &recording(&["-c k.spvasm -o k.spv"]))]);
    let annotated = sandbox.run("dis a.comp").ok().stdout + "; My note.\n";
    sandbox.write("k.spvasm", &annotated);

    assert_ne!(sandbox.run("build --commands calls.jsonl --emit spvasm").says(&["k.spvasm", "would replace"]).code, 0);

    assert_eq!(sandbox.text("k.spvasm"), annotated);
}
