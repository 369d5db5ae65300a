//! What the tests share.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use shaderd_cache::{Key, KeyBuilder, Store};
use tempfile::TempDir;

/// A deadline that only a hang reaches.
pub const NEVER: Duration = Duration::from_secs(60);
pub const ROOMY: u64 = 1 << 30;

pub fn key(number: u64) -> Key {
    KeyBuilder::new("test key").field(&number.to_le_bytes()).finish()
}

/// Bytes that do not compress.
pub fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

pub struct Cache(TempDir);

impl Cache {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn open(&self) -> Store {
        Store::open(self.path(), "one", ROOMY)
    }
}

pub fn files_below(dir: &Path) -> Vec<PathBuf> {
    let children = fs::read_dir(dir).unwrap().map(|child| child.unwrap().path());
    let mut files: Vec<_> =
        children.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

/// Flips a bit, cuts off the end or overwrites a stretch. The result always differs.
pub fn damage(bytes: &mut Vec<u8>, rng: &mut fastrand::Rng) {
    if bytes.is_empty() {
        return bytes.push(rng.u8(..));
    }
    let at = rng.usize(..bytes.len());
    match rng.u8(..3) {
        0 => bytes[at] ^= 1 << rng.u8(..8),
        1 => bytes.truncate(at),
        _ => bytes[at..].iter_mut().take(64).for_each(|byte| *byte ^= rng.u8(1..)),
    }
}
