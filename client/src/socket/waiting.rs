//! Waiting for a place at a daemon that serves as many clients as it can.

use std::time::Duration;

const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);
/// A full daemon that compiles nothing for this long is full of clients that may never leave, such as watches.
const PATIENCE: Duration = Duration::from_secs(4);

#[derive(Default)]
pub struct Waiting {
    pause: Duration,
    in_vain: Duration,
}

impl Waiting {
    /// Sleeps until the next try. False if there should be none.
    pub fn pause(&mut self, is_compiling: bool) -> bool {
        self.pause = (self.pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
        self.in_vain = if is_compiling { Duration::ZERO } else { self.in_vain + self.pause };
        std::thread::sleep(self.pause);
        self.in_vain < PATIENCE
    }
}
