//! The bundle format, which the remote tier's packs share.
//!
//! A magic line and a version are followed by one zstd frame. It holds the identity, the entries, a zero byte, and
//! the BLAKE3 hash of all that. An entry is its kind, its key and its bytes. Lengths are 32-bit little-endian.

use std::io::{self, Read, Write};

use super::BundleError;
use crate::Key;
use crate::entry::{Entry, Kind};

const MAGIC: &[u8; 15] = b"shaderd bundle\n";
const VERSION: u8 = 1;
const END: u8 = 0;
const IDENTITY_LIMIT: u64 = 4096;
/// Bounds the memory that a frame can ask for.
const WINDOW_LOG: u32 = 22;

pub struct Encoder<W: Write> {
    frame: zstd::Encoder<'static, W>,
    hasher: blake3::Hasher,
}

impl<W: Write> Encoder<W> {
    pub fn new(mut writer: W, identity: &str) -> io::Result<Self> {
        writer.write_all(MAGIC)?;
        writer.write_all(&[VERSION])?;
        let mut frame = zstd::Encoder::new(writer, 3)?;
        frame.window_log(WINDOW_LOG)?;
        let mut encoder = Self { frame, hasher: blake3::Hasher::new() };
        encoder.write_sized(identity.as_bytes())?;
        Ok(encoder)
    }

    pub fn push(&mut self, entry: &Entry) -> io::Result<()> {
        self.write(&[entry.kind as u8])?;
        self.write(entry.key.as_bytes())?;
        self.write_sized(&entry.bytes)
    }

    pub fn finish(mut self) -> io::Result<W> {
        self.write(&[END])?;
        self.frame.write_all(self.hasher.finalize().as_bytes())?;
        self.frame.finish()
    }

    fn write_sized(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.write(&(bytes.len() as u32).to_le_bytes())?;
        self.write(bytes)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.hasher.update(bytes);
        self.frame.write_all(bytes)
    }
}

pub struct Decoder<R: Read> {
    pub identity: String,
    frame: zstd::Decoder<'static, io::BufReader<R>>,
    hasher: blake3::Hasher,
    entry_limit: u64,
}

impl<R: Read> Decoder<R> {
    pub fn new(mut reader: R, entry_limit: u64) -> Result<Self, BundleError> {
        let mut start = Vec::new();
        reader.by_ref().take(MAGIC.len() as u64 + 1).read_to_end(&mut start)?;
        match start.strip_prefix(MAGIC) {
            Some([VERSION]) => {}
            Some(&[version]) => return Err(BundleError::Version(version)),
            _ if MAGIC.starts_with(&start) => return Err(BundleError::Truncated),
            _ => return Err(BundleError::NotABundle),
        }
        let mut frame = zstd::Decoder::new(reader)?;
        frame.window_log_max(WINDOW_LOG)?;
        let mut decoder = Self { identity: String::new(), frame, hasher: blake3::Hasher::new(), entry_limit };
        let identity = decoder.read_sized(IDENTITY_LIMIT)?.ok_or(BundleError::Damaged)?;
        decoder.identity = String::from_utf8(identity).map_err(|_| BundleError::Damaged)?;
        Ok(decoder)
    }

    /// Only once this has returned `None` are the earlier entries known to be sound.
    pub fn next_entry(&mut self) -> Result<Option<Entry>, BundleError> {
        let [kind] = self.read_array()?;
        if kind == END {
            let expected = self.hasher.finalize();
            let sound = expected == self.read_array::<32>()? && self.frame.read(&mut [0]).map_err(classify)? == 0;
            return if sound { Ok(None) } else { Err(BundleError::Damaged) };
        }
        let kind = Kind::from_byte(kind).filter(|kind| kind.travels()).ok_or(BundleError::Damaged)?;
        let key = Key::from(self.read_array()?);
        let limit = self.entry_limit;
        let bytes = self.read_sized(limit)?.ok_or(BundleError::EntryTooLarge { limit })?;
        if kind == Kind::Blob && Key::of_blob(&bytes) != key {
            return Err(BundleError::Damaged);
        }
        Ok(Some(Entry { key, kind, bytes }))
    }

    fn read_sized(&mut self, limit: u64) -> Result<Option<Vec<u8>>, BundleError> {
        let length = u32::from_le_bytes(self.read_array()?);
        if u64::from(length) > limit {
            return Ok(None);
        }
        let mut bytes = vec![0; length as usize];
        self.read(&mut bytes)?;
        Ok(Some(bytes))
    }

    fn read_array<const N: usize>(&mut self) -> Result<[u8; N], BundleError> {
        let mut bytes = [0; N];
        self.read(&mut bytes)?;
        Ok(bytes)
    }

    fn read(&mut self, bytes: &mut [u8]) -> Result<(), BundleError> {
        self.frame.read_exact(bytes).map_err(classify)?;
        self.hasher.update(bytes);
        Ok(())
    }
}

/// Tells the decompressor's complaints from those of the reader below it.
fn classify(error: io::Error) -> BundleError {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => BundleError::Truncated,
        io::ErrorKind::Other => BundleError::Damaged,
        _ => BundleError::Io(error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_well_formed_bundle_cannot_carry_a_false_blob_or_a_private_value() {
        for kind in [Kind::Blob, Kind::Private, Kind::Local] {
            let mut encoder = Encoder::new(Vec::new(), "one").unwrap();
            encoder.push(&Entry { key: Key::of_blob(b"promised"), kind, bytes: b"delivered".into() }).unwrap();
            let bundle = encoder.finish().unwrap();

            let entry = Decoder::new(&bundle[..], 100).unwrap().next_entry();

            assert!(matches!(entry, Err(BundleError::Damaged)), "{kind:?}");
        }
    }
}
