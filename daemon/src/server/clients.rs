//! Counts connections, so that the daemon never ends as idle under one that it has let in.

use parking_lot::Mutex;
use std::time::{Duration, Instant};

pub struct Clients {
    ends_with_last: bool,
    state: Mutex<State>,
}

struct State {
    count: usize,
    idle_since: Instant,
    closed: bool,
}

impl Clients {
    pub fn new(ends_with_last: bool) -> Self {
        Self { ends_with_last, state: Mutex::new(State { count: 0, idle_since: Instant::now(), closed: false }) }
    }

    /// False once the daemon is ending. The client then starts another.
    pub fn admit(&self) -> bool {
        let mut state = self.state.lock();
        state.count += usize::from(!state.closed);
        !state.closed
    }

    /// True if the daemon is to end now.
    pub fn leave(&self) -> bool {
        let mut state = self.state.lock();
        state.count -= 1;
        state.idle_since = Instant::now();
        state.closed |= self.ends_with_last && state.count == 0;
        state.closed
    }

    pub fn close(&self) {
        self.state.lock().closed = true;
    }

    pub fn close_if_idle_for(&self, patience: Duration) -> bool {
        let mut state = self.state.lock();
        state.closed |= state.count == 0 && state.idle_since.elapsed() >= patience;
        state.closed
    }
}
