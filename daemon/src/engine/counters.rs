//! The totals that `status` shows, kept across restarts.

use parking_lot::Mutex;
use shaderd_cache::{Key, KeyBuilder, Store};
use shaderd_protocol::{Counters, JobResult, Outcome, Tier};
use std::time::Duration;

pub struct Tally {
    now: Mutex<Counters>,
    saved: Mutex<Counters>,
}

fn key() -> Key {
    KeyBuilder::new("shaderd counters v1").finish()
}

impl Tally {
    pub fn load(store: &Store) -> Self {
        let saved: Counters =
            store.get_local(&key()).and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
        Self { now: saved.clone().into(), saved: saved.into() }
    }

    pub fn save(&self, now: Counters, store: &Store) {
        let mut saved = self.saved.lock();
        if now != *saved {
            store.put_local(key(), &serde_json::to_vec(&now).expect("counters serialise"));
            *saved = now;
        }
    }

    pub fn get(&self) -> Counters {
        self.now.lock().clone()
    }

    pub fn mean_compile_time(&self) -> Duration {
        let counters = self.now.lock();
        Duration::from_micros(counters.compile_micros / counters.misses.max(1))
    }

    pub fn update(&self, change: impl FnOnce(&mut Counters)) {
        change(&mut self.now.lock());
    }

    pub fn count(&self, result: &JobResult) {
        let counters = &mut *self.now.lock();
        *match result.outcome {
            Outcome::Hit(Tier::Inputs) => &mut counters.hits_inputs,
            Outcome::Hit(Tier::Tokens) => &mut counters.hits_tokens,
            Outcome::Hit(Tier::Unoptimized) => &mut counters.hits_unoptimized,
            Outcome::Compiled => &mut counters.misses,
            Outcome::Failed => &mut counters.failed,
            Outcome::PassedOver => return,
        } += 1;
        counters.unchecked += u64::from(result.caveats.unchecked);
        counters.unoptimized += u64::from(result.caveats.unoptimized);
    }
}
