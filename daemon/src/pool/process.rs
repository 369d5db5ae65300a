//! One worker process as the daemon sees it, held to a job's deadline and memory cap.

use super::wire::{Answer, Order, Report};
use rustix::process::{Pid, Signal};
use shaderd_cache::Key;
use shaderd_protocol::{Limits, frame, os};
use std::fmt;
use std::io::{self, BufReader};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::{Duration, Instant};

/// How often a busy worker is looked at.
const CHECK_INTERVAL: Duration = Duration::from_millis(20);
/// A job that nobody awaits may run this long, since a new worker must build its tables again.
const CANCEL_GRACE: Duration = Duration::from_millis(250);
/// A worker that holds more between jobs is replaced.
const MAX_IDLE_BYTES: u64 = 768 << 20;

#[derive(Debug)]
pub enum Fault {
    Died(String),
    TimedOut(f64),
    OutOfMemory(u64),
    Cancelled,
    /// The worker had loaded another SPIRV-Tools than the job needs. Its successor has none.
    OtherLibrary,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Died(how) => write!(f, "the compiler crashed ({how})"),
            Self::TimedOut(seconds) => write!(f, "the compiler ran past the limit of {seconds} s"),
            Self::OutOfMemory(bytes) => {
                write!(f, "the compiler used more memory than the limit of {} MiB", bytes >> 20)
            }
            Self::Cancelled => write!(f, "the job was cancelled"),
            Self::OtherLibrary => write!(f, "the worker had another SPIRV-Tools loaded"),
        }
    }
}

impl Fault {
    /// Being killed from outside says nothing about the compiler.
    pub fn is_own_crash(&self) -> bool {
        matches!(self, Self::Died(how) if !how.contains("SIGKILL"))
    }

    pub fn help(&self) -> &'static str {
        match self {
            Self::Died(_) | Self::Cancelled | Self::OtherLibrary => {
                "look for very deep nesting; otherwise this is a fault of ours, worth reporting with the shader"
            }
            Self::TimedOut(_) => "look for a macro that expands without end, or raise SHADERD_MAX_JOB_TIME",
            Self::OutOfMemory(_) => "look for a macro that expands without end, or raise SHADERD_MAX_JOB_MEMORY",
        }
    }
}

struct Process {
    child: Child,
    socket: BufReader<UnixStream>,
    /// The identity of the one library that it may load.
    library: Option<Key>,
}

impl Process {
    fn start() -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let mut command = Command::new(os::OWN_PROGRAM);
        command.arg0("shaderd").arg("--worker").env_clear().stdin(OwnedFd::from(theirs)).stdout(Stdio::null());
        // In a group of its own, so that the tools it runs end with it.
        let child = command.process_group(0).spawn()?;
        Ok(Self { child, socket: BufReader::with_capacity(1 << 16, ours), library: None })
    }
}

pub fn kill(pid: u32) {
    if let Some(pid) = Pid::from_raw(pid as i32) {
        let _ = rustix::process::kill_process_group(pid, Signal::KILL);
    }
}

/// A place for a worker, which is started on first use and again after a fault.
pub struct Lease {
    process: Option<Process>,
    /// 0 while there is no process.
    pid: Arc<AtomicU32>,
    calls: u32,
    was_slow: bool,
}

impl Lease {
    pub fn new(pid: Arc<AtomicU32>) -> Self {
        Self { process: None, pid, calls: 0, was_slow: false }
    }

    pub fn call(&mut self, order: &Order, limits: Limits, cancelled: Arc<AtomicBool>) -> Result<Call<'_>, Fault> {
        if self.process.is_none() {
            let process = Process::start().map_err(|error| Fault::Died(format!("no worker could start: {error}")))?;
            self.pid.store(process.child.id(), Ordering::Relaxed);
            self.process = Some(process);
        }
        let started = Instant::now();
        let mut call = Call { lease: self, limits, cancelled, started, checked: started };
        call.write(order)?;
        Ok(call)
    }

    /// Replaces a worker that has grown large.
    pub fn tidy(&mut self) {
        self.calls = self.calls.wrapping_add(1);
        let is_due = std::mem::take(&mut self.was_slow) || self.calls.is_multiple_of(256);
        if is_due && self.resident_bytes() > MAX_IDLE_BYTES {
            self.end();
        }
    }

    fn resident_bytes(&self) -> u64 {
        self.process.as_ref().and_then(|process| os::resident_bytes(process.child.id())).unwrap_or(0)
    }

    /// Says how the process ended.
    pub fn end(&mut self) -> String {
        self.pid.store(0, Ordering::Relaxed);
        let status = self.process.take().and_then(|mut process| {
            kill(process.child.id());
            process.child.wait().ok()
        });
        status.map_or("it is gone".to_owned(), |status| status.to_string())
    }
}

/// An order in progress. After any fault, the worker has been ended.
pub struct Call<'a> {
    lease: &'a mut Lease,
    limits: Limits,
    cancelled: Arc<AtomicBool>,
    started: Instant,
    checked: Instant,
}

impl Call<'_> {
    fn socket(&mut self) -> &mut BufReader<UnixStream> {
        &mut self.lease.process.as_mut().expect("a call has a process").socket
    }

    fn write(&mut self, message: &impl serde::Serialize) -> Result<(), Fault> {
        frame::write(self.socket().get_mut(), message).map_err(|_| Fault::Died(self.lease.end()))
    }

    pub fn send(&mut self, answer: &Answer) -> Result<(), Fault> {
        self.write(answer)
    }

    pub fn admit_library(&mut self, identity: Key) -> Result<(), Fault> {
        if *self.lease.process.as_mut().expect("a call has a process").library.get_or_insert(identity) == identity {
            return Ok(());
        }
        self.lease.end();
        Err(Fault::OtherLibrary)
    }

    pub fn receive(&mut self) -> Result<Report, Fault> {
        loop {
            if let Some(fault) = self.overrun() {
                self.lease.end();
                return Err(fault);
            }
            if os::wait_readable(self.socket().get_ref(), CHECK_INTERVAL).unwrap_or(false) {
                return frame::read(self.socket(), u64::MAX).map_err(|_| Fault::Died(self.lease.end()));
            }
        }
    }

    fn overrun(&mut self) -> Option<Fault> {
        if self.checked.elapsed() < CHECK_INTERVAL {
            return None;
        }
        self.checked = Instant::now();
        self.lease.was_slow = true;
        let elapsed = self.started.elapsed();
        if elapsed.as_secs_f64() > self.limits.job_seconds {
            Some(Fault::TimedOut(self.limits.job_seconds))
        } else if self.lease.resident_bytes() > self.limits.job_memory_bytes {
            Some(Fault::OutOfMemory(self.limits.job_memory_bytes))
        } else {
            (elapsed > CANCEL_GRACE && self.cancelled.load(Ordering::Relaxed)).then_some(Fault::Cancelled)
        }
    }
}
