//! The one thread that changes the disk. It sleeps without a timer when there is nothing to write.

use std::io::{self, ErrorKind};
use std::mem;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::time::{Duration, Instant};

use super::compaction::{self, Keep};
use super::disk::{self, Disk};
use super::index::{self, Location, shorten};
use super::queue::Change;
use super::{Shared, folder, record};
use crate::Key;
use crate::entry::Kind;

/// Writes gather for this long, so that a build wakes the thread seldom.
const GATHER: Duration = Duration::from_millis(20);
/// The most work that killing the process can lose.
const FLUSH_AFTER: Duration = Duration::from_secs(1);
const RETRY_AFTER: Duration = Duration::from_secs(1);

pub struct Writer {
    pub shared: Arc<Shared>,
    flush_at: Option<Instant>,
    retry_at: Option<Instant>,
    /// Written since the disk was last measured.
    unmeasured_bytes: u64,
    /// The index's size when it was opened or last compacted.
    lean_index_bytes: u64,
}

impl Writer {
    pub fn run(shared: Arc<Shared>) {
        let mut writer = Self { shared, flush_at: None, retry_at: None, unmeasured_bytes: 0, lean_index_bytes: 0 };
        let _ = writer.attempt(|_| Ok(()));
        writer.shared.opened.store(true, Release);
        writer.shared.tried.store(true, Release);
        writer.shared.announce_progress();
        let _ = writer.attempt(Self::hold_cap);
        while writer.step() {}
        let disk = writer.shared.disk.write().take();
        if let Some(Err(error)) = disk.map(Disk::close) {
            *writer.shared.trouble.lock() = Some(error.to_string());
        }
    }

    /// Waits for work and does it. False once the store is closed.
    fn step(&mut self) -> bool {
        let mut queue = self.shared.queue.lock();
        match self.flush_at {
            Some(due) => drop(self.shared.work.wait_while_until(&mut queue, |queue| !queue.signalled, due)),
            None => self.shared.work.wait_while(&mut queue, |queue| !queue.signalled),
        }
        self.shared.work.wait_while_for(&mut queue, |queue| !queue.is_urgent(), GATHER);
        queue.signalled = false;
        let (changes, used, tasks) = (queue.snapshot(), mem::take(&mut queue.used), mem::take(&mut queue.tasks));
        let closed = queue.closed;
        drop(queue);

        if closed || !tasks.is_empty() {
            self.retry_at = None;
        }
        // Closing must not bring back a deleted cache for nothing.
        if !closed || !changes.is_empty() || self.holds_folder() {
            let _ = self.attempt(|writer| {
                writer.mark_used(used)?;
                writer.write(&changes)?;
                writer.flush_if_due()
            });
        }
        for task in tasks {
            // Clearing may well succeed where writing has just failed.
            self.retry_at = None;
            task(self);
        }
        !closed
    }

    /// Runs `work` on an open disk, and after a failure arranges for the next attempt to repair it.
    pub fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> io::Result<T>) -> io::Result<T> {
        if self.retry_at.is_some_and(|due| Instant::now() < due) {
            return Err(self.shared.unavailable());
        }
        let result = self.open().and_then(|()| work(self));
        let error = result.as_ref().err();
        if let Some(error) = error {
            // A full disk is noticed before sled meets it, and what is there stays readable.
            if error.kind() != ErrorKind::StorageFull || error.raw_os_error().is_some() {
                self.abandon(error.kind() == ErrorKind::InvalidData);
            }
            self.flush_at = None;
        }
        self.retry_at = error.map(|_| Instant::now() + RETRY_AFTER);
        *self.shared.trouble.lock() = error.map(io::Error::to_string);
        self.shared.queue.lock().stuck = error.is_some();
        self.shared.announce_progress();
        result
    }

    fn holds_folder(&self) -> bool {
        self.shared.disk.read().as_ref().is_some_and(|disk| disk.lock.is_current())
    }

    fn open(&mut self) -> io::Result<()> {
        let damaged = self.shared.index_damaged.swap(false, Relaxed);
        if damaged || !self.holds_folder() {
            self.abandon(damaged);
            let (dir, lock) = self.lock_folder()?;
            let disk = Disk::open(&dir, lock)?;
            self.lean_index_bytes = disk.index_bytes();
            *self.shared.disk.write() = Some(disk);
        }
        Ok(())
    }

    fn lock_folder(&self) -> io::Result<(PathBuf, folder::Lock)> {
        if self.shared.may_reopen.get().is_some_and(|may_reopen| !may_reopen()) {
            return Err(io::Error::other("it was deleted"));
        }
        let (dir, lock) = disk::lock_first_free(&self.shared.first_dir)?;
        self.shared.dir.lock().clone_from(&dir);
        Ok((dir, lock))
    }

    /// Removes every entry without writing a byte. Gives how many there were, as far as is known.
    pub fn wipe(&mut self) -> io::Result<u64> {
        let mut entries = 0;
        if let Ok(disk) = self.shared.disk() {
            let _ = disk.index.for_each(|_, _| {
                entries += 1;
                Ok(())
            });
        }
        self.abandon(false);
        self.shared.queue.lock().forget_entries();
        let (dir, _held) = self.lock_folder()?;
        disk::remove_entries(&dir).map(|()| entries)
    }

    fn abandon(&self, damaged: bool) {
        if let Some(disk) = self.shared.disk.write().take() {
            disk.abandon(damaged);
        }
    }

    fn mark_used(&mut self, keys: impl IntoIterator<Item = Key>) -> io::Result<()> {
        for (count, key) in keys.into_iter().enumerate() {
            if count % 1024 == 0 {
                folder::require_space(&self.shared.dir(), 0)?;
            }
            let (disk, key) = (self.shared.disk()?, shorten(&key));
            if let Some(location) = disk.index.get(&key)? {
                disk.index.set(&key, Location { used: disk.log.head(), ..location })?;
            }
            drop(disk);
            self.wrote(index::BYTES_PER_ENTRY)?;
        }
        Ok(())
    }

    fn write(&mut self, mut changes: &[(Key, Change)]) -> io::Result<()> {
        while !changes.is_empty() {
            let (count, bytes) = self.write_some(changes)?;
            let done;
            (done, changes) = changes.split_at(count);
            let mut queue = self.shared.queue.lock();
            queue.retire(done);
            queue.stuck = false;
            drop(queue);
            self.shared.announce_progress();
            self.wrote(bytes)?;
        }
        Ok(())
    }

    /// Writes the first few of `changes` with one append. Returns how many, and the disk that they take.
    fn write_some(&self, changes: &[(Key, Change)]) -> io::Result<(usize, u64)> {
        let disk = self.shared.disk()?;
        let (mut records, mut locations, mut bytes) = (Vec::new(), Vec::new(), 0);
        for (key, change) in changes {
            let location = match &change.entry {
                Some(entry) if entry.kind == Kind::Local => {
                    std::fs::create_dir_all(self.shared.dir().join("local"))?;
                    folder::overwrite(&self.shared.local_path(key), &record::encode(entry))?;
                    None
                }
                Some(entry) => {
                    let record = record::encode(entry);
                    let address = disk.log.head() + records.len() as u64;
                    // One entry must not push out all the others.
                    (record.len() as u64 <= self.shared.cap() / 2).then(|| {
                        records.extend(&record);
                        Location { address, length: record.len() as u32, used: address, kind: entry.kind }
                    })
                }
                None => None,
            };
            locations.push((shorten(key), location));
            bytes = records.len() as u64 + locations.len() as u64 * index::BYTES_PER_ENTRY;
            if bytes >= self.shared.tick().min(1 << 20) {
                break;
            }
        }
        folder::require_space(&disk.dir, bytes)?;
        disk.log.append(&records, self.shared.segment_bytes())?;
        for (key, location) in &locations {
            match location {
                Some(location) => disk.index.set(key, *location)?,
                None => disk.index.remove(key)?,
            }
        }
        Ok((locations.len(), bytes))
    }

    fn wrote(&mut self, bytes: u64) -> io::Result<()> {
        self.flush_at.get_or_insert_with(|| Instant::now() + FLUSH_AFTER);
        self.unmeasured_bytes += bytes;
        if self.unmeasured_bytes >= self.shared.tick() { self.hold_cap() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        // Changes that could not be written are still queued, and must fail the flush too.
        let changes = self.shared.queue.lock().snapshot();
        self.write(&changes)?;
        self.shared.disk()?.index.flush()
    }

    fn flush_if_due(&mut self) -> io::Result<()> {
        if self.flush_at.take_if(|due| *due <= Instant::now()).is_some() {
            self.shared.disk()?.index.flush()?;
            self.hold_cap()?;
        }
        Ok(())
    }

    /// Compacts if the stores are near the cap or sled has bloated.
    pub fn hold_cap(&mut self) -> io::Result<()> {
        self.unmeasured_bytes = 0;
        let keep = compaction::make_room(&self.shared);
        let bloated = self.shared.disk()?.index_bytes() > 2 * self.lean_index_bytes + self.shared.cap() / 8;
        if keep != Keep::All || bloated {
            self.compact(keep)?;
        }
        Ok(())
    }

    pub fn compact(&mut self, keep: Keep) -> io::Result<u64> {
        let removed = compaction::compact(&self.shared, keep)?;
        self.lean_index_bytes = self.shared.disk()?.index_bytes();
        self.flush_at.get_or_insert_with(|| Instant::now() + FLUSH_AFTER);
        Ok(removed)
    }
}
