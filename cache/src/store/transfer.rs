//! How entries leave for another store and arrive from one.

use std::fs::{self, File};
use std::io;

use super::Store;
use super::index::ShortKey;
use crate::entry::{self, Entry, Kind, SET_CAPACITY, members};

impl Store {
    /// Every sound entry that may travel, in the order of the keys. None is marked as used.
    pub(crate) fn travelling_entries(&self) -> io::Result<impl Iterator<Item = Entry>> {
        let keys = self.run(|writer| {
            let mut keys: Vec<ShortKey> = Vec::new();
            writer.shared.disk()?.index.for_each(|key, location| {
                keys.extend(location.kind.travels().then_some(key));
                Ok(())
            })?;
            Ok(keys)
        })?;
        let entries = keys.into_iter().filter_map(|key| {
            let disk = self.shared.disk().ok()?;
            disk.read(disk.index.get(&key).ok()??)
        });
        Ok(entries.filter(|entry| entry.kind.travels()))
    }

    /// Adds an entry from elsewhere without replacing a value of ours.
    pub(crate) fn merge(&self, entry: Entry) {
        if entry.kind == Kind::Set {
            return self.update_set(entry.key, |ours| {
                // Neither side can push out all of the other's values.
                let news = members(&entry.bytes).filter(|theirs| members(ours).all(|value| value != *theirs));
                entry::encode_set(members(ours).take(SET_CAPACITY / 2).chain(news).chain(members(ours)))
            });
        }
        if self.touch_kind(&entry.key) != Some(entry.kind) {
            self.write(entry.key, entry.kind, entry.bytes);
        }
    }

    /// Runs `write`, and fails unless all that it put has reached the disk.
    pub(crate) fn without_loss<T>(&self, write: impl FnOnce() -> T) -> io::Result<T> {
        let overflows = || self.shared.queue.lock().overflows;
        let before = overflows();
        let written = write();
        self.flush()?;
        if overflows() == before { Ok(written) } else { Err(io::Error::other("the cache's disk did not keep up")) }
    }

    /// A nameless file on the cache's disk.
    pub(crate) fn scratch_file(&self) -> io::Result<File> {
        // Flushing brings back a folder that was deleted or is not yet made.
        if fs::metadata(self.shared.dir()).is_err() {
            self.flush()?;
        }
        tempfile::tempfile_in(self.shared.dir())
    }
}
