//! An entry as it lies on disk: checksum, key, kind, unpacked length, and the bytes, compressed where that helps.

use std::cell::RefCell;

use xxhash_rust::xxh3::xxh3_64;
use zstd::bulk::{Compressor, Decompressor};

use crate::Key;
use crate::entry::{Entry, Kind};

const COMPRESS_FROM_BYTES: usize = 512;

thread_local! {
    // Making a context costs more than using it on a small module.
    static COMPRESSOR: RefCell<Option<Compressor<'static>>> = RefCell::new(Compressor::new(1).ok());
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

pub fn encode(entry: &Entry) -> Vec<u8> {
    // Sets are read on every hit, where unpacking would cost more than the rest of the look-up.
    let packed = (entry.kind != Kind::Set && entry.bytes.len() >= COMPRESS_FROM_BYTES)
        .then(|| COMPRESSOR.with_borrow_mut(|zstd| zstd.as_mut()?.compress(&entry.bytes).ok()))
        .flatten()
        .filter(|packed| packed.len() < entry.bytes.len());
    let length = (entry.bytes.len() as u32).to_le_bytes();
    let payload = packed.as_deref().unwrap_or(&entry.bytes);
    let mut record = [&[0; 8][..], entry.key.as_bytes(), &[entry.kind as u8], &length, payload].concat();
    let checksum = xxh3_64(&record[8..]);
    record[..8].copy_from_slice(&checksum.to_le_bytes());
    record
}

/// `None` if the record is damaged.
pub fn decode(record: &[u8]) -> Option<Entry> {
    let (checksum, rest) = record.split_first_chunk()?;
    if u64::from_le_bytes(*checksum) != xxh3_64(rest) {
        return None;
    }
    let (key, rest) = rest.split_first_chunk::<32>()?;
    let (kind, rest) = rest.split_first()?;
    let (length, payload) = rest.split_first_chunk()?;
    let length = u32::from_le_bytes(*length) as usize;
    let bytes = if payload.len() == length {
        payload.to_vec()
    } else {
        DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(payload, length)).ok()?
    };
    Some(Entry { key: Key::from(*key), kind: Kind::from_byte(*kind)?, bytes })
}
