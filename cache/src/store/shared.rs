//! What callers and the writer thread both see.

use std::io;
use std::path::PathBuf;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};

use parking_lot::{Condvar, MappedRwLockReadGuard, Mutex, RwLock, RwLockReadGuard};

use super::PATIENCE;
use super::disk::Disk;
use super::index::{self, Location};
use super::queue::Queue;
use crate::Key;
use crate::entry::Entry;

/// Below this, the store's own files would fill the cap and every write would evict.
const SMALLEST_CAP: u64 = 256 << 10;

pub struct Shared {
    pub stores: PathBuf,
    /// The identity's own folder.
    pub first_dir: PathBuf,
    /// The folder in use: that one, or a spare while another process holds it.
    pub dir: Mutex<PathBuf>,
    pub may_reopen: OnceLock<Box<dyn Fn() -> bool + Send + Sync>>,
    pub cap: AtomicU64,
    pub queue: Mutex<Queue>,
    /// Wakes the writer.
    pub work: Condvar,
    /// Wakes callers that wait for the writer.
    pub progress: Condvar,
    pub disk: RwLock<Option<Disk>>,
    /// Readers need no longer wait for the first attempt to open the disk.
    pub opened: AtomicBool,
    /// That attempt has ended, which readers of a new store do not wait for.
    pub tried: AtomicBool,
    pub index_damaged: AtomicBool,
    pub trouble: Mutex<Option<String>>,
}

impl Shared {
    pub fn dir(&self) -> PathBuf {
        self.dir.lock().clone()
    }

    pub fn cap(&self) -> u64 {
        self.cap.load(Relaxed).max(SMALLEST_CAP)
    }

    /// The step of the eviction clock, in bytes written. Within one step, using an entry again writes nothing.
    pub fn tick(&self) -> u64 {
        (self.cap() / 64).max(4 << 10)
    }

    pub fn segment_bytes(&self) -> u64 {
        (self.cap() / 32).max(32 << 10)
    }

    pub fn local_path(&self, key: &Key) -> PathBuf {
        self.dir().join("local").join(key.to_string())
    }

    pub fn disk(&self) -> io::Result<MappedRwLockReadGuard<'_, Disk>> {
        RwLockReadGuard::try_map(self.disk.read(), Option::as_ref).map_err(|_| self.unavailable())
    }

    pub fn unavailable(&self) -> io::Error {
        io::Error::other(self.trouble.lock().clone().unwrap_or_else(|| "the cache is not open".into()))
    }

    /// `Some(None)` if the key is about to be forgotten.
    pub fn queued(&self, key: &Key) -> Option<Option<Arc<Entry>>> {
        self.queue.lock().get(key).map(|change| change.entry.clone())
    }

    /// Finds `key` on disk and marks it as used.
    pub fn locate(&self, key: &Key) -> Option<(MappedRwLockReadGuard<'_, Disk>, Location)> {
        self.await_opening();
        let disk = RwLockReadGuard::try_map(self.disk.read(), Option::as_ref).ok()?;
        let Ok(found) = disk.index.get(&index::shorten(key)) else {
            self.index_damaged.store(true, Relaxed);
            self.signal(&mut self.queue.lock());
            return None;
        };
        let location = found?;
        if disk.log.head().saturating_sub(location.used) > self.tick() {
            let mut queue = self.queue.lock();
            queue.used.insert(*key);
            self.signal(&mut queue);
        }
        Some((disk, location))
    }

    pub fn await_opening(&self) {
        if !self.opened.load(Acquire) {
            self.progress.wait_while_for(&mut self.queue.lock(), |_| !self.opened.load(Acquire), PATIENCE);
            self.opened.store(true, Release);
        }
    }

    pub fn signal(&self, queue: &mut Queue) {
        if !std::mem::replace(&mut queue.signalled, true) || queue.is_urgent() {
            self.work.notify_one();
        }
    }

    pub fn announce_progress(&self) {
        // Taking the lock keeps a waiter from missing this between its test and its sleep.
        let _queue = self.queue.lock();
        self.progress.notify_all();
    }
}
