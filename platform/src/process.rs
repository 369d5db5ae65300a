//! Starting the daemon and its workers, and ending them.

use crate::socket::{Listener, Stream};
use rustix::process::{self, Pid, Signal, WaitOptions};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, FromRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};

/// The running program, even after its file was replaced.
pub const OWN_PROGRAM: &str = "/proc/self/exe";

pub(crate) fn user_id() -> u32 {
    process::geteuid().as_raw()
}

/// The child takes `listener` and `lock` with [`inherited_listener`].
pub fn start_daemon(command: &mut Command, listener: Listener, lock: File, log: &Path) -> io::Result<Child> {
    let log = File::options().create(true).append(true).mode(0o600).open(log).map_or(Stdio::null(), Stdio::from);
    command.stdin(OwnedFd::from(listener)).stdout(lock).stderr(log).spawn()
}

/// The child takes its end with [`inherited_connection`].
pub fn start_connected(command: &mut Command) -> io::Result<(Child, Stream)> {
    let (ours, theirs) = Stream::pair()?;
    Ok((command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).spawn()?, ours))
}

/// This program again, in a group of its own, so that [`kill_worker`] also ends the tools that it runs.
pub fn start_worker(argument: &str) -> io::Result<(Child, Stream)> {
    start_connected(Command::new(OWN_PROGRAM).arg0("shaderd").arg(argument).env_clear().process_group(0))
}

/// Standard input and output, which no child of ours may inherit in turn.
fn take_standard_streams() -> io::Result<(OwnedFd, OwnedFd)> {
    let taken = (io::stdin().as_fd().try_clone_to_owned()?, io::stdout().as_fd().try_clone_to_owned()?);
    let null = File::options().read(true).write(true).open("/dev/null")?;
    rustix::stdio::dup2_stdin(&null).and(rustix::stdio::dup2_stdout(&null))?;
    Ok(taken)
}

pub fn inherited_connection() -> io::Result<Stream> {
    Ok(take_standard_streams()?.0.into())
}

/// Also leaves the starter's terminal.
pub fn inherited_listener() -> io::Result<(File, Listener)> {
    process::setsid()?;
    take_standard_streams().map(|(listener, lock)| (lock.into(), listener.into()))
}

/// Those that the service manager passed.
pub fn service_listeners() -> io::Result<Vec<Listener>> {
    // SAFETY: systemd passed these descriptors for us to own, and this gives each only once.
    Ok(sd_notify::listen_fds()?.map(|fd| unsafe { Listener::from_raw_fd(fd) }).collect())
}

/// Gives a function that returns when the system or a person asks this process to end.
pub fn catch_stop_signals() -> io::Result<impl FnOnce() + Send> {
    let mut signals = signal_hook::iterator::Signals::new([SIGTERM, SIGINT, SIGHUP])?;
    Ok(move || _ = signals.forever().next())
}

pub fn kill_worker(pid: u32) {
    let _ = Pid::from_raw(pid as i32).map(|pid| process::kill_process_group(pid, Signal::KILL));
}

/// For a child that another thread owns.
pub fn await_exit(pid: u32) {
    let _ = process::waitpid(Pid::from_raw(pid as i32), WaitOptions::empty());
}

pub fn was_killed(status: ExitStatus) -> bool {
    status.signal() == Some(libc::SIGKILL)
}

/// As a shell gives it.
pub fn exit_code(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}

/// Huge pages speed up a compiler, but would have each of the daemon's threads hold megabytes.
pub fn allow_huge_pages(allowed: bool) {
    let _ = rustix::thread::disable_transparent_huge_pages(!allowed);
}

/// Has the kernel kill this process when the thread that started it ends.
pub fn die_with_parent() -> io::Result<()> {
    Ok(process::set_parent_process_death_signal(Some(Signal::KILL))?)
}

pub fn resident_bytes(pid: u32) -> Option<u64> {
    let statm = std::fs::read_to_string(format!("/proc/{pid}/statm")).ok()?;
    Some(statm.split(' ').nth(1)?.parse::<u64>().ok()? * rustix::param::page_size() as u64)
}

/// The machine's memory, or the container's share of it.
pub fn memory_bytes() -> u64 {
    let machine = rustix::system::sysinfo();
    let container = std::fs::read_to_string("/sys/fs/cgroup/memory.max").ok().and_then(|text| text.trim().parse().ok());
    container.unwrap_or(u64::MAX).min(machine.totalram * u64::from(machine.mem_unit))
}

/// Runs `work` so that the time-outs of the threads that it starts may be a minute late. Real work is not delayed.
pub fn with_lax_timers<T>(work: impl FnOnce() -> T) -> T {
    let _ = rustix::thread::set_current_timer_slack(std::num::NonZeroU64::new(60_000_000_000));
    let result = work();
    let _ = rustix::thread::set_current_timer_slack(None);
    result
}
