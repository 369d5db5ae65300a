//! Starting, sharing and ending the daemon.

use crate::support::*;
use rustix::process::Signal;
use std::os::unix::fs::MetadataExt;

#[test]
fn sixty_four_clients_start_one_daemon() {
    let sandbox = Sandbox::with(&[("a.comp", &storing_k(""))]);

    let clients: Vec<_> = (0..64)
        .map(|number| sandbox.ctl(&format!("compile a.comp -DK={} -o -", 4000 + number % 8)).started())
        .collect();

    for (number, client) in clients.into_iter().enumerate() {
        assert_eq!(stored(&client.finish().ok().bytes), 4000 + number as u32 % 8);
    }
    let counters = ["misses", "hits_inputs", "hits_tokens", "hits_unoptimized"].map(|name| sandbox.counter(name));
    assert_eq!((counters[0], counters.iter().sum::<u64>()), (8, 64));
    assert_eq!(sandbox.cache.join("run").metadata().unwrap().mode() & 0o777, 0o700);
}

#[test]
fn stop_and_sigterm_end_the_daemon_and_its_workers_and_lose_nothing() {
    let sandbox = Sandbox::new();
    for (value, by_signal) in [(4001, false), (4002, true)] {
        sandbox.write("a.wgsl", wgsl_storing(value));
        sandbox.build("");
        let (daemon, workers) = (sandbox.daemon_pid(), sandbox.worker_pids());

        if by_signal {
            signal(daemon, Signal::TERM)
        } else {
            drop(sandbox.run("stop").ok().says(&["stopped"]))
        }

        wait_for_exit(daemon);
        assert!(!workers.into_iter().any(is_alive));
        sandbox.run("stop").ok().says(&["no daemon"]);
        assert_eq!(sandbox.build(""), (0, 1));
    }
    assert_eq!(sandbox.counter("misses"), 2);
}

#[test]
fn an_idle_daemon_ends() {
    for seconds in ["0", "0.2"] {
        let mut sandbox = Sandbox::with(&[("a.wgsl", &wgsl_storing(4001))]);
        sandbox.set("SHADERD_IDLE_EXIT", seconds);
        assert_eq!(sandbox.build(""), (1, 0));

        wait_for_exit(sandbox.daemon_pid());

        assert_eq!(sandbox.build(""), (0, 1));
    }
}

#[test]
fn a_one_off_child_builds_where_no_daemon_can_run() {
    let mut sandbox = Sandbox::with(&[("a.comp", &storing(4001)), ("file", "")]);
    sandbox.set("SHADERD_CACHE_DIR", sandbox.path("file/cache"));

    assert_eq!(sandbox.build(""), (1, 0));

    assert_eq!(stored(&sandbox.read("shaders-out/a.comp.spv")), 4001);
    let status = sandbox.status();
    assert!(status["socket"].is_null() && status["cache_problem"].is_string());
    wait_for_exit(status["pid"].as_u64().unwrap());
}

#[test]
fn a_cache_too_deep_for_a_socket_path_still_has_a_daemon() {
    let mut sandbox = Sandbox::new();
    sandbox.set("SHADERD_CACHE_DIR", sandbox.path("deep/".repeat(30)));

    assert_eq!(sandbox.daemon_pid(), sandbox.daemon_pid());

    let socket = std::path::PathBuf::from(sandbox.status()["socket"].as_str().unwrap());
    sandbox.run("stop").ok();
    std::fs::remove_dir_all(socket.parent().unwrap()).unwrap();
}

#[test]
fn the_daemon_holds_none_of_its_starters_descriptors() {
    let sandbox = Sandbox::new();

    // The shell's output would never end if the daemon kept descriptor 7.
    sandbox.command("/bin/sh").args(["-c", "\"$0\" status 7>&1", SHADERCTL]).ran().ok().says(&["workers"]);
}

#[test]
fn a_compiler_crash_fails_that_job_alone_and_is_not_cached() {
    let mut sandbox = Sandbox::with(&[("a.comp", TOO_NEW), ("b.comp", &storing(4001))]);
    // It gives no verdict, which a worker could act on before the signal reaches it.
    let validator = "[ \"$1\" = --version ] && exit; [ -e \"$0.fixed\" ] || { kill -ABRT $PPID; kill -STOP $$; }";
    sandbox.script("tools/spirv-val", validator);
    sandbox.set("PATH", sandbox.path("tools"));
    let daemon = sandbox.daemon_pid();

    sandbox.run("build").exits(1).says(&["a.comp: the compiler crashed", "SIGABRT", "1 compiled, 0 cached, 1 failed"]);

    sandbox.write("tools/spirv-val.fixed", "");
    assert_eq!((sandbox.build(""), sandbox.daemon_pid()), ((1, 1), daemon));
}
