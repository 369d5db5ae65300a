//! How a front end reads files other than the main one.
//!
//! Invariant: every read goes through [`Sources`], which records it, failed ones too. A front end
//! that touched the disk itself would have inputs that no key covers.

use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A file's place among one compilation's inputs, in the order first found. One path has one id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FileId(pub u32);

impl FileId {
    pub const MAIN: Self = Self(0);
    pub const STAND_IN_MARK: char = '\u{1}';

    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// A name that stands for this file in messages, and that no path can be mistaken for.
    pub fn stand_in(self) -> String {
        format!("{0}{1}{0}", Self::STAND_IN_MARK, self.0)
    }
}

/// The folders that a look-up tries, in order.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Search {
    /// `#include "name"`: the includer's folder, then the include folders.
    Quoted,
    /// `#include <name>`: the include folders.
    Angled,
    /// The includer's folder alone.
    Beside,
    /// The includer's folder, then each folder above it.
    Upward,
    /// The folder of a WESL package that the job names. `package` is the shader's own.
    Package(String),
    /// The folder of `shaderd.toml`.
    Project,
    /// The folders in which Cargo unpacks the crates that it downloads.
    CargoRegistry,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Lookup {
    pub from: FileId,
    /// A path as spelled, which may hold `..`.
    pub name: String,
    pub search: Search,
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub id: FileId,
    /// The path as spelled where the output holds paths (debug information, preprocessed text).
    /// Otherwise a stand-in, which becomes the path when a diagnostic's message is shown.
    pub name: String,
    /// Decoded, with no byte order mark.
    pub text: Arc<str>,
}

pub trait Sources {
    /// `Ok(None)` when no folder has the file; `Err` with the reason when one has but it cannot be used.
    fn find(&mut self, lookup: Lookup) -> Result<Option<SourceFile>, String>;
}
