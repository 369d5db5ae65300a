//! Export and import: a store's entries as one stream, for a CI cache or artifact.

pub(crate) mod format;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Seek, Write};

use crate::entry::{self, Entry, Kind};
use crate::{Key, Store};
use format::{Decoder, Encoder};

/// Why a bundle was refused. Each message reads on from the bundle's name and a colon.
#[derive(Debug, thiserror::Error)]
pub enum BundleError {
    #[error("not a shaderd bundle")]
    NotABundle,
    #[error("the bundle has format {0}, which this version of shaderd cannot read")]
    Version(u8),
    #[error("the bundle is truncated")]
    Truncated,
    #[error("the bundle is damaged")]
    Damaged,
    #[error(
        "the bundle holds an entry over the limit of {limit} bytes for one cache entry; raise SHADERD_MAX_ENTRY_SIZE"
    )]
    EntryTooLarge { limit: u64 },
    #[error(transparent)]
    Io(#[from] io::Error),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Imported {
    /// This many entries.
    Merged(u64),
    /// The bundle is sound but was made under this other identity, so nothing in it could be used.
    OtherIdentity(String),
}

impl Store {
    /// Writes the entries under `keys`, or all of them. Equal entries give equal bytes, whatever their history.
    /// Keys that are absent, private or local are left out. Gives the number written.
    pub fn export(&self, writer: impl Write, keys: Option<&[Key]>) -> io::Result<u64> {
        let entries: Box<dyn Iterator<Item = Entry>> = match keys {
            Some(keys) => Box::new(BTreeSet::from_iter(keys).into_iter().filter_map(|key| self.entry(key))),
            None => Box::new(self.travelling_entries()?),
        };
        let mut encoder = Encoder::new(writer, self.identity())?;
        let mut exported = 0;
        for mut entry in entries.filter(|entry| entry.kind.travels()) {
            if entry.kind == Kind::Set {
                entry.bytes = entry::encode_set(BTreeSet::from_iter(entry::members(&entry.bytes)).into_iter());
            }
            encoder.push(&entry)?;
            exported += 1;
        }
        encoder.finish()?.flush()?;
        Ok(exported)
    }

    /// Merges a bundle into the store. Nothing is merged until all of it has been checked.
    pub fn import(&self, reader: impl Read) -> Result<Imported, BundleError> {
        let mut copy = self.scratch_file()?;
        let mut checking = Decoder::new(Copying { reader, copy: &mut copy }, self.entry_limit())?;
        while checking.next_entry()?.is_some() {}
        if checking.identity != self.identity() {
            return Ok(Imported::OtherIdentity(checking.identity));
        }
        drop(checking);
        copy.rewind()?;
        self.without_loss(|| self.merge_bundle(copy))?
    }

    /// Merges while it reads, so the caller must know the bytes to be sound.
    pub(crate) fn merge_bundle(&self, reader: impl Read) -> Result<Imported, BundleError> {
        let mut decoder = Decoder::new(reader, self.entry_limit())?;
        let mut entries = 0;
        while let Some(entry) = decoder.next_entry()? {
            entries += 1;
            self.merge(entry);
        }
        Ok(Imported::Merged(entries))
    }
}

/// Keeps what passes through, since a pipe cannot be read twice.
struct Copying<'a, R> {
    reader: R,
    copy: &'a mut File,
}

impl<R: Read> Read for Copying<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.copy.write_all(&buffer[..count])?;
        Ok(count)
    }
}
