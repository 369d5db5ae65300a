//! After any fault, the next build succeeds with the bytes of a build from an empty cache.

use crate::support::*;
use rustix::process::Signal;
use shaderd_protocol::{GREETING, Request, frame};
use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;

const SHADERS: u32 = 12;
const NOBODY: u32 = 65534;

fn write_shaders(sandbox: &Sandbox, base: u32) {
    (0..SHADERS).for_each(|number| sandbox.save(&format!("src/{number}.wgsl"), wgsl_storing(base + number)));
}

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    write_shaders(&sandbox, 4000);
    sandbox
}

#[track_caller]
fn builds_right(sandbox: &Sandbox) {
    let _ = fs::remove_dir_all(sandbox.path("out"));
    sandbox.build("src --out out");
    assert!(sandbox.tree("out") == sandbox.uncached("src"));
}

#[test]
fn kill_9_of_the_daemon_a_worker_or_the_client_at_random_points() {
    let mut random = fastrand::Rng::with_seed(9);
    let sandbox = project();
    builds_right(&sandbox);
    for round in 1..=rounds(200) as u32 {
        let base = 4000 + round * SHADERS;
        write_shaders(&sandbox, base);
        let (daemon, victim) = (sandbox.daemon_pid(), random.u8(..3));
        let mut build = sandbox.ctl("build src --out out").started();
        let is_new = |number: u32| stored(&sandbox.read(format!("out/{number}.wgsl.spv"))) == base + number;
        let progress = random.usize(..SHADERS as usize);
        wait_until("some outputs", || (0..SHADERS).filter(|&number| is_new(number)).count() >= progress);
        let workers = sandbox.worker_pids();

        match victim {
            0 => signal(daemon, Signal::KILL),
            1 => random.choice(&workers).into_iter().for_each(|&worker| signal(worker, Signal::KILL)),
            _ => signal(build.pid(), Signal::KILL),
        }

        let ran = build.finish();
        // `stored` reads every instruction, so it would catch a half-written file.
        let finished = (0..SHADERS).filter(|&number| is_new(number)).count() == SHADERS as usize;
        assert!(victim == 2 || (ran.code == 0 && finished), "round {round}: {ran:?}");
        workers.into_iter().filter(|_| victim == 0).for_each(wait_for_exit);
    }
    builds_right(&sandbox);
}

#[test]
fn flipped_bytes_and_truncation_in_every_kind_of_cache_file() {
    let mut random = fastrand::Rng::with_seed(11);
    let sandbox = project();
    // Large enough to be stored in a file of its own.
    let noise: String = std::iter::repeat_with(|| random.alphabetic()).take(60_000).collect();
    sandbox.write("src/large.wgsl", wgsl_storing(4001).replace("value", &noise));
    sandbox.build("src --out out");
    sandbox.run("stop").ok();
    let (files, expected) = (sandbox.tree(&sandbox.cache), sandbox.tree("out"));
    assert!(files.len() > 4);

    for (name, bytes) in files.iter().filter(|(_, bytes)| !bytes.is_empty()).cycle().take(rounds(2) * files.len()) {
        fs::remove_dir_all(&sandbox.cache).and_then(|()| fs::remove_dir_all(sandbox.path("out"))).unwrap();
        files.iter().for_each(|(name, bytes)| sandbox.write(sandbox.cache.join(name), bytes));
        let (mut damaged, used) = (bytes.clone(), bytes.iter().rposition(|&byte| byte != 0).unwrap_or(0) + 1);
        if random.bool() {
            damaged.truncate(random.usize(..used));
        } else {
            (0..8).for_each(|_| damaged[random.usize(..used)] ^= 1 << random.u8(..8));
        }
        sandbox.write(sandbox.cache.join(name), damaged);

        sandbox.build("src --out out");

        assert!(sandbox.tree("out") == expected, "{name:?}");
        assert_eq!(sandbox.build("src --out out").0, 0, "{name:?} left the cache unusable");
        sandbox.run("stop").ok();
    }
}

#[test]
fn the_cache_deleted_while_running() {
    let sandbox = project();
    for folder in ["stores", ""] {
        builds_right(&sandbox);
        let daemon = sandbox.daemon_pid();

        wait_until("the folder to go", || fs::remove_dir_all(sandbox.cache.join(folder)).is_ok());

        builds_right(&sandbox);
        if folder.is_empty() {
            wait_for_exit(daemon);
        }
    }
}

#[test]
#[ignore = "needs unshare and user namespaces"]
fn a_full_disk_and_a_read_only_cache() {
    let sandbox = project();
    let script = r#"set -e
        mkdir "$SHADERD_CACHE_DIR" && mount -t tmpfs -o size=1m none "$SHADERD_CACHE_DIR"
        "$0" build src -O --out warm
        cat /dev/zero > "$SHADERD_CACHE_DIR/filler" || "$0" build src --out full
        "$0" stop && "$0" build src --out full-from-the-start && "$0" stop
        mount -o remount,ro "$SHADERD_CACHE_DIR"
        "$0" build src --out read-only
        "$0" warm src"#;

    sandbox
        .tool("unshare")
        .args(["--user", "--map-root-user", "--mount", "sh", "-c", script, SHADERCTL])
        .ran()
        .ok()
        .says(&["is not working"]);

    let expected = sandbox.uncached("src");
    for folder in ["full", "full-from-the-start", "read-only"] {
        assert!(sandbox.tree(folder) == expected, "{folder}");
    }
}

#[test]
fn sixty_four_builds_while_files_change() {
    let sandbox = project();

    let start = |client: u32| {
        write_shaders(&sandbox, 4000 + client % 8 * 100);
        sandbox.ctl(&format!("build src --out out{}", client % 4)).started()
    };
    let builds: Vec<_> = (0..64).map(start).collect();

    builds.into_iter().for_each(|build| drop(build.finish().ok()));
    for (folder, number) in (0..4).flat_map(|folder| (0..SHADERS).map(move |number| (folder, number))) {
        assert_eq!(stored(&sandbox.read(format!("out{folder}/{number}.wgsl.spv"))) % 100, number);
    }
    builds_right(&sandbox);
}

/// Copies the programs into a folder, as another version if `identity` is given.
fn install(sandbox: &Sandbox, folder: &Path, identity: Option<&str>) {
    fs::create_dir_all(folder).unwrap();
    for program in [SHADERCTL, SHADERD] {
        let mut bytes = fs::read(program).unwrap();
        if let Some(identity) = identity {
            let places: Vec<_> = memchr::memmem::find_iter(&bytes, env!("SHADERD_IDENTITY")).collect();
            places.into_iter().for_each(|at| bytes[at..at + identity.len()].copy_from_slice(identity.as_bytes()));
        }
        sandbox.write("program", bytes);
        // By a child, since a file that one of our threads has open for writing cannot be run.
        sandbox.tool("install").arg("program").arg(folder.join(Path::new(program).file_name().unwrap())).ran().ok();
    }
}

#[test]
fn two_versions_run_side_by_side_and_a_replaced_daemon_steps_down() {
    let sandbox = project();
    install(&sandbox, &sandbox.path("other"), Some("0123456789abcdef"));
    let other =
        |arguments: &str| sandbox.command(sandbox.path("other/shaderctl")).args(arguments.split(' ')).ran().ok();

    for counts in [(SHADERS.into(), 0), (0, SHADERS.into())] {
        assert_eq!([sandbox.build("src --out out"), other("build src --out out --json").counts()], [counts; 2]);
    }

    let daemon = other("status --json").events()[0]["pid"].as_u64().unwrap();
    assert_ne!(daemon, sandbox.daemon_pid());
    install(&sandbox, &sandbox.path("other"), None);
    wait_for_exit(daemon);
    assert_eq!(other("build src --out out --json").counts(), (0, SHADERS.into()));
}

#[test]
fn ctrl_c_stops_the_work_that_nobody_else_awaits() {
    let mut sandbox = Sandbox::new();
    sandbox.set("SHADERD_JOBS", "1");
    sandbox.script("tools/spirv-val", "[ \"$1\" = --version ] || { echo $$ > \"$0.pid\"; read never < \"$0.gate\"; }");
    sandbox.tool("mkfifo").arg("tools/spirv-val.gate").ran().ok();
    (0..5).for_each(|number| {
        sandbox.write(format!("stuck/{number}.comp"), TOO_NEW.replace("2.0", &format!("{number}.5")))
    });
    sandbox.write("a.comp", storing(4001));
    let mut interrupted = sandbox.ctl("build stuck").env("PATH", sandbox.path("tools")).started();
    let _gate = fs::File::create(sandbox.path("tools/spirv-val.gate")).unwrap();
    let other = sandbox.ctl("compile a.comp -o -").started();
    sandbox.wait_for_active_jobs(6);

    signal(interrupted.pid(), Signal::INT);

    assert_eq!(stored(&other.finish().ok().bytes), 4001);
    sandbox.wait_for_active_jobs(0);
    wait_for_exit(sandbox.text("tools/spirv-val.pid").trim().parse().unwrap());
    assert_eq!(sandbox.counter("misses"), 1);
}

/// The bytes with which a real client asks for one compile.
fn real_request(sandbox: &Sandbox) -> Vec<u8> {
    use shaderd_protocol::{Context, Job, model::Language};
    let context = Context {
        identity: env!("SHADERD_IDENTITY").into(),
        working_dir: (&sandbox.root).into(),
        settings: Default::default(),
        bulk: false,
        wants_notices: false,
    };
    let mut bytes = GREETING.to_vec();
    frame::encode(&mut bytes, &Request::Begin(Box::new(context)));
    frame::encode(&mut bytes, &Request::Compile(vec![Job::new("src/0.wgsl", Language::Wgsl, Default::default())]));
    bytes
}

#[test]
fn garbage_oversized_and_half_sent_messages_and_clients_that_never_read() {
    let mut random = fastrand::Rng::with_seed(13);
    let sandbox = project();
    let status = sandbox.status();
    let send = |bytes: &[u8]| {
        let mut socket = UnixStream::connect(status["socket"].as_str().unwrap()).unwrap();
        // The daemon may have hung up already.
        let _ = socket.write_all(bytes);
        socket
    };
    let answer = |bytes: &[u8]| {
        let (mut socket, mut answer) = (send(bytes), Vec::new());
        let _ = socket.shutdown(std::net::Shutdown::Write).and_then(|()| socket.read_to_end(&mut answer));
        String::from_utf8_lossy(&answer).into_owned()
    };
    let request = real_request(&sandbox);

    assert!(answer(b"GET / HTTP/1.1\r\n\r\n").contains("not its protocol"));
    assert!(answer(&[&GREETING[..], &[0xfe; 4]].concat()).contains("SHADERD_MAX_MESSAGE_SIZE"));
    assert!(answer(b"{\"version\": 1, \"watch\": 7}\n").contains("malformed"));
    for _ in 0..rounds(500) {
        let mut bytes = request.clone();
        (0..random.usize(1..4)).for_each(|_| bytes[random.usize(GREETING.len()..request.len())] = random.u8(..));
        answer(&bytes);
    }
    let _half_sent: Vec<_> = (1..request.len()).step_by(9).map(|length| send(&request[..length])).collect();
    let mut deaf = send(&request);
    deaf.set_nonblocking(true).unwrap();
    while deaf.write_all(&request[GREETING.len()..].repeat(50)).is_ok() {}

    builds_right(&sandbox);
    assert_eq!(sandbox.daemon_pid(), status["pid"]);
    assert!(!sandbox.text("../cache/daemon.log").contains("panicked"));
}

#[test]
#[ignore = "needs root, to become another user"]
fn another_user_is_refused_and_still_builds() {
    let sandbox = project();
    builds_right(&sandbox);
    install(&sandbox, &sandbox.path("bin"), None);
    // Even with every door left open.
    let socket = sandbox.status()["socket"].as_str().unwrap().to_owned();
    for path in [sandbox.home.path(), &sandbox.root, &sandbox.cache, &sandbox.cache.join("run"), socket.as_ref()] {
        fs::set_permissions(path, fs::Permissions::from_mode(0o777)).unwrap();
    }

    let ran = sandbox
        .command(sandbox.path("bin/shaderctl"))
        .args(["build", "src", "--out", "theirs", "--json"])
        .uid(NOBODY)
        .ran()
        .ok();

    assert_eq!(ran.counts(), (SHADERS.into(), 0));
    assert!(sandbox.tree("theirs") == sandbox.tree("out"));
    wait_until("the refusal", || sandbox.text("../cache/daemon.log").contains("belongs to user 65534"));
}

#[test]
#[ignore = "needs unshare and user namespaces"]
fn a_client_in_another_mount_namespace_gets_its_own_results() {
    let shader = storing_k("#include \"k.glsl\"");
    let sandbox = Sandbox::with(&[
        ("src/a.comp", &shader),
        ("src/k.glsl", "#define K 4001"),
        ("theirs/a.comp", &shader),
        ("theirs/k.glsl", "#define K 4002"),
    ]);
    let inside = |arguments: &str| {
        let mut command = sandbox.tool("unshare");
        command.args([
            "--user",
            "--map-root-user",
            "--mount",
            "sh",
            "-c",
            &format!("mount --bind theirs src && exec \"$0\" {arguments}"),
            SHADERCTL,
        ]);
        command
    };
    sandbox.build("src --out out");

    inside("build src --out inside").ran().ok();

    assert_eq!((stored(&sandbox.read("inside/a.comp.spv")), sandbox.counter("misses")), (4002, 2));
    assert_eq!((sandbox.build("src --out out"), stored(&sandbox.read("out/a.comp.spv"))), ((0, 1), 4001));
    let watch = Events::of(&mut inside("watch src --out inside --json"));
    assert_eq!(digest(&watch.batch()), ["built src/a.comp none"]);
    sandbox.save("theirs/k.glsl", "#define K 4003");
    watch.until("built", "src/a.comp");
    assert_eq!(stored(&sandbox.read("inside/a.comp.spv")), 4003);
}

#[test]
fn a_stopped_daemon_holds_up_no_build_for_long() {
    let sandbox = project();
    let daemon = sandbox.daemon_pid();
    signal(daemon, Signal::STOP);

    let ran = sandbox.run("build src --out out");

    signal(daemon, Signal::CONT);
    ran.ok();
    assert!(sandbox.tree("out") == sandbox.uncached("src"));
}

#[test]
fn one_clients_ulimit_binds_no_other() {
    let sandbox = project();
    let limited = sandbox.command("/bin/sh").args(["-c", "ulimit -t 9999; \"$0\" status --json", SHADERCTL]).ran().ok();

    builds_right(&sandbox);

    assert_ne!(sandbox.daemon_pid(), limited.events()[0]["pid"]);
    assert!(!fs::read_to_string(format!("/proc/{}/limits", sandbox.daemon_pid())).unwrap().contains("9999"));
}

#[test]
#[ignore = "needs root and setpriv"]
fn a_client_with_more_groups_gets_a_daemon_that_has_them() {
    let sandbox = project();
    let first = sandbox.daemon_pid();
    let mut member = sandbox.tool("setpriv");
    let groups = fs::read_to_string("/proc/self/status").unwrap();
    let groups = groups.lines().find_map(|line| line.strip_prefix("Groups:")).unwrap().split_whitespace();
    member.args(["--groups", &groups.chain(["4242"]).collect::<Vec<_>>().join(","), SHADERCTL, "status", "--json"]);

    let second = member.ran().ok().events()[0]["pid"].as_u64().unwrap();

    assert_ne!(first, second);
    assert_eq!(sandbox.daemon_pid(), second, "it serves the others too");
}
