//! Lets jobs that turn out to be the same compile once.
//!
//! A job that meets a key in flight gives its worker back and is queued again when that flight
//! lands, so no worker waits on another and no cycle of waiting can form.

use super::Task;
use crate::engine::Engine;
use parking_lot::Mutex;
use shaderd_cache::Key;
use std::collections::{HashMap, hash_map::Entry};

#[derive(Default)]
pub struct Flights {
    #[expect(clippy::vec_box, reason = "tasks are large, and move between queues")]
    waiting: Mutex<HashMap<Key, Vec<Box<Task>>>>,
}

/// The claim to work on a key. Dropping it queues the jobs that waited.
pub struct Flight {
    engine: &'static Engine,
    key: Key,
}

impl Flight {
    /// `None` if another job has the key.
    pub fn claim(engine: &'static Engine, key: Key) -> Option<Self> {
        match engine.flights.waiting.lock().entry(key) {
            Entry::Occupied(_) => None,
            Entry::Vacant(entry) => {
                entry.insert(Vec::new());
                Some(Self { engine, key })
            }
        }
    }

    pub fn wait_for(engine: &'static Engine, key: Key, task: Box<Task>) {
        let mut waiting = engine.flights.waiting.lock();
        if let Some(tasks) = waiting.get_mut(&key) {
            return tasks.push(task);
        }
        drop(waiting);
        engine.submit(task);
    }
}

impl Drop for Flight {
    fn drop(&mut self) {
        let tasks = self.engine.flights.waiting.lock().remove(&self.key);
        tasks.into_iter().flatten().for_each(|task| self.engine.submit(task));
    }
}
