//! The remote tier: a store that a team shares, behind the local one.
//!
//! A small shader compiles faster than a round trip, so nothing is asked key by key. One listing gives the whole
//! index, a miss then costs nothing, and a hit brings the batch that it was uploaded with.

mod backend;
mod catalog;
mod download;
mod error;
mod health;
mod layout;
mod link;
mod publish;
mod settings;
mod status;
mod threads;
mod upload;

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use crate::{Key, KeyBuilder, Store};
use download::Downloads;
pub use error::RemoteError;
use link::Link;
pub use settings::RemoteSettings;
pub use status::{RemoteState, RemoteStatus, Traffic};
use threads::Pool;
use upload::Uploads;

/// Each CI job may bring a new token, and so new settings. Beyond this many, unused ones are forgotten.
const REMEMBERED_REMOTES: usize = 4;
const STALL_REMEMBERED_MILLIS: u64 = 60_000;
const AFTER_STALL: Duration = Duration::from_millis(50);

/// The shared stores that requests have named. No thread or connection exists until one is used.
pub struct Remotes {
    store: Arc<Store>,
    /// Most recently used last.
    known: Mutex<Vec<Arc<Remote>>>,
    traffic: Arc<Mutex<Traffic>>,
}

impl Remotes {
    pub fn new(store: Arc<Store>) -> Self {
        Self { store, known: Mutex::default(), traffic: Arc::default() }
    }

    /// Equal settings give the same remote. Wrong ones give a remote whose state says so.
    pub fn get(&self, settings: &RemoteSettings) -> Arc<Remote> {
        let mut known = self.known.lock();
        let remote = match known.iter().position(|remote| remote.link.settings == *settings) {
            Some(position) => known.remove(position),
            None => Arc::new(Remote {
                link: Link::new(settings.clone(), self.store.identity(), self.traffic.clone()),
                store: self.store.clone(),
                pool: Pool::default(),
                downloads: Mutex::default(),
                uploads: Mutex::default(),
                flush_wanted: Condvar::new(),
            }),
        };
        if known.len() >= REMEMBERED_REMOTES
            && let Some(unused) = known.iter().position(|remote| Arc::strong_count(remote) == 1)
        {
            known.remove(unused);
        }
        known.push(remote.clone());
        remote
    }

    pub fn statuses(&self) -> Vec<RemoteStatus> {
        self.known.lock().iter().map(|remote| remote.status()).collect()
    }

    /// The traffic of all remotes since the last call, to add to lasting counters.
    pub fn take_traffic(&self) -> Traffic {
        std::mem::take(&mut self.traffic.lock())
    }

    /// Flushes all remotes at once. Call it before closing the store.
    ///
    /// Where each call has a daemon of its own, a store that stalls would hold up every one. So for
    /// a while after one such wait, it is hardly waited for.
    pub fn flush(&self, deadline: Duration) -> Result<(), RemoteError> {
        let started = Instant::now();
        let flushes: Vec<_> =
            self.known.lock().iter().map(|remote| (remote.stall_key(), remote.start_flush())).collect();
        let mut first_error = None;
        for (stall_key, flush) in flushes {
            let stalled_at =
                self.store.get_private(&stall_key).and_then(|time| time.try_into().ok()).map(u64::from_le_bytes);
            let has_stalled = stalled_at.is_some_and(|then| layout::now().abs_diff(then) < STALL_REMEMBERED_MILLIS);
            let wait = if has_stalled { AFTER_STALL } else { deadline }.saturating_sub(started.elapsed());
            let error = flush.recv_timeout(wait).unwrap_or(Err(RemoteError::TimedOut)).err();
            if error == Some(RemoteError::TimedOut) && !has_stalled {
                self.store.put_private(stall_key, &layout::now().to_le_bytes());
            }
            first_error = first_error.or(error);
        }
        first_error.map_or(Ok(()), Err)
    }
}

/// One shared store.
///
/// Callbacks run exactly once: before the call returns if no request is needed, and otherwise on a download thread,
/// which they should not hold up. Time-outs see to it that they run even when the store never answers.
pub struct Remote {
    link: Link,
    store: Arc<Store>,
    pool: Pool,
    downloads: Mutex<Downloads>,
    uploads: Mutex<Uploads>,
    flush_wanted: Condvar,
}

impl Remote {
    /// How much longer a callback is worth waiting for with idle workers.
    /// Ask again when that time is up: answers renew it, and zero means that it is time to compile meanwhile.
    pub fn patience(&self) -> Duration {
        self.link.health.lock().patience()
    }

    fn stall_key(&self) -> Key {
        KeyBuilder::new("shaderd remote stall v1").field(self.link.settings.url.as_bytes()).finish()
    }

    pub fn status(&self) -> RemoteStatus {
        RemoteStatus {
            url: self.link.settings.redacted_url(),
            write: self.link.settings.write,
            state: self.link.health.lock().state(),
            traffic: *self.link.traffic.lock(),
        }
    }

    /// A sentence about new trouble, for one caller to show.
    pub fn take_notice(&self) -> Option<String> {
        let state = self.link.health.lock().take_notice()?;
        Some(format!("the shared store {} {state}", self.link.settings.redacted_url()))
    }
}
