//! The local store: records in an append-only log, found through a sled index.
//!
//! Callers only read the disk. What they put waits in a bounded queue for the writer thread, which also evicts and
//! repairs, so a slow or failing disk never holds up a request for long.

mod compaction;
mod disk;
mod folder;
mod index;
mod log;
mod queue;
mod record;
mod shared;
mod transfer;
mod upkeep;
mod writer;

use std::path::Path;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{fs, iter, thread};

use crossbeam::channel::{self, Receiver, RecvTimeoutError};
use parking_lot::{Condvar, Mutex, RwLock};

use crate::Key;
use crate::entry::{self, Entry, Kind};
use disk::Disk;
use queue::Queue;
use shared::Shared;
pub use upkeep::Verified;
use writer::Writer;

/// Part of the folder's name, so a new format starts a new store.
const FORMAT: &str = "v1";
/// The largest unpacked entry that a store takes, unless [`Store::set_entry_limit`] says otherwise.
const DEFAULT_ENTRY_LIMIT: u64 = 64 << 20;
/// Local values are never evicted, so larger ones are not kept.
const LOCAL_LIMIT: usize = 64 << 10;
/// The longest that a caller waits for the writer to open the store or to make room in the queue.
const PATIENCE: Duration = Duration::from_secs(5);

/// Bytes by key. Every failure is a miss; [`Store::health`] tells why.
pub struct Store {
    shared: Arc<Shared>,
    identity: String,
    entry_limit: AtomicU64,
    /// Makes reading, changing and writing back a set one step.
    set_update: Mutex<()>,
    /// Disconnects when the writer thread ends.
    writer_ended: Receiver<()>,
}

impl Store {
    /// Returns at once; the store opens in the background. `identity` names whatever produced the entries.
    pub fn open(cache_dir: &Path, identity: &str, cap_bytes: u64) -> Self {
        let stores = cache_dir.join("stores");
        let dir = stores.join(format!("{FORMAT}-{}", path_safe(identity)));
        let shared = Arc::new(Shared {
            opened: AtomicBool::new(!Disk::exists(&dir)),
            tried: AtomicBool::new(false),
            stores,
            dir: Mutex::new(dir.clone()),
            first_dir: dir,
            may_reopen: OnceLock::new(),
            cap: AtomicU64::new(cap_bytes),
            queue: Mutex::default(),
            work: Condvar::new(),
            progress: Condvar::new(),
            disk: RwLock::new(None),
            index_damaged: AtomicBool::new(false),
            trouble: Mutex::new(None),
        });
        let (alive, writer_ended) = channel::bounded(0);
        let for_writer = shared.clone();
        let spawned = thread::Builder::new().name("cache-writer".into()).spawn(move || {
            Writer::run(for_writer);
            drop(alive);
        });
        if let Err(error) = spawned {
            *shared.trouble.lock() = Some(error.to_string());
            shared.queue.lock().closed = true;
            shared.opened.store(true, Release);
        }
        Self {
            shared,
            identity: identity.to_owned(),
            entry_limit: AtomicU64::new(DEFAULT_ENTRY_LIMIT),
            set_update: Mutex::new(()),
            writer_ended,
        }
    }

    /// The values added under `key`, newest first.
    pub fn list(&self, key: &Key) -> Vec<Vec<u8>> {
        entry::members(&self.read(key, Kind::Set).unwrap_or_default()).map(<[u8]>::to_vec).collect()
    }

    /// Makes `value` the newest in the set under `key`. A full set drops its oldest.
    pub fn add(&self, key: Key, value: &[u8]) {
        self.update_set(key, |old| entry::encode_set(iter::once(value).chain(entry::members(old))));
    }

    pub fn get_blob(&self, key: &Key) -> Option<Vec<u8>> {
        self.read(key, Kind::Blob)
    }

    /// Stores `content` under its hash.
    pub fn put_blob(&self, content: &[u8]) -> Key {
        let key = Key::of_blob(content);
        if self.touch_kind(&key) != Some(Kind::Blob) {
            self.write(key, Kind::Blob, content.to_vec());
        }
        key
    }

    pub fn get_private(&self, key: &Key) -> Option<Vec<u8>> {
        self.read(key, Kind::Private)
    }

    /// The value is never exported or shared.
    pub fn put_private(&self, key: Key, value: &[u8]) {
        self.write(key, Kind::Private, value.to_vec());
    }

    pub fn get_local(&self, key: &Key) -> Option<Vec<u8>> {
        // A predecessor may still be writing its last values.
        self.shared.await_opening();
        let entry = match self.shared.queued(key) {
            Some(queued) => Arc::unwrap_or_clone(queued?),
            None => record::decode(&fs::read(self.shared.local_path(key)).ok()?)?,
        };
        (entry.key == *key && entry.kind == Kind::Local).then_some(entry.bytes)
    }

    /// For a few small values, such as counters: each takes a file, is never exported or shared, and outlives
    /// eviction and [`Store::clear`]. One of more than 64 KiB is not kept.
    pub fn put_local(&self, key: Key, value: &[u8]) {
        if value.len() <= LOCAL_LIMIT {
            self.write(key, Kind::Local, value.to_vec());
        }
    }

    /// Marks `key` as used and says whether it is there. Nothing is read, so a later read may still find damage.
    pub fn touch(&self, key: &Key) -> bool {
        self.touch_kind(key).is_some()
    }

    /// Sets the largest unpacked entry that is stored, imported or downloaded.
    pub fn set_entry_limit(&self, bytes: u64) {
        self.entry_limit.store(bytes.min(1 << 31), Relaxed);
    }

    /// What is wrong, if anything. It waits a moment for the first attempt to open the store.
    pub fn health(&self) -> Option<String> {
        let is_untried = |_: &mut _| !self.shared.tried.load(Acquire);
        self.shared.progress.wait_while_for(&mut self.shared.queue.lock(), is_untried, Duration::from_secs(1));
        let trouble = self.shared.trouble.lock().clone()?;
        Some(format!("the cache in {} is not working: {trouble}", self.shared.dir().display()))
    }

    /// Writes what is queued and releases the folder. False if that is still going on at the deadline.
    pub fn close(&self, deadline: Duration) -> bool {
        let mut queue = self.shared.queue.lock();
        queue.closed = true;
        self.shared.signal(&mut queue);
        drop(queue);
        self.writer_ended.recv_timeout(deadline) != Err(RecvTimeoutError::Timeout)
    }

    pub(crate) fn identity(&self) -> &str {
        &self.identity
    }

    pub(crate) fn entry_limit(&self) -> u64 {
        self.entry_limit.load(Relaxed)
    }

    /// The entry under `key`, of whatever kind.
    pub(crate) fn entry(&self, key: &Key) -> Option<Entry> {
        if let Some(queued) = self.shared.queued(key) {
            return queued.map(Arc::unwrap_or_clone);
        }
        // Compaction may move the record between the look-up and the read, so only a second failure is damage.
        for _ in 0..2 {
            let (disk, location) = self.shared.locate(key)?;
            if let Some(entry) = disk.read(location).filter(|entry| entry.key == *key) {
                return Some(entry);
            }
        }
        let mut queue = self.shared.queue.lock();
        if queue.get(key).is_none() {
            queue.push(*key, None);
            self.shared.signal(&mut queue);
        }
        None
    }

    fn read(&self, key: &Key, kind: Kind) -> Option<Vec<u8>> {
        self.entry(key).filter(|entry| entry.kind == kind).map(|entry| entry.bytes)
    }

    fn touch_kind(&self, key: &Key) -> Option<Kind> {
        match self.shared.queued(key) {
            Some(queued) => queued.map(|entry| entry.kind),
            None => self.shared.locate(key).map(|(_, location)| location.kind),
        }
    }

    fn update_set(&self, key: Key, update: impl FnOnce(&[u8]) -> Vec<u8>) {
        let _alone = self.set_update.lock();
        let old = self.read(&key, Kind::Set).unwrap_or_default();
        let new = update(&old);
        if new != old {
            self.write(key, Kind::Set, new);
        }
    }

    fn write(&self, key: Key, kind: Kind, bytes: Vec<u8>) {
        let entry = (bytes.len() as u64 <= self.entry_limit()).then_some(Entry { key, kind, bytes });
        let mut queue = self.shared.queue.lock();
        self.shared.signal(&mut queue);
        let must_wait = |queue: &mut Queue| queue.is_full() && !queue.stuck && !queue.closed;
        if self.shared.progress.wait_while_for(&mut queue, must_wait, PATIENCE).timed_out() {
            queue.stuck = true;
        }
        while queue.is_full() {
            queue.drop_older_half();
        }
        queue.push(key, entry);
        self.shared.signal(&mut queue);
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if !self.shared.queue.lock().closed {
            self.close(PATIENCE);
        }
    }
}

/// `name` if it can be one component of any path or URL, and otherwise its hash.
pub(crate) fn path_safe(name: &str) -> String {
    let plain = name.len() <= 128 && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    if plain { name.to_owned() } else { Key::of_blob(name.as_bytes()).to_string() }
}
