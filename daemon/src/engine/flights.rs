//! Lets jobs that turn out to be the same compile once.
//!
//! A job that meets a key in flight gives its worker back and is queued again when that flight
//! lands, so no worker waits on another and no cycle of waiting can form.

use crate::pool::{Pool, Work};
use parking_lot::Mutex;
use shaderd_cache::Key;
use std::collections::{HashMap, hash_map::Entry};

#[derive(Default)]
pub struct Flights(Mutex<HashMap<Key, Vec<Box<dyn Work>>>>);

/// The claim to work on a key. Dropping it queues the jobs that waited.
pub struct Flight {
    flights: &'static Flights,
    pool: &'static Pool,
    key: Key,
}

impl Flights {
    /// `None` if another job has the key.
    pub fn claim(&'static self, key: Key, pool: &'static Pool) -> Option<Flight> {
        let mut waiting = self.0.lock();
        let Entry::Vacant(entry) = waiting.entry(key) else { return None };
        entry.insert(Vec::new());
        Some(Flight { flights: self, pool, key })
    }

    pub fn wait_for(&self, key: Key, work: Box<dyn Work>, pool: &'static Pool) {
        if let Some(waiting) = self.0.lock().get_mut(&key) {
            return waiting.push(work);
        }
        pool.submit(work);
    }
}

impl Drop for Flight {
    fn drop(&mut self) {
        let waiting = self.flights.0.lock().remove(&self.key);
        waiting.into_iter().flatten().for_each(|work| self.pool.submit(work));
    }
}
