//! More clients than a daemon has descriptors for.

use crate::support::*;
use std::io::Write;

#[test]
fn clients_past_the_descriptor_limit_wait_their_turn() {
    let mut sandbox = Sandbox::with(&[
        ("slow.comp", TOO_NEW),
        ("a.comp", &storing_k("#include \"k.glsl\"")),
        ("k.glsl", "#define K N"),
    ]);
    sandbox.set("SHADERD_JOBS", "1");
    let mut gate = sandbox.hold_validator();
    let slow = sandbox.ctl_after("ulimit -n 160", "compile slow.comp -o -").started();
    wait_until("the daemon", || sandbox.cache.join("daemon.log").exists());
    sandbox.wait_for_active_jobs(1);
    let daemon = sandbox.daemon_pid();

    let start = |number: u32| sandbox.ctl(&format!("compile a.comp -DN={number} -o {number}.spv")).started();
    let mut clients: Vec<_> = (4000..4170).map(start).collect();
    let is_asleep = |pid| std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap().contains(") S ");
    clients.iter_mut().for_each(|client| wait_until("a client to wait", || is_asleep(client.pid())));
    gate.write_all(b"\n").unwrap();

    slow.finish().ok();
    for (number, client) in (4000..).zip(clients) {
        client.finish().ok();
        assert_eq!(stored(&sandbox.read(format!("{number}.spv"))), number);
    }
    assert_eq!((sandbox.daemon_pid(), sandbox.counter("misses")), (daemon, 171));
}

#[test]
fn a_daemon_that_is_full_of_watches_holds_up_no_build_and_can_be_stopped() {
    let sandbox = Sandbox::with(&[("a.wgsl", &wgsl_storing(4001))]);
    sandbox.ctl_after("ulimit -n 100", "status").ran().ok();
    let _watches = [sandbox.watch("--bytes"), sandbox.watch("--bytes")];

    assert_eq!(stored(&sandbox.run("compile a.wgsl -o -").ok().bytes), 4001);

    assert!(sandbox.status()["socket"].is_null(), "a one-off child answers");
    sandbox.run("stop").ok().says(&["stopped"]);
}
