//! One worker process as the daemon sees it, held to a job's deadline and memory cap.

use super::wire::{Order, Report};
use shaderd_cache::Key;
use shaderd_platform::socket::Timed;
use shaderd_platform::{inherited, process};
use shaderd_protocol::{Limits, frame};
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::process::{Child, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::{Duration, Instant};

/// How often a busy worker is looked at.
const CHECK_INTERVAL: Duration = Duration::from_millis(20);
/// A job that nobody awaits may run this long, since a new worker must build its tables again.
const CANCEL_GRACE: Duration = Duration::from_millis(250);
/// A worker that holds more between jobs is replaced.
const MAX_IDLE_BYTES: u64 = 768 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("the compiler crashed ({})", .0.map_or("it is gone".to_owned(), |status| status.to_string()))]
    Died(Option<ExitStatus>),
    #[error("no worker could start: {0}")]
    NoWorker(io::Error),
    #[error("the compiler ran past the limit of {0} s")]
    TimedOut(f64),
    #[error("the compiler used more memory than the limit of {} MiB", .0 >> 20)]
    OutOfMemory(u64),
    #[error("the job was cancelled")]
    Cancelled,
    /// Its successor has none.
    #[error("the worker had another SPIRV-Tools loaded")]
    OtherLibrary,
}

impl Fault {
    /// Being killed from outside says nothing about the compiler.
    pub fn is_own_crash(&self) -> bool {
        matches!(self, Self::Died(Some(status)) if !process::was_killed(*status))
    }

    pub fn help(&self) -> String {
        let limits = inherited::limits_advice();
        let help = match self {
            Self::Died(_) | Self::NoWorker(_) if let Some(advice) = &limits => advice,
            Self::Died(_) if !self.is_own_crash() => {
                "it was killed from outside; see whether the system has run out of memory"
            }
            Self::Died(_) | Self::Cancelled | Self::OtherLibrary => {
                "look for very deep nesting; otherwise this is a fault of ours, worth reporting with the shader"
            }
            Self::NoWorker(_) => "see whether the system has run out of processes or memory",
            Self::TimedOut(_) => "look for a macro that expands without end, or raise SHADERD_MAX_JOB_TIME",
            Self::OutOfMemory(_) => "look for a macro that expands without end, or raise SHADERD_MAX_JOB_MEMORY",
        };
        help.to_owned()
    }
}

struct Process {
    child: Child,
    socket: BufReader<Timed>,
    /// The identity of the one library that it may load.
    library: Option<Key>,
}

/// A place for a worker, which is started on first use and again after a fault.
pub struct Worker {
    process: Option<Process>,
    /// 0 while there is no process.
    pid: Arc<AtomicU32>,
    calls: u32,
    was_slow: bool,
}

impl Worker {
    pub fn new(pid: Arc<AtomicU32>) -> Self {
        Self { process: None, pid, calls: 0, was_slow: false }
    }

    pub fn call(&mut self, order: &Order, limits: Limits, cancelled: Arc<AtomicBool>) -> Result<Call<'_>, Fault> {
        if self.process.is_none() {
            let (child, socket) = process::start_worker("--worker").map_err(Fault::NoWorker)?;
            self.pid.store(child.id(), Ordering::Relaxed);
            let socket = BufReader::with_capacity(1 << 16, Timed { socket, patience: CHECK_INTERVAL });
            self.process = Some(Process { child, socket, library: None });
        }
        let started = Instant::now();
        let mut call = Call { worker: self, limits, cancelled, started, checked: started, overrun: None };
        call.send(order)?;
        Ok(call)
    }

    /// For an order that needs no answers.
    pub fn ask(&mut self, order: &Order, limits: Limits) -> Result<Report, Fault> {
        self.call(order, limits, Arc::default())?.receive()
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
        self.process.as_ref().and_then(|process| process::resident_bytes(process.child.id())).unwrap_or(0)
    }

    /// Says how the process ended.
    fn end(&mut self) -> Option<ExitStatus> {
        self.pid.store(0, Ordering::Relaxed);
        let mut child = self.process.take()?.child;
        process::kill_worker(child.id());
        child.wait().ok()
    }
}

/// An order in progress. After any fault, the worker has been ended.
pub struct Call<'a> {
    worker: &'a mut Worker,
    limits: Limits,
    cancelled: Arc<AtomicBool>,
    started: Instant,
    checked: Instant,
    /// Why a read or a write was broken off.
    overrun: Option<Fault>,
}

impl Call<'_> {
    fn socket(&mut self) -> &mut BufReader<Timed> {
        &mut self.worker.process.as_mut().expect("a call has a process").socket
    }

    pub fn send(&mut self, message: &impl serde::Serialize) -> Result<(), Fault> {
        frame::write(self, message).map_err(|_| self.fail())
    }

    pub fn admit_library(&mut self, identity: Key) -> Result<(), Fault> {
        if *self.worker.process.as_mut().expect("a call has a process").library.get_or_insert(identity) == identity {
            return Ok(());
        }
        self.worker.end();
        Err(Fault::OtherLibrary)
    }

    pub fn receive(&mut self) -> Result<Report, Fault> {
        frame::read(self, u64::MAX).map_err(|_| self.fail())
    }

    fn fail(&mut self) -> Fault {
        let status = self.worker.end();
        self.overrun.take().unwrap_or(Fault::Died(status))
    }

    /// Repeats a read or a write until it gets somewhere, or the job has overrun its limits.
    fn within_limits(&mut self, mut step: impl FnMut(&mut BufReader<Timed>) -> io::Result<usize>) -> io::Result<usize> {
        loop {
            self.overrun = self.check_limits();
            if self.overrun.is_some() {
                return Err(ErrorKind::TimedOut.into());
            }
            match step(self.socket()) {
                Err(error) if error.kind() == ErrorKind::TimedOut => {}
                result => return result,
            }
        }
    }

    fn check_limits(&mut self) -> Option<Fault> {
        if self.checked.elapsed() < CHECK_INTERVAL {
            return None;
        }
        self.checked = Instant::now();
        self.worker.was_slow = true;
        let elapsed = self.started.elapsed();
        if elapsed.as_secs_f64() > self.limits.job_seconds {
            Some(Fault::TimedOut(self.limits.job_seconds))
        } else if self.worker.resident_bytes() > self.limits.job_memory_bytes {
            Some(Fault::OutOfMemory(self.limits.job_memory_bytes))
        } else {
            (elapsed > CANCEL_GRACE && self.cancelled.load(Ordering::Relaxed)).then_some(Fault::Cancelled)
        }
    }
}

impl Read for Call<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.within_limits(|socket| socket.read(buffer))
    }
}

impl Write for Call<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.within_limits(|socket| socket.get_mut().write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
