//! A process that stops holds up nothing past a deadline.

use crate::support::*;
use rustix::process::Signal;
use std::io::{Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::Duration;

#[track_caller]
fn finish_in_time(mut client: Background) -> Ran {
    wait_until("a client to end", || client.child().try_wait().unwrap().is_some());
    client.finish()
}

#[test]
fn a_daemon_that_stops_in_the_middle_of_a_reply_is_replaced() {
    let sandbox = Sandbox::with(&[("a.wgsl", &wgsl_storing(4001))]);
    let socket = sandbox.status()["socket"].as_str().unwrap().to_owned();
    sandbox.run("stop").ok();
    let stand_in = UnixListener::bind(&socket).unwrap();
    let client = sandbox.ctl("compile a.wgsl -o -").started();

    let (mut connection, _) = stand_in.accept().unwrap();
    connection.write_all(&[100, 0, 0, 0, 0]).unwrap();

    assert_eq!(stored(&finish_in_time(client).ok().bytes), 4001);
    assert_eq!((sandbox.status()["socket"].as_str(), sandbox.counter("misses")), (Some(&*socket), 1));
}

#[test]
fn a_watch_outlasts_a_stopped_daemon_which_ends_when_it_goes_on() {
    let sandbox = Sandbox::with(&[("a.wgsl", &wgsl_storing(4001))]);
    let (watch, _) = sandbox.watch("--out out");
    let first = sandbox.daemon_pid();
    let stopped = Process::stopped(first);

    sandbox.save("a.wgsl", wgsl_storing(4002));

    watch.batch();
    assert_eq!(stored(&sandbox.read("out/a.wgsl.spv")), 4002);
    assert!(sandbox.status()["cache_problem"].is_null());
    drop(stopped);
    wait_for_exit(first);
}

#[test]
fn a_stopped_worker_is_held_to_the_time_limit_whatever_the_size_of_its_source() {
    let mut sandbox = Sandbox::with(&[("a.wgsl", &wgsl_storing(4001))]);
    sandbox.write("large.wgsl", wgsl_storing(4002) + &" ".repeat(2 << 20));
    sandbox.set("SHADERD_JOBS", "1");
    sandbox.run("compile a.wgsl -o -").ok();
    let _stopped = Process::stopped(sandbox.worker_pids()[0]);

    let client = sandbox.ctl("compile large.wgsl -o -").env("SHADERD_MAX_JOB_TIME", "0.5").started();

    finish_in_time(client).exits(1).says(&["SHADERD_MAX_JOB_TIME"]);
    assert_eq!(stored(&sandbox.run("compile large.wgsl -o -").ok().bytes), 4002);
}

#[test]
fn a_silent_client_is_cut_off_but_a_long_job_and_a_quiet_watch_are_not() {
    let mut sandbox = Sandbox::with(&[("slow.comp", TOO_NEW), ("src/a.wgsl", &wgsl_storing(4001))]);
    let mut gate = sandbox.hold_validator();
    let (watch, _) = sandbox.watch("src --out out");
    let slow = sandbox.ctl("compile slow.comp -o -").started();
    let status = sandbox.status();
    let mut silent = UnixStream::connect(status["socket"].as_str().unwrap()).unwrap();
    silent.set_read_timeout(Some(PATIENCE)).unwrap();

    // This takes longer than any client bears silence.
    assert_eq!(silent.read(&mut [0]).unwrap(), 0);

    gate.write_all(b"\n").unwrap();
    finish_in_time(slow).ok();
    sandbox.save("src/a.wgsl", wgsl_storing(4002));
    assert_eq!(digest(&watch.batch()), ["built src/a.wgsl code"]);
    assert_eq!(sandbox.daemon_pid(), status["pid"]);
}

#[test]
fn daemons_workers_and_clients_stopped_continued_and_killed_at_random() {
    const SHADERS: u32 = 12;
    const DAEMON: usize = 0;
    const WORKERS: usize = 1;
    const CLIENTS: usize = 2;
    let mut random = fastrand::Rng::with_seed(15);
    let mut sandbox = Sandbox::new();
    sandbox.set("SHADERD_JOBS", "2");
    for round in 0..rounds(60) as u32 {
        let base = 4000 + round * SHADERS;
        (0..SHADERS).for_each(|number| sandbox.save(&format!("src/{number}.wgsl"), wgsl_storing(base + number)));
        let right_outputs = |folder: &str| {
            let is_right = |number: &u32| {
                let module = std::fs::read(sandbox.path(format!("{folder}/{number}.wgsl.spv")));
                module.is_ok_and(|module| stored(&module) == base + number)
            };
            (0..SHADERS).filter(is_right).count() as u32
        };
        let daemon = sandbox.daemon_pid();
        let folders = ["one", "two"];
        let start =
            |folder| sandbox.ctl(&format!("build src --out {folder}")).env("SHADERD_MAX_JOB_TIME", "5").started();
        let mut builds = folders.map(start);
        let progress = random.u32(..SHADERS / 2);
        wait_until("some outputs", || right_outputs("one") >= progress);
        let pids = [vec![daemon], sandbox.worker_pids(), builds.iter_mut().map(Background::pid).collect()];
        let groups = pids.map(|pids| pids.into_iter().map(Process::of).collect::<Vec<_>>());

        let mut killed_clients = [false; 2];
        for _ in 0..random.usize(1..6) {
            let (group, member) = (random.usize(..3), random.usize(..2));
            let signal = [Signal::STOP, Signal::STOP, Signal::CONT, Signal::KILL][random.usize(..4)];
            groups[group].iter().cycle().skip(member).take(1).for_each(|process| process.signal(signal));
            killed_clients[member] |= (group, signal) == (CLIENTS, Signal::KILL);
            std::thread::sleep(Duration::from_micros(random.u64(..3000)));
        }
        // Each of these costs a whole deadline, so they are rare.
        let stays_stopped = [DAEMON, WORKERS].into_iter().find(|&group| round as usize % 30 == 10 + group * 10);
        for (group, processes) in groups.iter().enumerate() {
            let signal = if Some(group) == stays_stopped { Signal::STOP } else { Signal::CONT };
            processes.iter().for_each(|process| process.signal(signal));
        }

        for ((build, folder), was_killed) in builds.into_iter().zip(folders).zip(killed_clients) {
            let ran = finish_in_time(build);
            let timed_out =
                stays_stopped == Some(WORKERS) && ran.code == 1 && ran.stderr.contains("SHADERD_MAX_JOB_TIME");
            assert!(
                was_killed || timed_out || (ran.code, right_outputs(folder)) == (0, SHADERS),
                "round {round}: {ran:?}"
            );
        }
        drop(groups);
        finish_in_time(sandbox.ctl("build src --out one").started()).ok();
        assert_eq!(right_outputs("one"), SHADERS, "round {round}");
    }
    assert!(sandbox.tree("one") == sandbox.uncached("src"));
}
