use crate::support::*;
use rustix::process::Signal;
use serde_json::{Value, json};
use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixStream;

fn value_of(sandbox: &Sandbox, name: &str) -> u32 {
    stored(&sandbox.read(format!("out/{name}.spv")))
}

#[test]
fn a_save_rebuilds_exactly_its_dependents_in_one_numbered_batch() {
    let user = storing_k("#include <k.glsl>");
    let sandbox = Sandbox::with(&[
        ("src/a.comp", &user),
        ("src/b.comp", &user),
        ("src/c.comp", &storing(4000)),
        ("outside/k.glsl", "#define K 4001"),
    ]);
    let (watch, snapshot) = sandbox.watch("src -I outside --out out");
    assert_eq!(digest(&snapshot), ["built src/a.comp new", "built src/b.comp new", "built src/c.comp new"]);
    assert_eq!((&snapshot[3]["batch"], &snapshot[3]["snapshot"]), (&0.into(), &true.into()));

    sandbox.save("outside/k.glsl", "#define K 4002");

    let batch = watch.batch();
    assert_eq!(digest(&batch), ["built src/a.comp code", "built src/b.comp code"]);
    let module = sandbox.read(batch[0]["output"].as_str().unwrap());
    assert_eq!((stored(&module), &batch[0]["hash"]), (4002, &blake3::hash(&module).to_string().into()));
    assert_eq!((&batch[0]["reflection"]["bindings"][0]["binding"], &batch[2]["batch"]), (&0.into(), &1.into()));

    sandbox.save("src/c.comp", storing(4000).replace("binding = 0", "binding = 1"));
    assert_eq!(digest(&watch.batch()), ["built src/c.comp interface"]);
    assert!(sandbox.tree("out") == sandbox.uncached("src -I outside"));
}

#[test]
fn follows_every_way_of_saving() {
    let ways: [fn(&Sandbox, String); 5] = [
        |s, text| s.write("a.comp", text),
        |s, text| s.save("a.comp", text),
        |s, text| {
            fs::rename(s.path("a.comp"), s.path("a.comp~")).unwrap();
            s.write("a.comp", text);
            fs::remove_file(s.path("a.comp~")).unwrap();
        },
        |s, text| {
            fs::remove_file(s.path("a.comp")).unwrap();
            s.write("a.comp", text);
        },
        // Never closed, as by a program that keeps its files open.
        |s, text| Box::leak(Box::new(fs::File::create(s.path("a.comp")).unwrap())).write_all(text.as_bytes()).unwrap(),
    ];
    let sandbox = Sandbox::with(&[("a.comp", &storing(4000))]);
    let (watch, _) = sandbox.watch("--out out");
    for (value, way) in (4001..).zip(ways) {
        way(&sandbox, storing(value));

        watch.until("built", "a.comp");
        assert_eq!(value_of(&sandbox, "a.comp"), value);
    }
}

#[test]
fn an_error_keeps_the_last_good_output_and_recovery_is_an_event() {
    let sandbox = Sandbox::with(&[("src/a.comp", &storing(4001))]);
    let (watch, _) = sandbox.watch("src -I later/lib --out out");

    sandbox.save("src/a.comp", storing_k("#include <deep/k.glsl>"));
    assert_eq!(digest(&watch.batch()), ["failed src/a.comp"]);
    assert_eq!(value_of(&sandbox, "a.comp"), 4001);

    // Neither the header nor any of its folders was there.
    sandbox.save("later/lib/deep/k.glsl", "#define K 4002");
    assert_eq!(digest(&watch.until("built", "src/a.comp")), ["built src/a.comp code", "recovered src/a.comp"]);
    assert_eq!(value_of(&sandbox, "a.comp"), 4002);
}

#[test]
fn follows_new_renamed_and_deleted_shaders_and_removes_only_its_own_outputs() {
    let sandbox = Sandbox::with(&[("src/a.comp", &storing(4001)), ("out/theirs.comp.spv", "not ours")]);
    let (watch, _) = sandbox.watch("src --out out");

    sandbox.write("src/new/deep/b.comp", storing(4002));
    watch.until("built", "src/new/deep/b.comp");
    fs::rename(sandbox.path("src/new"), sandbox.path("src/old")).unwrap();
    watch.until("built", "src/old/deep/b.comp");
    sandbox.save("src/old/deep/b.comp", storing(4003));
    watch.until("built", "src/old/deep/b.comp");
    assert!(value_of(&sandbox, "old/deep/b.comp") == 4003 && !sandbox.exists("out/new"));

    sandbox.write("out/a.comp.spv", "changed by someone");
    fs::remove_dir_all(sandbox.path("src")).unwrap();
    wait_until("the output to go", || !sandbox.exists("out/old"));
    sandbox.write("src/c.comp", storing(4004));
    watch.until("built", "src/c.comp");
    assert_eq!(
        sandbox.tree("out").into_keys().collect::<Vec<_>>(),
        ["a.comp.spv", "c.comp.spv", "shaderd-manifest.json", "theirs.comp.spv"].map(std::path::PathBuf::from)
    );
}

#[test]
fn follows_links_and_their_targets() {
    let sandbox = Sandbox::with(&[
        ("src/a.comp", &storing_k("#include \"lib/k.glsl\"")),
        ("v1/k.glsl", "#define K 4001"),
        ("v2/b.comp", &storing(5001)),
        ("far/k.glsl", "#define K 4003"),
    ]);
    symlink("../v1", sandbox.path("src/lib")).unwrap();
    symlink("../far/k.glsl", sandbox.path("v2/k.glsl")).unwrap();
    let (watch, _) = sandbox.watch("src --out out");
    let steps: [(Edit, &str, u32); 4] = [
        (|s| s.save("v1/k.glsl", "#define K 4002"), "a.comp", 4002),
        (
            |s| symlink("../v2", s.path("next")).and_then(|()| fs::rename(s.path("next"), s.path("src/lib"))).unwrap(),
            "a.comp",
            4003,
        ),
        (|s| s.save("far/k.glsl", "#define K 4004"), "a.comp", 4004),
        (|s| s.save("v2/b.comp", storing(5002)), "lib/b.comp", 5002),
    ];
    for (step, name, value) in steps {
        step(&sandbox);

        watch.until("built", &format!("src/{name}"));
        assert_eq!(value_of(&sandbox, name), value);
    }
}

#[test]
fn follows_the_project_file() {
    let sandbox = Sandbox::with(&[("a.comp", &storing_k("")), ("shaderd.toml", "output = \"out\"\ndefines.K = 4001")]);
    let (watch, _) = sandbox.watch("");

    sandbox.save("shaderd.toml", "output = \"out\"\ndefnies.K = 4002");
    assert_eq!(watch.batch()[0]["diagnostics"][0]["line"], 2);
    sandbox.save("shaderd.toml", "output = \"out\"\n[[group]]\nsources = [\"*\"]\nmatrix.defines.K = [4002]");
    assert_eq!(digest(&watch.batch()), ["recovered shaderd.toml", "removed a.comp", "built a.comp new"]);
    assert_eq!(value_of(&sandbox, "a.comp.K-4002"), 4002);

    sandbox.save("shaderd.toml", "output = \"moved\"\ndefines.K = 4003");
    watch.until("built", "a.comp");
    assert_eq!(stored(&sandbox.read("moved/a.comp.spv")), 4003);
}

#[test]
#[ignore = "needs git"]
fn follows_a_git_checkout() {
    let sandbox = Sandbox::with(&[("src/a.comp", &storing(4001)), ("src/old/b.comp", &storing(4002))]);
    let git = |line: &str| {
        sandbox
            .tool("git")
            .args(["-c", "user.name=test", "-c", "user.email=test@localhost"])
            .args(line.split(' '))
            .ran()
            .ok()
    };
    ["init -b one", "add src", "commit -m one", "checkout -b two", "mv src/old src/new"]
        .into_iter()
        .for_each(|line| drop(git(line)));
    sandbox.write("src/a.comp", storing(4003));
    git("commit -am two");
    let _watch = sandbox.watch("src --out out");

    for branch in ["one", "two"] {
        git(&format!("checkout {branch}"));

        let expected = sandbox.uncached("src");
        wait_until("the outputs to follow", || sandbox.tree("out") == expected);
    }
}

#[test]
fn outlasts_its_daemon_and_an_overflow_of_events() {
    let sandbox = Sandbox::with(&[("a.wgsl", &wgsl_storing(4001)), ("b.wgsl", &wgsl_storing(4001))]);
    let (watch, _) = sandbox.watch("--out out");

    let daemon = sandbox.daemon_pid();
    signal(daemon, Signal::STOP);
    fs::remove_file(sandbox.path("b.wgsl")).unwrap();
    signal(daemon, Signal::KILL);
    assert_eq!(digest(&watch.batch()), ["resync", "built a.wgsl none", "removed b.wgsl"]);

    let daemon = sandbox.daemon_pid();
    signal(daemon, Signal::STOP);
    let queue: usize = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap().trim().parse().unwrap();
    let mut noise = ["x", "y"].map(|name| fs::File::create(sandbox.path(name)).unwrap());
    (0..=queue).for_each(|event| noise[event % 2].write_all(b"!").unwrap());
    sandbox.write("unseen/c.wgsl", wgsl_storing(4002));
    signal(daemon, Signal::CONT);
    watch.until("built", "unseen/c.wgsl");
    sandbox.save("unseen/c.wgsl", wgsl_storing(4003));
    watch.until("built", "unseen/c.wgsl");
    assert_eq!(value_of(&sandbox, "unseen/c.wgsl"), 4003);
}

#[test]
#[ignore = "needs unshare and user namespaces"]
fn polls_when_watches_run_out_and_says_so() {
    let sandbox = Sandbox::with(&[("a/b/c.wgsl", &wgsl_storing(4001))]);
    let script = "echo 1 > /proc/sys/user/max_inotify_watches && exec \"$0\" watch --json --out out";
    let watch = Events::of(sandbox.tool("unshare").args(["--user", "--map-root-user", "sh", "-c", script, SHADERCTL]));
    assert!(watch.batch()[0]["message"].as_str().unwrap().contains("polled"));

    sandbox.save("a/b/c.wgsl", wgsl_storing(4002));

    assert_eq!(digest(&watch.batch()), ["built a/b/c.wgsl code"]);
}

#[test]
fn a_person_sees_what_was_rebuilt_and_what_still_fails() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001)), ("b.comp", &storing_k(""))]);
    let watch = Events::of(&mut sandbox.ctl("watch"));
    assert!(watch.line().starts_with("1 compiled, 0 cached, 1 failed"));

    sandbox.save("a.comp", storing(4001).replace("binding = 0", "binding = 1"));

    assert_eq!(watch.line(), "interface a.comp");
    assert!(watch.line().ends_with("s; failing: b.comp"));
}

fn subscribe(sandbox: &Sandbox, request: Value) -> UnixStream {
    let mut socket = UnixStream::connect(sandbox.status()["socket"].as_str().unwrap()).unwrap();
    writeln!(socket, "{request}").unwrap();
    socket
}

fn module_in(event: &Value) -> Vec<u8> {
    let Ok(Some(shaderd_client::Event::Built(built))) = shaderd_client::Event::parse(&event.to_string()) else {
        panic!("{event}")
    };
    built.bytes
}

#[test]
fn a_subscriber_that_stops_reading_blocks_nobody_and_is_told_to_resynchronise() {
    // Large enough for a few batches to fill the socket.
    let bulky = |value| wgsl_storing(value).replace("value", &"v".repeat(20_000));
    let sandbox = Sandbox::with(&[("a.wgsl", &bulky(4000))]);
    let request = json!({ "version": 1, "watch": sandbox.root });
    let (stalled, reading) = (subscribe(&sandbox, request.clone()), Events::from_reader(subscribe(&sandbox, request)));
    assert_eq!(stored(&module_in(&reading.batch()[0])), 4000);

    for value in 4001..4080 {
        sandbox.save("a.wgsl", bulky(value));
        assert_eq!(stored(&module_in(&reading.until("built", "a.wgsl")[0])), value);
    }

    // A project in error still gives a whole snapshot.
    sandbox.save("shaderd.toml", "broken");
    reading.until("failed", "shaderd.toml");
    let stalled = Events::from_reader(stalled);
    let snapshot = std::iter::repeat_with(|| stalled.batch()).find(|batch| batch[0]["event"] == "resync").unwrap();
    assert_eq!((stored(&module_in(&snapshot[2])), &snapshot[3]["snapshot"]), (4079, &true.into()));
    assert!(!sandbox.exists("shaders-out"));
    let refused = Events::from_reader(subscribe(&sandbox, json!({ "version": 1, "watch": "relative" })));
    assert!(refused.line().contains("\"refused\""));
}

#[test]
fn a_save_goes_ahead_of_bulk_work() {
    let mut sandbox = Sandbox::with(&[("live/a.comp", &storing(4001))]);
    sandbox.set("SHADERD_JOBS", "1");
    // The validator holds up each bulk job until the test lets it through.
    sandbox.script("tools/spirv-val", "[ \"$1\" = --version ] || read go < \"$0.gate\"");
    sandbox.tool("mkfifo").arg("tools/spirv-val.gate").ran().ok();
    (0..3).for_each(|number| {
        sandbox.write(format!("bulk/{number}.comp"), TOO_NEW.replace("2.0", &format!("{number}.5")))
    });
    sandbox.status();
    let (watch, _) = sandbox.watch("live --out out");
    let _bulk = sandbox.ctl("build bulk").env("PATH", sandbox.path("tools")).started();
    let mut gate = fs::File::create(sandbox.path("tools/spirv-val.gate")).unwrap();
    sandbox.wait_for_active_jobs(3);

    sandbox.save("live/a.comp", storing(4002));
    sandbox.wait_for_active_jobs(4);
    writeln!(gate).unwrap();

    assert_eq!(digest(&watch.batch()), ["built live/a.comp code"]);
    sandbox.wait_for_active_jobs(2);
}

#[test]
fn after_thousands_of_random_changes_every_output_equals_a_build_from_an_empty_cache() {
    let mut random = fastrand::Rng::with_seed(5);
    let sandbox = Sandbox::with(&[("lib/k.glsl", "#define BASE 10000")]);
    fs::create_dir(sandbox.path("src")).unwrap();
    let _watch = sandbox.watch("src -I lib --out out");
    let folder = |random: &mut fastrand::Rng| {
        (0..random.usize(..3)).fold("src".to_owned(), |path, _| format!("{path}/d{}", random.u8(..3)))
    };
    let shader = |random: &mut fastrand::Rng| format!("{}/s{}.comp", folder(random), random.u8(..4));

    for round in 0..rounds(4) {
        for _ in 0..750 {
            // A rename or a removal often names what is not there, which is no matter.
            let _ = match random.u8(..20) {
                0..=7 => {
                    let text = storing_k(&format!("#include \"k.glsl\"\n#define K (BASE + {})", random.u8(..30)));
                    if random.bool() {
                        sandbox.write(shader(&mut random), text)
                    } else {
                        sandbox.save(&shader(&mut random), text)
                    }
                    Ok(())
                }
                8..=10 => {
                    let place = if random.bool() { "lib".to_owned() } else { folder(&mut random) };
                    sandbox.write(format!("{place}/k.glsl"), format!("#define BASE {}0000", random.u8(1..4)));
                    Ok(())
                }
                11..=13 => fs::rename(sandbox.path(shader(&mut random)), sandbox.path(shader(&mut random))),
                14 | 15 => {
                    fs::rename(sandbox.path(folder(&mut random) + "/d0"), sandbox.path(folder(&mut random) + "/d1"))
                }
                16 => fs::remove_file(sandbox.path(shader(&mut random))),
                17 => fs::remove_file(sandbox.path(folder(&mut random) + "/k.glsl")),
                18 => fs::remove_dir_all(sandbox.path(format!("{}/d{}", folder(&mut random), random.u8(..3)))),
                // Lets the watch get some way into its work.
                _ => sandbox.ctl("status").output().map(drop),
            };
        }

        let expected = sandbox.uncached("src -I lib");
        assert!(expected.len() > 5);
        wait_until(&format!("round {round} to settle"), || sandbox.tree("out") == expected);
    }
}

#[test]
fn follows_changes_above_the_watched_folder() {
    let sandbox = Sandbox::with(&[("x/src/a.comp", &storing_k("#ifndef K\n#define K 4001\n#endif"))]);
    let (watch, _) = sandbox.watch("x/src --out out");

    sandbox.save("shaderd.toml", "defines.K = 4002");
    watch.until("built", "x/src/a.comp");
    assert_eq!(value_of(&sandbox, "a.comp"), 4002);

    fs::rename(sandbox.path("x"), sandbox.path("old")).unwrap();
    sandbox.write("x/src/b.comp", storing_k(""));
    watch.until("built", "x/src/b.comp");
}

#[test]
fn mends_a_deleted_output_folder_but_never_writes_through_a_link_in_its_place() {
    let sandbox =
        Sandbox::with(&[("src/a.comp", &storing(4001)), ("src/b.comp", &storing(4002)), ("outside/precious", "")]);
    let (watch, _) = sandbox.watch("src");

    fs::remove_dir_all(sandbox.path("src/shaders-out")).unwrap();
    sandbox.save("src/a.comp", storing(4003));
    watch.until("built", "src/b.comp");
    assert!(sandbox.tree("src/shaders-out") == sandbox.uncached("src"));

    fs::rename(sandbox.path("src/shaders-out"), sandbox.path("old")).unwrap();
    symlink("../outside", sandbox.path("src/shaders-out")).unwrap();
    sandbox.save("src/a.comp", storing(4004));
    while !watch
        .batch()
        .iter()
        .any(|event| event["message"].as_str().is_some_and(|text| text.contains("outside the project")))
    {}
    assert_eq!(sandbox.tree("outside").len(), 1);
}

#[test]
fn half_written_wgsl_keeps_its_output_and_a_library_gives_it_up() {
    let sandbox = Sandbox::with(&[("a.wgsl", &wgsl_storing(4001))]);
    let (watch, _) = sandbox.watch("--out out");

    for text in ["", "fn main() { half", &wgsl_storing(4002).replace("@compute @workgroup_size(1)", "compute")] {
        sandbox.save("a.wgsl", text);

        assert_eq!((digest(&watch.batch()), value_of(&sandbox, "a.wgsl")), (vec!["failed a.wgsl".to_owned()], 4001));
    }
    sandbox.run("build --out other").exits(1);
    sandbox.save("a.wgsl", "fn helper() {}");
    assert_eq!(digest(&watch.batch()), ["removed a.wgsl", "recovered a.wgsl"]);
}

#[test]
fn a_shader_that_fails_from_the_start_stays_in_the_manifest() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001))]);
    sandbox.build("--out out");
    let built = sandbox.tree("out");
    sandbox.write("a.comp", "broken");

    let (_watch, snapshot) = sandbox.watch("--out out");

    assert_eq!(digest(&snapshot), ["failed a.comp"]);
    assert!(sandbox.tree("out") == built);
}

#[test]
fn a_target_that_missed_a_change_of_interface_is_told_of_it() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001))]);
    let (watch, _) = sandbox.watch("--bytes --emit spirv,wgsl");
    let moved = storing(4001).replace("binding = 0", "binding = 5");

    sandbox.save("a.comp", moved.replace("uint(K)", "uaddCarry(value, 1, value)"));
    assert_eq!(digest(&watch.batch()), ["built a.comp interface", "failed a.comp"]);
    sandbox.save("a.comp", moved);
    assert_eq!(digest(&watch.batch()), ["built a.comp code", "built a.comp interface", "recovered a.comp"]);
}
