//! What all jobs share.

use super::counters::Tally;
use super::flights::Flights;
use crate::pool::Pool;
use crate::tools::ToolFinder;
use shaderd_cache::{Remotes, Store};
use shaderd_config::Settings;
use shaderd_protocol::{Counters, RequestSettings};
use std::sync::Arc;
use std::time::Duration;

pub struct Engine {
    pub identity: &'static str,
    pub store: Arc<Store>,
    pub remotes: Remotes,
    pub pool: Pool,
    pub flights: Flights,
    pub tools: ToolFinder,
    pub tally: Tally,
}

impl Engine {
    /// It lives as long as the process does.
    pub fn start(settings: &Settings, identity: &'static str) -> &'static Self {
        let cap = settings.request.cache_bytes.unwrap_or(Settings::DEFAULT_CACHE_BYTES);
        let store = Arc::new(Store::open(&settings.cache_dir, identity, cap));
        Box::leak(Box::new(Self {
            identity,
            tally: Tally::load(&store),
            remotes: Remotes::new(store.clone()),
            store,
            pool: Pool::new(settings.request.workers),
            flights: Flights::default(),
            tools: ToolFinder::default(),
        }))
    }

    /// Takes on the settings that belong to the daemon as a whole.
    pub fn apply(&'static self, settings: &RequestSettings) {
        if let Some(workers) = settings.workers {
            self.pool.resize(workers);
        }
        if let Some(cap) = settings.cache_bytes {
            self.store.set_cap(cap);
        }
        self.store.set_entry_limit(settings.limits.entry_bytes);
    }

    pub fn counters(&self) -> Counters {
        let traffic = self.remotes.take_traffic();
        self.tally.update(|counters| {
            counters.remote_bytes_down += traffic.bytes_downloaded;
            counters.remote_bytes_up += traffic.bytes_uploaded;
        });
        self.tally.get()
    }

    pub fn save_counters(&self) {
        self.tally.save(self.counters(), &self.store);
    }

    pub fn shut_down(&self) {
        self.pool.kill_workers();
        if let Err(error) = self.remotes.flush(Duration::from_secs(7)) {
            crate::log::error(format_args!("uploads were dropped: {error}"));
        }
        self.save_counters();
        self.store.close(Duration::from_secs(5));
    }
}
