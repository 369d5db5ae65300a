//! Threads for blocking requests. They exist only while there is work, so an idle remote costs nothing.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;

pub const PARALLEL_REQUESTS: usize = 8;

type Job = Box<dyn FnOnce() + Send>;

/// Runs jobs in order, a few at a time.
#[derive(Default)]
pub struct Pool(Arc<Mutex<PoolState>>);

#[derive(Default)]
struct PoolState {
    jobs: VecDeque<Job>,
    threads: usize,
}

impl Pool {
    pub fn run(&self, job: impl FnOnce() + Send + 'static) {
        let mut state = self.0.lock();
        state.jobs.push_back(Box::new(job));
        if state.threads == PARALLEL_REQUESTS {
            return;
        }
        state.threads += 1;
        drop(state);
        let state = self.0.clone();
        let next_job = move || {
            let mut state = state.lock();
            let job = state.jobs.pop_front();
            state.threads -= usize::from(job.is_none());
            job
        };
        // A caller's callback that panics must not use up a thread for good.
        spawn(move || {
            while let Some(job) = next_job() {
                let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(job));
            }
        });
    }
}

/// Runs `work` on a new thread, or on this one if the system has none to give.
pub fn spawn(work: impl Fn() + Send + Sync + 'static) {
    let work = Arc::new(work);
    let for_thread = work.clone();
    if thread::Builder::new().name("cache-remote".into()).spawn(move || for_thread()).is_err() {
        work();
    }
}

/// Calls `request` for each item, many at once, and returns the results in order.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], request: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let remaining = Mutex::new(items.iter().enumerate());
    let results = Mutex::new(Vec::new());
    let next = || remaining.lock().next();
    let work = || {
        while let Some((position, item)) = next() {
            let result = request(item);
            results.lock().push((position, result));
        }
    };
    thread::scope(|scope| {
        for _ in 1..items.len().min(2 * PARALLEL_REQUESTS) {
            // With fewer threads it only takes longer.
            let _ = thread::Builder::new().name("cache-remote".into()).spawn_scoped(scope, work);
        }
        work();
    });
    let mut results = results.into_inner();
    results.sort_unstable_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}
