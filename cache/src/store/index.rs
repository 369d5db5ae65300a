//! The sled database, which maps each key to its record in the log.
//!
//! It holds no values: they would bloat its file and its page cache. Its panics come back as errors.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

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

pub struct Index(sled::Db);

impl Index {
    pub fn open(dir: &Path) -> io::Result<Self> {
        let config = sled::Config::new()
            .path(dir)
            // The writer flushes after work; sled's own timer would wake an idle process.
            .flush_every_ms(None)
            // Sled counts bytes on disk here, and takes about three times as many in memory.
            .cache_capacity(12 << 20)
            .segment_size(128 << 10);
        guarded(|| config.open()).map(Self)
    }

    pub fn get(&self, key: &ShortKey) -> io::Result<Option<Location>> {
        Ok(guarded(|| self.0.get(key))?.and_then(|bytes| Location::decode(&bytes)))
    }

    pub fn set(&self, key: &ShortKey, location: Location) -> io::Result<()> {
        guarded(|| self.0.insert(key, &location.encode()[..])).map(drop)
    }

    pub fn remove(&self, key: &ShortKey) -> io::Result<()> {
        guarded(|| self.0.remove(key)).map(drop)
    }

    /// Visits every entry in the order of the keys.
    pub fn for_each(&self, mut visit: impl FnMut(ShortKey, Location) -> io::Result<()>) -> io::Result<()> {
        let mut entries = self.0.iter();
        while let Some((key, value)) = guarded(|| entries.next().transpose())? {
            if let (Ok(key), Some(location)) = (ShortKey::try_from(&*key), Location::decode(&value)) {
                visit(key, location)?;
            }
        }
        Ok(())
    }

    pub fn flush(&self) -> io::Result<()> {
        guarded(|| self.0.flush()).map(drop)
    }
}

fn guarded<T>(call: impl FnOnce() -> sled::Result<T>) -> io::Result<T> {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(sled::Error::Io(error))) => Err(error),
        Ok(Err(_)) | Err(_) => Err(io::Error::new(io::ErrorKind::InvalidData, "its index is damaged")),
    }
}
