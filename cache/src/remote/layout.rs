//! What a shared store holds. Every object is immutable and named by its hash, so writers need no locks.
//!
//! A result is one value of a key's set, with the entries attached to it. Results are uploaded in batches:
//! - `packs/HASH` is a bundle of a batch's attached entries;
//! - `manifests/HASH` has a batch's values, so that a caller can choose before the bulk is downloaded;
//! - `index/TIME-HASH` lists batches with 16 bytes for each result. It is written last, and is all that is listed.

use std::io;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::RemoteError;
use crate::store::path_safe;
use crate::{Key, KeyBuilder};

/// Part of every path, so a new format starts a new store.
const FORMAT: &str = "v1";

pub const INDEX: &str = "index";
pub const MANIFESTS: &str = "manifests";
pub const PACKS: &str = "packs";

/// The most bytes in an index file or, unpacked, in a manifest.
pub const METADATA_LIMIT: u64 = 32 << 20;

/// The folder that holds the three others.
pub fn root(identity: &str) -> String {
    format!("{FORMAT}-{}", path_safe(identity))
}

pub fn is_listed(folder: &str) -> bool {
    folder.ends_with(INDEX)
}

/// Short hashes of a key and of one of its values. A collision costs a miss, as the manifest has both in full.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ResultId {
    pub key: [u8; 8],
    value: [u8; 8],
}

impl ResultId {
    pub fn of(key: &Key, value: &[u8]) -> Self {
        Self { key: Self::short(key), value: Self::short(&Key::of_blob(value)) }
    }

    pub fn short(key: &Key) -> [u8; 8] {
        std::array::from_fn(|i| key.as_bytes()[i])
    }

    /// Where the local store keeps this result's [`Offer`].
    pub fn offer_key(&self) -> Key {
        KeyBuilder::new("shaderd remote offer v1").field(&self.key).field(&self.value).finish()
    }
}

/// One result in a manifest.
#[derive(Serialize, Deserialize)]
pub struct Offer {
    pub key: Key,
    pub value: Vec<u8>,
    pub attached: Vec<Key>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Batch {
    /// Milliseconds since 1970 on the writer's clock. It only decides what is tried first and what expires.
    pub time: u64,
    pub manifest: Key,
    pub pack: Key,
    pub results: Vec<ResultId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct IndexName {
    pub time: u64,
    pub hash: Key,
}

impl IndexName {
    pub fn parse(name: &str) -> Option<Self> {
        let (time, hash) = name.split_once('-')?;
        Some(Self { time: time.parse().ok()?, hash: blake3::Hash::from_hex(hash).ok()?.into() })
    }

    /// Where the local store keeps a copy of this file.
    pub fn local_key(&self) -> Key {
        KeyBuilder::new("shaderd remote index v1").field(self.hash.as_bytes()).finish()
    }
}

impl std::fmt::Display for IndexName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}-{}", self.time, self.hash)
    }
}

pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}

pub fn serialize(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data serialises")
}

pub fn encode_manifest(offers: &[Offer]) -> io::Result<Vec<u8>> {
    zstd::bulk::compress(&serialize(&offers), 3)
}

pub fn decode_manifest(bytes: &[u8]) -> Result<Vec<Offer>, RemoteError> {
    let size = zstd::zstd_safe::get_frame_content_size(bytes).ok().flatten().ok_or(RemoteError::Damaged)?;
    if size > METADATA_LIMIT {
        return Err(RemoteError::TooLarge);
    }
    let unpacked = zstd::bulk::decompress(bytes, size as usize).map_err(|_| RemoteError::Damaged)?;
    postcard::from_bytes(&unpacked).map_err(|_| RemoteError::Damaged)
}
