//! Keeps sled's threads from waking an idle process.
//!
//! Sled starts seven threads that never end, and each wakes every second to find no work. A thread inherits the timer
//! slack of the one that starts it, and with a large slack Linux puts those wake-ups off. Real work is not delayed.

/// Runs `work` so that the time-outs of the threads that it starts may be a minute late.
#[cfg(target_os = "linux")]
pub fn with_lax_timers<T>(work: impl FnOnce() -> T) -> T {
    use rustix::thread::set_current_timer_slack;

    // If this is refused, an idle process only costs a little more.
    let _ = set_current_timer_slack(std::num::NonZeroU64::new(60_000_000_000));
    let result = work();
    let _ = set_current_timer_slack(None);
    result
}

#[cfg(not(target_os = "linux"))]
pub fn with_lax_timers<T>(work: impl FnOnce() -> T) -> T {
    work()
}
