//! Asks the shared store about a job that missed locally.
//!
//! Invariant: the store can only save time. Once waiting is not worth it the job joins the workers' queue, and
//! whichever reaches it first, a worker or the store's answer, has it.

use super::attempt::Attempt;
use super::records::Record;
use super::scope::Purpose;
use super::task::{Task, Ticket};
use crate::pool::{Delivery, Pool, Priority, Work, Worker};
use crate::threads::spawn_vital;
use parking_lot::Mutex;
use shaderd_cache::Remote;
use shaderd_compiler::Dialect;
use std::sync::Arc;
use std::time::Duration;

const CHECK_INTERVAL: Duration = Duration::from_millis(5);

#[derive(Clone)]
struct Contested {
    /// `None` once it has been taken.
    task: Arc<Mutex<Option<Box<Task>>>>,
    dialect: Option<Dialect>,
    priority: Priority,
}

type Waiting = Vec<(Arc<Remote>, Contested)>;

/// The jobs that are not in the queue yet. `Some` while a thread minds them.
static WAITING: Mutex<Option<Waiting>> = Mutex::new(None);

/// Takes a job that missed the first key to the shared store and to a worker.
pub fn compile(miss: Attempt, ticket: Ticket) {
    let (scope, task) = (miss.scope.clone(), Box::new(Task::new(miss, ticket)));
    let pool = &scope.engine.pool;
    let Some(remote) = scope.remote.clone().filter(|_| scope.purpose != Purpose::Save) else {
        return pool.submit(task);
    };
    let (key, dialect, priority) = (task.attempt.key, task.dialect, task.priority());
    let job = Contested { task: Arc::new(Mutex::new(Some(task))), dialect, priority };
    let (for_answer, for_fetch) = (job.clone(), remote.clone());
    remote.list(key, move |values| match for_answer.choose(values) {
        Some(value) => for_fetch.fetch(key, &value, move |was_fetched| for_answer.settle(was_fetched)),
        None => for_answer.settle(false),
    });
    if job.is_taken() {
        return;
    }
    if remote.patience().is_zero() {
        return pool.submit(Box::new(job));
    }
    let mut waiting = WAITING.lock();
    let waiting = waiting.get_or_insert_with(|| {
        // The workers get ready meanwhile, so that a store with nothing to give has cost next to nothing.
        dialect.into_iter().for_each(|dialect| pool.expect(dialect));
        spawn_vital("patience", move || mind(pool));
        Vec::new()
    });
    waiting.push((remote, job));
}

impl Contested {
    fn is_taken(&self) -> bool {
        self.task.lock().is_none()
    }

    /// The first of the store's records that is of this job's inputs.
    fn choose(&self, values: Vec<Vec<u8>>) -> Option<Vec<u8>> {
        let mut task = self.task.lock();
        let attempt = &mut task.as_mut()?.attempt;
        values
            .into_iter()
            .find(|value| postcard::from_bytes(value).is_ok_and(|record: Record| attempt.matches(&record)))
    }

    fn settle(&self, was_fetched: bool) {
        let Some(mut task) = self.task.lock().take() else { return };
        let engine = task.attempt.scope.engine;
        let Some(result) = was_fetched.then(|| task.attempt.find_cached()).flatten() else {
            return engine.pool.submit(task);
        };
        engine.tally.count(&result);
        engine.tally.update(|counters| counters.remote_hits += 1);
        (task.ticket.deliver)(result);
    }
}

impl Work for Contested {
    fn dialect(&self) -> Option<Dialect> {
        self.dialect
    }

    fn priority(&self) -> Priority {
        self.priority
    }

    fn run(self: Box<Self>, worker: &mut Worker) -> Option<Delivery> {
        let task = self.task.lock().take()?;
        task.run(worker)
    }
}

fn mind(pool: &'static Pool) {
    loop {
        std::thread::sleep(CHECK_INTERVAL);
        let mut guard = WAITING.lock();
        let waiting = guard.as_mut().expect("only this thread ends the wait");
        waiting.retain(|(_, job)| !job.is_taken());
        if waiting.is_empty() {
            return *guard = None;
        }
        let given_up: Vec<_> = waiting.extract_if(.., |(remote, _)| remote.patience().is_zero()).collect();
        drop(guard);
        given_up.into_iter().for_each(|(_, job)| pool.submit(Box::new(job)));
    }
}
