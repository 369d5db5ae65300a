//! Work on the whole store. It runs on the writer thread, after everything that was put before.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crossbeam::channel;

use super::compaction::{self, Keep};
use super::index::shorten;
use super::writer::Writer;
use super::{Store, folder};

/// Only a hung disk takes this long.
const PATIENCE: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Verified {
    pub entries_sound: u64,
    /// These have been removed.
    pub entries_damaged: u64,
}

impl Store {
    /// The real blocks that the stores of all identities take.
    pub fn disk_bytes(&self) -> u64 {
        folder::stores_bytes(&self.shared.stores)
    }

    pub fn cap(&self) -> u64 {
        self.shared.cap.load(Relaxed)
    }

    /// Changes the cap. Any eviction follows in the background.
    pub fn set_cap(&self, cap_bytes: u64) {
        if self.shared.cap.swap(cap_bytes, Relaxed) > cap_bytes {
            self.start(|writer| writer.attempt(Writer::hold_cap));
        }
    }

    /// A store whose folder is deleted makes it again. From now on it does so only while `condition` holds.
    pub fn reopen_only_while(&self, condition: impl Fn() -> bool + Send + Sync + 'static) {
        let _ = self.shared.may_reopen.set(Box::new(condition));
    }

    /// Waits until everything put so far would survive the end of this process.
    pub fn flush(&self) -> io::Result<()> {
        self.run(Writer::flush)
    }

    /// Removes abandoned stores and wasted space, and evicts if the cap is near. Gives the number evicted.
    pub fn gc(&self) -> io::Result<u64> {
        self.shrink(|writer| writer.compact(compaction::make_room(&writer.shared)))
    }

    /// Removes abandoned stores, and every entry but those of [`Store::put_local`].
    pub fn clear(&self) -> io::Result<u64> {
        self.shrink(|writer| writer.compact(Keep::Recent(0))).or_else(|error| match error.kind() {
            // A store can be neither opened nor compacted on a full disk, which is just when it needs clearing.
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => self.finish(self.start(|writer| {
                let entries = writer.wipe()?;
                // The disk may well be full still, which `health` then says.
                let _ = writer.attempt(|_| Ok(()));
                Ok(entries)
            })),
            _ => Err(error),
        })
    }

    /// Checks every entry against its checksum, and removes those that fail.
    pub fn verify(&self) -> io::Result<Verified> {
        self.run(|writer| {
            let disk = writer.shared.disk()?;
            let mut verified = Verified::default();
            disk.index.for_each(|key, location| {
                if disk.read(location).is_some_and(|entry| shorten(&entry.key) == key) {
                    verified.entries_sound += 1;
                    return Ok(());
                }
                verified.entries_damaged += 1;
                disk.index.remove(&key)
            })?;
            Ok(verified)
        })
    }

    fn shrink(&self, compact: fn(&mut Writer) -> io::Result<u64>) -> io::Result<u64> {
        self.finish(self.start(move |writer| {
            // First, since our own store may need the room to open.
            folder::remove_abandoned(&writer.shared.stores, &writer.shared.dir(), 0);
            writer.attempt(compact)
        }))
    }

    pub(super) fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Writer) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        self.finish(self.start(|writer| writer.attempt(work)))
    }

    fn finish<T>(&self, started: channel::Receiver<io::Result<T>>) -> io::Result<T> {
        started.recv_timeout(PATIENCE).unwrap_or_else(|_| Err(self.shared.unavailable()))
    }

    fn start<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Writer) -> io::Result<T> + Send + 'static,
    ) -> channel::Receiver<io::Result<T>> {
        let (reply, result) = channel::bounded(1);
        let mut queue = self.shared.queue.lock();
        if !queue.closed {
            queue.tasks.push(Box::new(move |writer| drop(reply.send(work(writer)))));
            self.shared.signal(&mut queue);
        }
        result
    }
}
