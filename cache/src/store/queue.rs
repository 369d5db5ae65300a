//! Changes that wait for the writer thread. Readers look here first, so a value is readable as soon as it is put.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::writer::Writer;
use crate::Key;
use crate::entry::{Entry, Kind};

const CAPACITY_BYTES: usize = 8 << 20;

#[derive(Clone)]
pub struct Change {
    /// Keeps entries on disk in the order in which they were put.
    pub sequence: u64,
    /// `None` forgets the key.
    pub entry: Option<Arc<Entry>>,
}

impl Change {
    fn bytes(&self) -> usize {
        300 + self.entry.as_ref().map_or(0, |entry| entry.bytes.len())
    }
}

pub type Task = Box<dyn FnOnce(&mut Writer) + Send>;

#[derive(Default)]
pub struct Queue {
    changes: HashMap<Key, Change>,
    bytes: usize,
    sequence: u64,
    /// Keys whose time of last use is out of date.
    pub used: HashSet<Key>,
    pub tasks: Vec<Task>,
    /// The writer has something new to look at.
    pub signalled: bool,
    /// The writer is making no room, so nobody should wait for it.
    pub stuck: bool,
    /// How often changes were dropped for want of room.
    pub overflows: u64,
    pub closed: bool,
}

impl Queue {
    pub fn get(&self, key: &Key) -> Option<&Change> {
        self.changes.get(key)
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= CAPACITY_BYTES
    }

    pub fn is_urgent(&self) -> bool {
        self.bytes >= CAPACITY_BYTES / 4 || !self.tasks.is_empty() || self.closed
    }

    pub fn push(&mut self, key: Key, entry: Option<Entry>) {
        self.sequence += 1;
        let change = Change { sequence: self.sequence, entry: entry.map(Arc::new) };
        self.bytes += change.bytes();
        self.bytes -= self.changes.insert(key, change).map_or(0, |replaced| replaced.bytes());
    }

    /// Oldest first. They stay readable here until [`Queue::retire`].
    pub fn snapshot(&self) -> Vec<(Key, Change)> {
        let mut changes: Vec<_> = self.changes.iter().map(|(key, change)| (*key, change.clone())).collect();
        changes.sort_unstable_by_key(|(_, change)| change.sequence);
        changes
    }

    /// Drops those of `done` that nothing has replaced since.
    pub fn retire(&mut self, done: &[(Key, Change)]) {
        for (key, change) in done {
            if self.changes.get(key).is_some_and(|current| current.sequence == change.sequence) {
                self.changes.remove(key);
                self.bytes -= change.bytes();
            }
        }
    }

    /// All but local values.
    pub fn forget_entries(&mut self) {
        let mut changes = self.snapshot();
        changes.retain(|(_, change)| change.entry.as_ref().is_none_or(|entry| entry.kind != Kind::Local));
        self.retire(&changes);
    }

    pub fn drop_older_half(&mut self) {
        self.overflows += 1;
        let changes = self.snapshot();
        self.retire(&changes[..changes.len().div_ceil(2)]);
    }
}
