//! Asks the shared store about a job that missed locally, for as long as waiting is worth it.
//!
//! Invariant: the store can only save time. A job goes to a worker when the store lacks it, fails or stays silent.

use super::Task;
use super::records::Manifest;
use crate::engine::Engine;
use parking_lot::Mutex;
use shaderd_cache::{Remote, Remotes, Store};
use shaderd_protocol::RemoteSettings;
use std::sync::Arc;
use std::time::Duration;

/// The least that a compile is taken to cost.
const SMALL_COMPILE: Duration = Duration::from_millis(2);
const CHECK_INTERVAL: Duration = Duration::from_millis(5);

/// Whoever takes the task out, the store's answer or the end of patience, decides what becomes of it.
type Held = Arc<Mutex<Option<Box<Task>>>>;
type Waiting = Vec<(Arc<Remote>, Held)>;

pub struct Sharing {
    pub remotes: Remotes,
    /// `Some` while a thread minds them.
    waiting: Mutex<Option<Waiting>>,
}

impl Sharing {
    pub fn new(store: Arc<Store>) -> Self {
        Self { remotes: Remotes::new(store), waiting: Mutex::default() }
    }

    pub fn remote(&self, settings: &RemoteSettings) -> Arc<Remote> {
        let RemoteSettings { url, write, credentials, instance_metadata } = settings.clone();
        self.remotes.get(&shaderd_cache::RemoteSettings { url, write, credentials, instance_metadata })
    }
}

pub fn consult(engine: &'static Engine, remote: Arc<Remote>, task: Box<Task>) {
    let (key, dialect) = (task.attempt.key, task.dialect);
    let held = Arc::new(Mutex::new(Some(task)));
    let (for_answer, for_fetch) = (held.clone(), remote.clone());
    remote.list(key, move |values| {
        let applies = |task: &mut Task, value: &[u8]| {
            postcard::from_bytes(value).is_ok_and(|manifest: Manifest| task.attempt.matches(engine, &manifest))
        };
        let value = for_answer.lock().as_mut().and_then(|task| values.into_iter().find(|value| applies(task, value)));
        match value {
            Some(value) => for_fetch.fetch(key, &value, move |was_fetched| release(engine, &for_answer, was_fetched)),
            None => release(engine, &for_answer, false),
        }
    });
    if held.lock().is_none() {
        return;
    }
    let mut waiting = engine.sharing.waiting.lock();
    let waiting = waiting.get_or_insert_with(|| {
        // The workers get ready meanwhile, so that a store with nothing to give has cost next to nothing.
        dialect.into_iter().for_each(|dialect| engine.scheduler.expect(engine, dialect));
        crate::server::spawn_vital("patience", move || mind(engine));
        Vec::new()
    });
    waiting.push((remote, held));
}

fn release(engine: &'static Engine, held: &Held, was_fetched: bool) {
    let Some(mut task) = held.lock().take() else { return };
    let Some(result) = was_fetched.then(|| task.attempt.find_cached(engine)).flatten() else {
        return engine.submit(task);
    };
    engine.tally.count(&result);
    engine.tally.update(|counters| counters.remote_hits += 1);
    (task.ticket.deliver)(result);
}

fn mind(engine: &'static Engine) {
    loop {
        std::thread::sleep(CHECK_INTERVAL);
        let mut guard = engine.sharing.waiting.lock();
        let waiting = guard.as_mut().expect("only this thread ends the wait");
        waiting.retain(|(_, held)| held.lock().is_some());
        if waiting.is_empty() {
            return *guard = None;
        }
        let work = engine.tally.mean_compile_time().max(SMALL_COMPILE) * waiting.len() as u32
            / engine.scheduler.limit().max(1) as u32;
        let given_up: Vec<_> = waiting.extract_if(.., |(remote, _)| remote.patience(work).is_zero()).collect();
        drop(guard);
        given_up.iter().for_each(|(_, held)| release(engine, held, false));
    }
}
