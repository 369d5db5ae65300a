//! Asks the shared store about a job that missed locally, for as long as waiting is worth it.
//!
//! Invariant: the store can only save time. A job goes to a worker when the store lacks it, fails or stays silent.

use super::attempt::Attempt;
use super::records::Record;
use super::scope::Purpose;
use super::state::Engine;
use super::task::{Task, Ticket};
use crate::threads::spawn_vital;
use parking_lot::Mutex;
use shaderd_cache::Remote;
use std::sync::Arc;
use std::time::Duration;

/// The least that a compile is taken to cost.
const SMALL_COMPILE: Duration = Duration::from_millis(2);
const CHECK_INTERVAL: Duration = Duration::from_millis(5);

/// Whoever takes the task out, the store's answer or the end of patience, decides what becomes of it.
type Held = Arc<Mutex<Option<Box<Task>>>>;
type Waiting = Vec<(Arc<Remote>, Held)>;

/// `Some` while a thread minds them.
static WAITING: Mutex<Option<Waiting>> = Mutex::new(None);

/// Takes a job that missed the first key to the shared store, and then to a worker.
pub fn compile(miss: Attempt, ticket: Ticket) {
    let (scope, task) = (miss.scope.clone(), Box::new(Task::new(miss, ticket)));
    let engine = scope.engine;
    let Some(remote) = scope.remote.clone().filter(|_| scope.purpose != Purpose::Save) else {
        return engine.pool.submit(task);
    };
    let (key, dialect) = (task.attempt.key, task.dialect);
    let held = Arc::new(Mutex::new(Some(task)));
    let (for_answer, for_fetch) = (held.clone(), remote.clone());
    remote.list(key, move |values| {
        let applies = |task: &mut Task, value: &[u8]| {
            postcard::from_bytes(value).is_ok_and(|record: Record| task.attempt.matches(&record))
        };
        let value = for_answer.lock().as_mut().and_then(|task| values.into_iter().find(|value| applies(task, value)));
        match value {
            Some(value) => for_fetch.fetch(key, &value, move |was_fetched| release(&for_answer, was_fetched)),
            None => release(&for_answer, false),
        }
    });
    if held.lock().is_none() {
        return;
    }
    let mut waiting = WAITING.lock();
    let waiting = waiting.get_or_insert_with(|| {
        // The workers get ready meanwhile, so that a store with nothing to give has cost next to nothing.
        dialect.into_iter().for_each(|dialect| engine.pool.expect(dialect));
        spawn_vital("patience", move || mind(engine));
        Vec::new()
    });
    waiting.push((remote, held));
}

fn release(held: &Held, was_fetched: bool) {
    let Some(mut task) = held.lock().take() else { return };
    let engine = task.attempt.scope.engine;
    let Some(result) = was_fetched.then(|| task.attempt.find_cached()).flatten() else {
        return engine.pool.submit(task);
    };
    engine.tally.count(&result);
    engine.tally.update(|counters| counters.remote_hits += 1);
    (task.ticket.deliver)(result);
}

fn mind(engine: &'static Engine) {
    loop {
        std::thread::sleep(CHECK_INTERVAL);
        let mut guard = WAITING.lock();
        let waiting = guard.as_mut().expect("only this thread ends the wait");
        waiting.retain(|(_, held)| held.lock().is_some());
        if waiting.is_empty() {
            return *guard = None;
        }
        let work = engine.tally.mean_compile_time().max(SMALL_COMPILE) * waiting.len() as u32
            / engine.pool.limit().max(1) as u32;
        let given_up: Vec<_> = waiting.extract_if(.., |(remote, _)| remote.patience(work).is_zero()).collect();
        drop(guard);
        given_up.iter().for_each(|(_, held)| release(held, false));
    }
}
