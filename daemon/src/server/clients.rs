//! The connections: so that the daemon never ends as idle under one that it has let in, and never serves more than it
//! has descriptors for.

use super::line::{Line, Phase};
use parking_lot::Mutex;
use shaderd_platform::inherited::descriptor_limit;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// For the store's segments, shared stores, projects, tools, and clients that are being told to wait.
const RESERVED_DESCRIPTORS: u64 = 128;
/// Its socket, a file that is read for it, and those of starting it.
const DESCRIPTORS_PER_WORKER: u64 = 4;
/// Its socket, its root, a file that is read for it, and its bell or what a watch needs.
const DESCRIPTORS_PER_CLIENT: u64 = 6;
/// A build and the connection on which it asks for differences.
const MIN_PLACES: u64 = 2;
/// Each has a thread, and more would only wait for a worker.
const MAX_PLACES: u64 = 1024;

pub struct Clients {
    ends_with_last: bool,
    descriptors: u64,
    state: Mutex<State>,
}

struct State {
    lines: Vec<Arc<Line>>,
    places_taken: usize,
    idle_since: Instant,
    closed: bool,
}

/// The right to be served.
pub struct Place<'a>(&'a Clients);

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.0.state.lock().places_taken -= 1;
    }
}

impl Clients {
    pub fn new(ends_with_last: bool) -> Self {
        let state = State { lines: Vec::new(), places_taken: 0, idle_since: Instant::now(), closed: false };
        Self { ends_with_last, descriptors: descriptor_limit(), state: Mutex::new(state) }
    }

    /// How many clients can be served at once, beside this many workers.
    pub fn places(&self, workers: usize) -> usize {
        let spare = self.descriptors.saturating_sub(RESERVED_DESCRIPTORS + workers as u64 * DESCRIPTORS_PER_WORKER);
        (spare / DESCRIPTORS_PER_CLIENT).clamp(MIN_PLACES, MAX_PLACES) as usize
    }

    pub fn take_place(&self, workers: usize) -> Option<Place<'_>> {
        let mut state = self.state.lock();
        (state.places_taken < self.places(workers)).then(|| {
            state.places_taken += 1;
            Place(self)
        })
    }

    /// False once the daemon is ending. The client then starts another.
    pub fn admit(&self, line: &Arc<Line>) -> bool {
        let mut state = self.state.lock();
        if !state.closed {
            state.lines.push(line.clone());
        }
        !state.closed
    }

    /// True if the daemon is to end now.
    pub fn leave(&self, line: &Arc<Line>) -> bool {
        let mut state = self.state.lock();
        state.lines.retain(|other| !Arc::ptr_eq(other, line));
        state.idle_since = Instant::now();
        state.closed |= self.ends_with_last && state.lines.is_empty();
        state.closed
    }

    pub fn tend(&self) {
        let now = Instant::now();
        self.state.lock().lines.iter().for_each(|line| line.tend(now));
    }

    pub fn any_awaits_reply(&self) -> bool {
        self.state.lock().lines.iter().any(|line| line.phase() == Phase::Working)
    }

    pub fn close(&self) {
        self.state.lock().closed = true;
    }

    pub fn close_if_idle_for(&self, patience: Duration) -> bool {
        let mut state = self.state.lock();
        state.closed |= state.lines.is_empty() && state.idle_since.elapsed() >= patience;
        state.closed
    }
}
