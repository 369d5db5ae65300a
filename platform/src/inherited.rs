//! What a daemon inherits from whoever started it. It serves other people's builds too, so it sheds all that it can.

use rustix::process::{self, Resource, Rlimit};
use rustix::thread::CpuSet;
use std::ptr::{null, null_mut};

/// The usual one. Tools get it, and so does the main thread.
const STACK_BYTES: u64 = 8 << 20;

/// Closes descriptors from 3 up, which would otherwise hold a build tool's pipes open.
///
/// # Safety
/// Nothing in this process may own such a descriptor.
pub unsafe fn close_descriptors() {
    let entries = std::fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let open: Vec<i32> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|&descriptor| descriptor > 2) {
        // SAFETY: as the caller promised. The listing's own descriptor is closed already, which is harmless.
        unsafe { libc::close(descriptor) };
    }
}

/// Heeds every signal again but SIGPIPE, which std ignores. With SIGCHLD ignored, no child's exit status can be had.
/// This must come before any thread starts, since each has its own mask.
pub fn reset_signals() {
    // SAFETY: both structures are valid when zeroed, which for a mask means empty, and no handler is installed.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        for signal in (1..=libc::SIGRTMAX()).filter(|&signal| signal != libc::SIGPIPE) {
            if libc::sigaction(signal, null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_DFL);
            }
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &std::mem::zeroed(), null_mut());
    }
}

/// Undoes `umask`, `taskset`, `chrt` and `ionice`, and `nice` where the system allows that.
pub fn reset_priorities_and_umask() {
    process::umask(rustix::fs::Mode::from_raw_mode(0o022));
    let mut every_core = CpuSet::new();
    (0..CpuSet::MAX_CPU).for_each(|core| every_core.set(core));
    let _ = rustix::thread::sched_setaffinity(None, &every_core);
    let _ = process::setpriority_process(None, 0);
    const IOPRIO_WHO_PROCESS: libc::c_int = 1;
    // SAFETY: zeroed parameters are valid, and both calls only read their arguments.
    unsafe {
        libc::sched_setscheduler(0, libc::SCHED_OTHER, &std::mem::zeroed());
        libc::syscall(libc::SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, 0);
    }
}

/// Sheds soft limits, and writes no core files.
pub fn reset_limits() {
    let set = |resource, wanted: Option<u64>| {
        let maximum = process::getrlimit(resource).maximum;
        let current = [wanted, maximum].into_iter().flatten().min();
        let _ = process::setrlimit(resource, Rlimit { current, maximum });
    };
    for resource in [Resource::Nofile, Resource::Nproc, Resource::As, Resource::Data, Resource::Cpu, Resource::Fsize] {
        set(resource, None);
    }
    set(Resource::Stack, Some(STACK_BYTES));
    set(Resource::Core, Some(0));
}

pub fn descriptor_limit() -> u64 {
    process::getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX)
}

/// The bytes that this process may map, if they are limited.
pub fn memory_limit() -> Option<u64> {
    [Resource::As, Resource::Data].into_iter().filter_map(|resource| process::getrlimit(resource).maximum).min()
}

/// Advice about the limits that can end a sound program and cannot be shed, if there are any.
pub fn limits_advice() -> Option<String> {
    let limits = [(Resource::As, 'v', 1024), (Resource::Data, 'd', 1024), (Resource::Cpu, 't', 1)];
    let command = |(resource, flag, unit): (Resource, char, u64)| {
        Some(format!("`ulimit -{flag} {}`", process::getrlimit(resource).maximum? / unit))
    };
    let commands: Vec<_> = limits.into_iter().filter_map(command).collect();
    (!commands.is_empty())
        .then(|| format!("shaderd runs under {}, which may be too low; raise it", commands.join(" and ")))
}
