//! Names for cache entries.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Names one entry. All kinds of entry share one space of keys, so give each use its own [`KeyBuilder`] context.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key([u8; 32]);

impl Key {
    /// The key under which `content` is stored as a blob.
    pub fn of_blob(content: &[u8]) -> Self {
        blake3::hash(content).into()
    }

    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

impl From<blake3::Hash> for Key {
    fn from(hash: blake3::Hash) -> Self {
        Self(hash.into())
    }
}

impl From<[u8; 32]> for Key {
    fn from(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&blake3::Hash::from(self.0).to_hex())
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Key({self})")
    }
}

/// Hashes a sequence of fields into a [`Key`].
#[derive(Clone)]
pub struct KeyBuilder(blake3::Hasher);

impl KeyBuilder {
    /// Keys of different contexts never coincide, with each other or with a blob's.
    pub fn new(context: &'static str) -> Self {
        Self(blake3::Hasher::new_derive_key(context))
    }

    pub fn field(&mut self, bytes: &[u8]) -> &mut Self {
        // Lengths keep ("AB", "C") apart from ("A", "BC").
        self.0.update(&(bytes.len() as u64).to_le_bytes()).update(bytes);
        self
    }

    pub fn finish(&self) -> Key {
        self.0.finalize().into()
    }
}
