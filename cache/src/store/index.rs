//! The sled database, which maps each key to its record in the log.
//!
//! It holds no values: they would bloat its file and its page cache. Its panics come back as errors.
//! Sled takes hundreds of bytes of memory for each entry that it caches, so its cache is small, and a plain table of
//! recent entries stands in front of it.

use std::collections::HashMap;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::pin::pin;
use std::task::{Context, Waker};

use parking_lot::Mutex;
use shaderd_platform::process::with_lax_timers;

use crate::Key;
use crate::entry::Kind;

/// The first half of a key, short enough for sled to keep without an allocation. The record has the whole key.
pub type ShortKey = [u8; 16];

pub fn shorten(key: &Key) -> ShortKey {
    std::array::from_fn(|i| key.as_bytes()[i])
}

/// Roughly the disk that sled takes for one entry.
pub const BYTES_PER_ENTRY: u64 = 200;

#[derive(Clone, Copy)]
pub struct Location {
    pub address: u64,
    pub length: u32,
    /// The log's head when the entry was last used.
    pub used: u64,
    pub kind: Kind,
}

impl Location {
    fn encode(&self) -> Vec<u8> {
        [&self.address.to_le_bytes()[..], &self.length.to_le_bytes(), &self.used.to_le_bytes(), &[self.kind as u8]]
            .concat()
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let (address, rest) = bytes.split_first_chunk()?;
        let (length, rest) = rest.split_first_chunk()?;
        let (used, rest) = rest.split_first_chunk()?;
        Some(Self {
            address: u64::from_le_bytes(*address),
            length: u32::from_le_bytes(*length),
            used: u64::from_le_bytes(*used),
            kind: Kind::from_byte(*rest.first()?)?,
        })
    }
}

/// As many as fit in a table of 11 MB.
const RECENT_LIMIT: usize = 220_000;
/// After this many look-ups in sled, a large build is under way, and one scan is cheaper than many more.
const SCAN_AFTER_LOOK_UPS: u64 = 2000;

pub struct Index {
    db: sled::Db,
    /// Changed after `db`, and locked while it is filled from `db`, so that it never keeps an outdated location.
    recent: Mutex<Recent>,
}

struct Recent {
    locations: HashMap<ShortKey, Location>,
    /// It has every entry, so a miss is final.
    complete: bool,
    look_ups_in_sled: u64,
}

impl Recent {
    fn insert(&mut self, key: ShortKey, location: Location) {
        if self.locations.len() >= RECENT_LIMIT {
            self.locations.clear();
            self.complete = false;
        }
        self.locations.insert(key, location);
    }
}

impl Index {
    pub fn open(dir: &Path) -> io::Result<Self> {
        let config = sled::Config::new()
            .path(dir)
            // The writer flushes after work; sled's own timer would wake an idle process.
            .flush_every_ms(None)
            .cache_capacity(2 << 20)
            .segment_size(128 << 10);
        // Sled starts seven threads that never end, and each wakes every second to find no work.
        let db = with_lax_timers(|| guarded(|| config.open().inspect(start_threads)))?;
        let recent = Recent { locations: HashMap::new(), complete: !db.was_recovered(), look_ups_in_sled: 0 };
        Ok(Self { db, recent: Mutex::new(recent) })
    }

    pub fn get(&self, key: &ShortKey) -> io::Result<Option<Location>> {
        let mut recent = self.recent.lock();
        let known = recent.locations.get(key).copied();
        if known.is_some() || recent.complete {
            return Ok(known);
        }
        recent.look_ups_in_sled += 1;
        if recent.look_ups_in_sled == SCAN_AFTER_LOOK_UPS {
            self.load(&mut recent)?;
        }
        let found = guarded(|| self.db.get(key))?.and_then(|bytes| Location::decode(&bytes));
        Ok(found.inspect(|location| recent.insert(*key, *location)))
    }

    pub fn set(&self, key: &ShortKey, location: Location) -> io::Result<()> {
        self.insert(key, location)?;
        self.recent.lock().insert(*key, location);
        Ok(())
    }

    /// Adds a key that was never set or read here, without spending memory on it. For copying an index.
    pub fn append(&self, key: &ShortKey, location: Location) -> io::Result<()> {
        self.recent.lock().complete = false;
        self.insert(key, location)
    }

    pub fn remove(&self, key: &ShortKey) -> io::Result<()> {
        guarded(|| self.db.remove(key))?;
        self.recent.lock().locations.remove(key);
        Ok(())
    }

    /// Visits every entry in the order of the keys.
    pub fn for_each(&self, mut visit: impl FnMut(ShortKey, Location) -> io::Result<()>) -> io::Result<()> {
        self.entries().try_for_each(|entry| entry.and_then(|(key, location)| visit(key, location)))
    }

    pub fn flush(&self) -> io::Result<()> {
        guarded(|| self.db.flush()).map(drop)
    }

    fn insert(&self, key: &ShortKey, location: Location) -> io::Result<()> {
        guarded(|| self.db.insert(key, &location.encode()[..])).map(drop)
    }

    fn entries(&self) -> impl Iterator<Item = io::Result<(ShortKey, Location)>> {
        let mut entries = self.db.iter();
        let decode =
            |(key, value): (sled::IVec, sled::IVec)| Some(((*key).try_into().ok()?, Location::decode(&value)?));
        std::iter::from_fn(move || guarded(|| entries.next().transpose()).transpose())
            .filter_map(move |entry| entry.map(decode).transpose())
    }

    /// Reads all entries into `recent`, unless they would not fit.
    fn load(&self, recent: &mut Recent) -> io::Result<()> {
        // Keys are hashes, so those that begin with a zero byte are a fair sample.
        let sample = self.entries().take_while(|entry| entry.as_ref().is_ok_and(|(key, _)| key[0] == 0)).count();
        if sample * 256 < RECENT_LIMIT {
            recent.complete = true;
            let loaded = self.for_each(|key, location| {
                recent.insert(key, location);
                Ok(())
            });
            recent.complete &= loaded.is_ok();
            loaded?;
        }
        Ok(())
    }
}

/// Sled starts its threads for its first background job, and a flush is the only one that can be asked for.
fn start_threads(db: &sled::Db) {
    let _ = pin!(db.flush_async()).poll(&mut Context::from_waker(Waker::noop()));
}

fn guarded<T>(call: impl FnOnce() -> sled::Result<T>) -> io::Result<T> {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(sled::Error::Io(error))) => Err(error),
        Ok(Err(_)) | Err(_) => Err(io::Error::new(io::ErrorKind::InvalidData, "its index is damaged")),
    }
}
