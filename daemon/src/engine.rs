//! The one path that every job takes, whoever asked for it.

use crate::counters::Tally;
use crate::job::sharing::{self, Sharing};
use crate::job::{Attempt, Flights, Task, Ticket};
use crate::pool::{Scheduler, Work};
use crate::tools::ToolFinder;
use shaderd_cache::Store;
use shaderd_config::Settings;
use shaderd_protocol::{Counters, JobResult, Outcome, RequestSettings};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

pub struct Engine {
    pub identity: &'static str,
    pub store: Arc<Store>,
    pub sharing: Sharing,
    pub scheduler: Scheduler,
    pub flights: Flights,
    pub tools: ToolFinder,
    pub tally: Tally,
    cache_cap: AtomicU64,
}

impl Engine {
    /// It lives as long as the process does.
    pub fn start(settings: &Settings, identity: &'static str) -> &'static Self {
        let cap = settings.request.cache_bytes.unwrap_or(Settings::DEFAULT_CACHE_BYTES);
        let store = Arc::new(Store::open(&settings.cache_dir, identity, cap));
        Box::leak(Box::new(Self {
            identity,
            tally: Tally::load(&store),
            sharing: Sharing::new(store.clone()),
            store,
            scheduler: Scheduler::new(settings.request.workers),
            flights: Flights::default(),
            tools: ToolFinder::default(),
            cache_cap: cap.into(),
        }))
    }

    /// Takes on the settings that belong to the daemon as a whole.
    pub fn apply(&'static self, settings: &RequestSettings) {
        if let Some(workers) = settings.workers {
            self.scheduler.resize(self, workers);
        }
        if let Some(cap) = settings.cache_bytes {
            self.store.set_cap(cap);
            self.cache_cap.store(cap, Ordering::Relaxed);
        }
        self.store.set_entry_limit(settings.limits.entry_bytes);
    }

    pub fn cache_cap(&self) -> u64 {
        self.cache_cap.load(Ordering::Relaxed)
    }

    /// Answers a job that needs no worker. Any other comes back as the `Err`, for [`Self::compile`].
    pub fn look_up(&self, begun: Result<Attempt, Box<JobResult>>) -> Result<JobResult, Box<Attempt>> {
        let result = match begun {
            Ok(mut attempt) => match attempt.find_cached(self) {
                Some(hit) => hit,
                None if attempt.is_passed_over() => attempt.result(Outcome::PassedOver, &[]),
                None => return Err(Box::new(attempt)),
            },
            Err(ended) => *ended,
        };
        self.tally.count(&result);
        Ok(result)
    }

    pub fn compile(&'static self, miss: Attempt, ticket: Ticket) {
        let (remote, task) = (miss.scope.remote.clone(), Box::new(Task::new(miss, ticket)));
        match remote {
            Some(remote) => sharing::consult(self, remote, task),
            None => self.submit(task),
        }
    }

    pub fn submit(&'static self, task: Box<Task>) {
        self.scheduler.submit(self, Work::Compile(task));
    }

    pub fn counters(&self) -> Counters {
        let traffic = self.sharing.remotes.take_traffic();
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
        self.scheduler.kill_workers();
        if let Err(error) = self.sharing.remotes.flush(Duration::from_secs(7)) {
            crate::log::error(format_args!("uploads were dropped: {error}"));
        }
        self.save_counters();
        self.store.close(Duration::from_secs(5));
    }
}
