//! Bundles, shared stores, and the cache's upkeep.

use crate::support::*;
use shaderd_servers::{Bucket, Fault, Kind, Mock, PASSWORD, Proxy, Server};

const SHADERS: u64 = 9;

/// A machine with an empty cache and its own checkout of one project.
fn machine() -> Sandbox {
    let sandbox = Sandbox::with(&[("src/base.glsl", "#define BASE 4000"), ("src/a.wgsl", &wgsl_storing(4001))]);
    for number in 1..SHADERS {
        sandbox.write(
            format!("src/{number}.comp"),
            storing_k(&format!("#include \"base.glsl\"\n#define K (BASE + {number})")),
        );
    }
    sandbox
}

fn machine_on(url: &str, server: Option<&Server>, writes: bool) -> Sandbox {
    let mut sandbox = machine();
    // The daemon runs before it hears of the store, as on a runner that an earlier job used.
    sandbox.status();
    sandbox.set("SHADERD_REMOTE", url);
    sandbox.set("SHADERD_REMOTE_WRITE", if writes { "1" } else { "0" });
    server.iter().flat_map(|server| server.credentials()).for_each(|(name, value)| sandbox.set(&name, value));
    sandbox
}

/// A store is waited for only briefly until it has answered once, which a loaded machine could miss.
fn meet_store(sandbox: &Sandbox) {
    wait_until("the store's first answer", || {
        sandbox.ctl("compile - --stage comp -o -").env("SHADERD_VALIDATE", "0").fed(b"broken");
        sandbox.status()["remote"]["state"] == "working"
    });
}

fn shards_warm_a_store_for_a_new_checkout(url: &str, server: Option<&Server>) {
    let shards = ["1/2", "2/2"].map(|shard| (machine_on(url, server, true), shard));
    let warming =
        shards.each_ref().map(|(machine, shard)| machine.ctl(&format!("warm src -O --json --shard {shard}")).started());
    assert_eq!(warming.map(|shard| shard.finish().ok().counts().0).iter().sum::<u64>(), SHADERS);
    assert!(!shards[0].0.exists("src/shaders-out"));
    shards[0].0.command(GLSLC).args(["-O", "src/1.comp", "-o", "1.spv"]).ran().ok();
    shards[0].0.run("stop").ok();

    let fresh = machine_on(url, server, false);
    meet_store(&fresh);
    assert_eq!(fresh.build("src -O --out out"), (0, SHADERS));
    assert_eq!(fresh.command(GLSLC).args(["-O", "src/1.comp", "-o", "-"]).ran().ok().bytes, shards[0].0.read("1.spv"));

    assert!(fresh.tree("out") == fresh.uncached("src -O"));
    fresh.run("stop").ok();
    assert_eq!(["remote_hits", "misses", "remote_bytes_up"].map(|name| fresh.counter(name)), [SHADERS + 1, 0, 0]);
}

fn no_fault_of_a_store_spoils_a_build(server: &Server) {
    let expected = machine().uncached("src -O");
    for fault in [Fault::KilledAfter(2000), Fault::Stalled, Fault::Damaged(600)] {
        let proxy = Proxy::start(server.port(), fault);
        let machine = machine_on(&server.url_through(proxy.port()), Some(server), false);

        machine.build("src -O --out out");

        assert!(machine.tree("out") == expected, "{fault:?}");
    }

    let mut refused = machine_on(&server.url(), None, true);
    server.credentials_with("wrong-secret").into_iter().for_each(|(name, value)| refused.set(&name, value));
    let runs = [
        refused.run("build src -O --out out").ok(),
        refused.run("warm src").exits(2).says(&["could not be stored"]),
        refused.run("status").says(&["cannot be"]),
    ];
    assert!(refused.tree("out") == expected);
    refused.run("stop").ok();
    let said = runs.map(|ran| ran.stdout + &ran.stderr).concat() + &refused.text("../cache/daemon.log");
    assert!(!said.contains("wrong-secret") && !said.contains(PASSWORD), "{said}");
}

fn serves_a_team(kind: Kind) {
    let server = Server::start(kind);
    shards_warm_a_store_for_a_new_checkout(&server.url(), Some(&server));
    no_fault_of_a_store_spoils_a_build(&server);
}

#[test]
fn a_shared_folder_serves_a_team() {
    let folder = tempfile::TempDir::new().unwrap();
    shards_warm_a_store_for_a_new_checkout(folder.path().to_str().unwrap(), None);
}

#[test]
#[ignore = "needs minio"]
fn an_s3_store_serves_a_team() {
    serves_a_team(Kind::S3);
}

#[test]
#[ignore = "needs nginx with WebDAV"]
fn a_webdav_store_serves_a_team() {
    serves_a_team(Kind::WebDav);
}

#[test]
#[ignore = "needs redis-server"]
fn a_redis_store_serves_a_team() {
    serves_a_team(Kind::Redis);
}

#[test]
fn a_misconfigured_store_gets_one_notice_and_fails_no_build() {
    let machine = machine_on("gopher://user:hunter2@localhost/x", None, false);

    let said = [machine.run("build src").ok(), machine.run("build src -O").ok()].map(|ran| ran.stderr).concat();

    assert_eq!((said.matches("the shared store").count(), said.contains("hunter2")), (1, false), "{said}");
}

#[test]
fn bundles_from_two_shards_merge_and_are_reproducible() {
    let fresh = machine();
    for shard in ["1/2", "2/2"] {
        let bundles = [machine(), machine()].map(|machine| {
            machine.run(&format!("warm src -O --shard {shard}")).ok();
            machine.command(GLSLC).args(["-O", "src/1.comp", "-o", "1.spv"]).ran().ok();
            machine.run("cache export shard.bundle").ok();
            machine.read("shard.bundle")
        });
        assert!(bundles[0] == bundles[1]);
        fresh.ctl("cache import -").fed(&bundles[0]).ok().says(&["entries imported"]);
    }

    assert_eq!(fresh.build("src -O --out out"), (0, SHADERS));
    fresh.command(GLSLC).args(["-O", "src/1.comp", "-o", "1.spv"]).ran().ok();

    assert_eq!(fresh.counter("hits_inputs"), SHADERS + 1);
    assert!(fresh.tree("out") == fresh.uncached("src -O"));
}

#[test]
fn a_projects_bundle_holds_that_project_alone_and_a_damaged_one_is_refused_by_name() {
    let (warm, fresh) = (machine(), machine());
    warm.build("src");
    warm.build("src -O");
    let bundle = warm.run("cache export - --project src -O").ok().bytes;
    let mut flipped = bundle.clone();
    flipped[bundle.len() / 2] ^= 1;

    for damaged in [&bundle[..bundle.len() - 1], &flipped, b"", b"something else"] {
        fresh.write("bad.bundle", damaged);
        fresh.run("cache import bad.bundle").exits(2).says(&["bad.bundle"]);
    }
    fresh.run("cache verify").ok().says(&["0 entries sound;"]);

    fresh.ctl("cache import -").fed(&bundle).ok();
    assert_eq!([fresh.build("src -O"), fresh.build("src")], [(0, SHADERS), (SHADERS, 0)]);
    fresh.run("cache gc").ok().says(&["0 entries evicted"]);
    fresh.run("cache clear").ok();
    assert_eq!(fresh.build("src"), (SHADERS, 0));
}

#[test]
fn recorded_commands_warm_a_checkout_with_no_project_file() {
    let (recording, fresh) = (machine(), machine());
    let compile = |machine: &Sandbox, number: u32| {
        std::fs::create_dir_all(machine.path("build")).unwrap();
        let mut command = machine.command(GLSLC);
        command.current_dir(machine.path("build")).env("SHADERD_RECORD", machine.path("commands.jsonl"));
        command.arg("-O").arg(machine.path(format!("src/{number}.comp"))).ran().ok()
    };
    (1..4).for_each(|number| drop(compile(&recording, number)));
    fresh.write("commands.jsonl", recording.read("commands.jsonl"));

    assert_eq!(fresh.run("warm --commands commands.jsonl --json").ok().counts(), (3, 0));

    (1..4).for_each(|number| drop(compile(&fresh, number)));
    assert_eq!(fresh.counter("hits_inputs"), 3);
}

#[test]
fn after_writing_five_times_the_cap_the_folder_is_near_the_cap() {
    const CAP: u64 = 4_000_000;
    let mut random = fastrand::Rng::with_seed(3);
    let mut sandbox = Sandbox::new();
    sandbox.set("SHADERD_CACHE_SIZE", CAP.to_string());
    // With -g each module holds its comment, which at six bits a character cannot shrink below 75 kB.
    for number in 0..5 * CAP / 75_000 + 1 {
        let noise: String = std::iter::repeat_with(|| random.alphanumeric()).take(101_000).collect();
        sandbox.write(format!("{number}.comp"), format!("{}// {noise}", storing(4001)));
    }

    sandbox.run("warm -g").ok();
    sandbox.run("stop").ok();

    let blocks = |entry: walkdir::DirEntry| std::os::unix::fs::MetadataExt::blocks(&entry.metadata().unwrap()) * 512;
    let used: u64 = walkdir::WalkDir::new(&sandbox.cache).into_iter().flatten().map(blocks).sum();
    assert!((CAP / 4..=CAP * 12 / 10).contains(&used), "{used}");
}

#[test]
fn warm_puts_back_what_the_store_has_expired() {
    let store = tempfile::tempdir().unwrap();
    let url = store.path().to_str().unwrap();
    let writer = machine_on(url, None, true);
    writer.run("warm src").ok().says(&["stored in the shared store"]);
    let root = store.path().read_dir().unwrap().next().unwrap().unwrap().path();
    std::fs::remove_dir_all(root.join("packs")).unwrap();

    writer.run("warm src").ok();

    let fresh = machine_on(url, None, false);
    meet_store(&fresh);
    assert_eq!(fresh.build("src"), (0, SHADERS));
    fresh.run("warm src").ok().says(&["nothing uploaded"]);
}

#[test]
fn an_endless_stream_that_is_no_bundle_is_refused_at_once() {
    Sandbox::new().run("cache import /dev/zero").exits(2).says(&["/dev/zero", "not a shaderd bundle"]);
}

#[test]
fn warm_with_uploads_on_and_no_store_is_an_error() {
    let machine = machine_on("", None, true);

    machine.run("warm src").exits(2).says(&["SHADERD_REMOTE is empty"]);

    assert_eq!(machine.build("src"), (SHADERS, 0));
}

#[test]
fn jobs_that_have_not_started_take_a_late_answer() {
    let (bucket, (open, gate)) = (Bucket::default(), crossbeam::channel::bounded::<()>(0));
    let [prompt, late] = [None, Some(gate)].map(|gate| {
        let bucket = bucket.clone();
        Mock::start(move |request| {
            gate.iter().flatten().for_each(drop);
            bucket.answer(request)
        })
    });
    let on = |mock: &Mock, writes| machine_on(&format!("s3://shaders?endpoint={}", mock.url()), None, writes);
    on(&prompt, true).run("warm src").ok();
    // The one worker is held up by a validator, so the other jobs are still in its queue when the store answers.
    let mut fresh = on(&late, false);
    fresh.script("tools/spirv-val", "[ \"$1\" = --version ] || read go < \"$0.gate\"");
    fresh.tool("mkfifo").arg("tools/spirv-val.gate").ran().ok();
    fresh.write("slow.comp", TOO_NEW);
    fresh.set("PATH", fresh.path("tools"));
    fresh.set("SHADERD_JOBS", "1");
    let _slow = fresh.ctl("compile slow.comp -o slow.spv").env_remove("SHADERD_REMOTE").started();
    let _held = std::fs::File::create(fresh.path("tools/spirv-val.gate")).unwrap();
    let build = fresh.ctl("build src --json").started();
    fresh.wait_for_active_jobs(SHADERS + 1);

    drop(open);

    assert_eq!((build.finish().ok().counts(), fresh.counter("remote_hits")), ((0, SHADERS), SHADERS));
}

#[test]
fn the_callers_profile_and_proxy_reach_a_daemon_that_is_running() {
    let bucket = Bucket::default();
    let proxy = Mock::start(move |request| bucket.answer(request));
    let mut machine = machine_on("s3://shaders?endpoint=http://127.0.0.1:1", None, true);
    machine.write("keys", "[ci]\naws_access_key_id = FROM_PROFILE\naws_secret_access_key = secret\n");
    for (name, value) in [("AWS_SHARED_CREDENTIALS_FILE", "keys"), ("AWS_PROFILE", "ci"), ("http_proxy", &proxy.url())]
    {
        machine.set(name, value);
    }

    machine.run("warm src").ok().says(&["stored in the shared store"]);

    assert!(proxy.requests().iter().all(|request| request.target.contains("Credential=FROM_PROFILE")));
}
