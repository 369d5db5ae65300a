//! Whoever starts the daemon changes nothing for its other clients.

use crate::support::*;
use std::os::unix::process::CommandExt;

#[test]
fn the_daemon_sheds_its_starters_signals_umask_and_cores() {
    let mut sandbox = Sandbox::with(&[("a.comp", TOO_NEW)]);
    sandbox.script("tools/spirv-val", "exit 0");
    sandbox.set("PATH", sandbox.path("tools"));
    let traits = |pid: u64| {
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
        let is_inherited = |line: &&str| ["Umask", "SigIgn", "Cpus_allowed:"].iter().any(|name| line.starts_with(name));
        status.lines().filter(is_inherited).collect::<Vec<_>>().join("\n")
    };
    let usual = traits(sandbox.daemon_pid());
    sandbox.run("stop").ok();
    let mut starter = sandbox.ctl("status");
    // SAFETY: these only make system calls, on values that are valid when zeroed.
    unsafe {
        starter.pre_exec(|| {
            libc::signal(libc::SIGCHLD, libc::SIG_IGN);
            libc::signal(libc::SIGXCPU, libc::SIG_IGN);
            let mut blocked = std::mem::zeroed();
            libc::sigfillset(&mut blocked);
            libc::sigprocmask(libc::SIG_SETMASK, &blocked, std::ptr::null_mut());
            libc::umask(0o007);
            let mut one_core = rustix::thread::CpuSet::new();
            one_core.set(rustix::thread::sched_getcpu());
            Ok(rustix::thread::sched_setaffinity(None, &one_core)?)
        })
    };

    starter.ran().ok();

    let daemon = sandbox.daemon_pid();
    assert_eq!(traits(daemon), usual);
    sandbox.run("compile a.comp -o -").ok();
    assert_eq!(sandbox.counter("unchecked"), 0, "the validator was found");
    signal(daemon, rustix::process::Signal::TERM);
    wait_for_exit(daemon);
}

#[test]
fn a_failure_under_a_low_ulimit_names_it() {
    let doubling: String = (1..60).map(|level| format!("#define M{level} M{0} M{0}\n", level - 1)).collect();
    let mut sandbox = Sandbox::with(&[
        ("hungry.comp", &format!("#version 450\n#define M0 {}\n{doubling}M59", "x".repeat(900))),
        ("small.comp", &storing(4001)),
    ]);
    sandbox.set("SHADERD_IDLE_EXIT", "0");
    let compile = |kilobytes: u32, file: &str| {
        sandbox.ctl_after(&format!("ulimit -v {kilobytes}"), &format!("compile {file} -o -")).ran()
    };

    assert_eq!(stored(&compile(400_000, "small.comp").ok().bytes), 4001);

    let ran = compile(400_000, "hungry.comp").exits(1).says(&["`ulimit -v 400000`"]);
    assert!(!ran.stderr.contains("fault of ours"), "{ran:?}");
    compile(40_000, "small.comp").exits(2).says(&["`ulimit -v 40000`"]);
}
