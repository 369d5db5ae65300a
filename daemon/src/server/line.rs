//! A client's socket, and what its thread is doing with it.
//!
//! The main thread tends every line on its tick. So deadlines and signs of life cost a request no system call.

use parking_lot::Mutex;
use shaderd_platform::socket::{Stream, offer};
use shaderd_protocol::{Reply, frame};
use std::net::Shutdown;
use std::time::{Duration, Instant};

/// For a new client to say what it wants.
const FIRST_PATIENCE: Duration = Duration::from_secs(10);
/// For any later message, either way. A client of ours that was only suspended connects again.
const PATIENCE: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// The client awaits a reply.
    Working,
    /// The client awaits the next save.
    Watching,
    /// The thread reads or writes, and is cut off at this time.
    Transferring(Instant),
    /// Another program's watch. It knows no sign of life, and may rest in a debugger for as long as it likes.
    Subscribed,
}

pub struct Line {
    pub socket: Stream,
    phase: Mutex<Phase>,
}

impl Line {
    pub fn new(socket: Stream) -> Self {
        Self { socket, phase: Mutex::new(Phase::Transferring(Instant::now() + FIRST_PATIENCE)) }
    }

    pub fn phase(&self) -> Phase {
        *self.phase.lock()
    }

    pub fn enter(&self, phase: Phase) {
        *self.phase.lock() = phase;
    }

    /// Reads or writes whole messages, with a deadline, and with no sign of life in their midst.
    pub fn transfer<T>(&self, transfer: impl FnOnce() -> T) -> T {
        let before = self.phase();
        if matches!(before, Phase::Working | Phase::Watching) {
            self.enter(Phase::Transferring(Instant::now() + PATIENCE));
        }
        let result = transfer();
        self.enter(before);
        result
    }

    pub fn tend(&self, now: Instant) {
        // The lock is held while sending, so that no transfer begins.
        match *self.phase.lock() {
            Phase::Working | Phase::Watching => {
                let mut alive = Vec::new();
                frame::encode(&mut alive, &Reply::Alive);
                offer(&self.socket, &alive);
            }
            Phase::Transferring(deadline) if now > deadline => _ = self.socket.shutdown(Shutdown::Both),
            Phase::Transferring(_) | Phase::Subscribed => {}
        }
    }
}

#[test]
fn a_write_to_a_client_that_never_reads_ends_at_its_deadline() {
    let (ours, _deaf) = Stream::pair().unwrap();
    let line = Line::new(ours);
    line.enter(Phase::Working);

    std::thread::scope(|threads| {
        let writer =
            threads.spawn(|| line.transfer(|| std::io::Write::write_all(&mut &line.socket, &vec![0; 16 << 20])));
        while !writer.is_finished() {
            line.tend(Instant::now() + 2 * PATIENCE);
            std::thread::yield_now();
        }
        assert!(writer.join().unwrap().is_err());
    });
}
