//! The manifest in an output folder, which maps each shader, variant and target to its file, hash and reflection.
//!
//! The outputs come first and a checksum last, so that a build with nothing to do can tell that
//! the file is up to date without parsing it.

use super::{OutputFolder, open_regular};
use crate::error::Result;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use shaderd_config::MANIFEST_NAME;
use shaderd_protocol::WirePath;
use shaderd_protocol::model::Emit;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

const VERSION: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub source: WirePath,
    pub variant: String,
    pub target: Emit,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entry: Option<String>,
    pub file: WirePath,
    pub hash: String,
    pub interface: String,
    /// A key of `reflections`, which variants with one interface share.
    pub reflection: String,
}

#[derive(Default)]
pub struct Manifest {
    /// By the file's name.
    pub entries: BTreeMap<std::ffi::OsString, Entry>,
    pub reflections: BTreeMap<String, Box<RawValue>>,
    /// Outputs of earlier builds that are still there, and that no build takes for sources.
    pub leftovers: Vec<Written>,
}

#[derive(Serialize, Deserialize)]
pub struct Written {
    pub file: WirePath,
    pub hash: String,
}

impl Manifest {
    /// Empty if there is none that can be read: all of it can be made again.
    pub fn load(folder: &OutputFolder) -> Self {
        #[derive(Deserialize)]
        struct File {
            outputs: Vec<Entry>,
            #[serde(default)]
            leftovers: Vec<Written>,
            reflections: BTreeMap<String, Box<RawValue>>,
        }
        let text = folder.read(MANIFEST_NAME.as_ref()).filter(|text| is_whole(text));
        let Some(file) = text.and_then(|text| serde_json::from_slice::<File>(&text).ok()) else {
            return Self::default();
        };
        let mut manifest = Self { entries: BTreeMap::new(), reflections: file.reflections, leftovers: file.leftovers };
        file.outputs.into_iter().for_each(|entry| manifest.insert(entry));
        manifest
    }

    pub fn insert(&mut self, entry: Entry) {
        self.entries.insert(entry.file.as_os_str().to_owned(), entry);
    }

    /// `json` is the daemon's, and has the hash `key`.
    pub fn add_reflection(&mut self, key: String, json: &[u8]) {
        if !self.reflections.contains_key(&key) {
            self.reflections.extend(serde_json::from_slice(json).ok().map(|json| (key, json)));
        }
    }

    pub fn is_saved(&self, folder: &OutputFolder) -> bool {
        let compare = |(mut file, length): (std::fs::File, u64)| -> std::io::Result<bool> {
            let head = self.head();
            let mut found = Vec::with_capacity(head.len());
            file.by_ref().take(head.len() as u64).read_to_end(&mut found)?;
            // Most of the file is only hashed, in passing.
            let rest = length.saturating_sub((head.len() + ending(blake3::hash(&[])).len()) as u64);
            let checksum = blake3::Hasher::new().update(&found).update_reader(file.by_ref().take(rest))?.finalize();
            Ok(found == head && std::io::read_to_string(file)? == ending(checksum))
        };
        open_regular(&folder.root.join(MANIFEST_NAME)).is_some_and(|file| compare(file).unwrap_or(false))
    }

    /// Leaves alone a file that is up to date, and makes no folder for an empty one.
    pub fn save(&mut self, folder: &mut OutputFolder) -> Result<()> {
        if (self.entries.is_empty() && !folder.root.exists()) || self.is_saved(folder) {
            return Ok(());
        }
        let used: BTreeSet<_> = self.entries.values().map(|entry| &entry.reflection).collect();
        self.reflections.retain(|key, _| used.contains(key));
        let is_complete = self.reflections.len() == used.len();
        let mut text = self.head();
        lines(&mut text, &self.reflections, |text, (key, json)| {
            text.extend([b"\"", key.as_bytes(), b"\":", json.get().as_bytes()].concat())
        });
        text.extend(b"\n},\n");
        if !self.leftovers.is_empty() {
            text.extend(format!("\"leftovers\":{},\n", serde_json::json!(self.leftovers)).bytes());
        }
        // A file that lacks a reflection must not pass for up to date.
        text.extend(ending(blake3::hash(if is_complete { &text } else { &[] })).bytes());
        folder.write(
            MANIFEST_NAME.as_ref(),
            &text,
            folder.root.join(MANIFEST_NAME).symlink_metadata().is_ok_and(|found| found.is_file()),
        )
    }

    fn head(&self) -> Vec<u8> {
        let mut text = format!("{{\"version\":{VERSION},\"outputs\":[").into_bytes();
        lines(&mut text, self.entries.values(), |text, entry| {
            serde_json::to_writer(text, entry).expect("an entry serialises")
        });
        text.extend(b"\n],\"reflections\":{");
        text
    }
}

fn lines<T>(text: &mut Vec<u8>, items: impl IntoIterator<Item = T>, write: impl Fn(&mut Vec<u8>, T)) {
    for (index, item) in items.into_iter().enumerate() {
        text.extend(if index == 0 { "\n" } else { ",\n" }.bytes());
        write(text, item);
    }
}

fn ending(checksum: blake3::Hash) -> String {
    format!("\"checksum\":\"{checksum}\"}}\n")
}

fn is_whole(text: &[u8]) -> bool {
    let (body, found) = text.split_at(text.len().saturating_sub(ending(blake3::hash(&[])).len()));
    found == ending(blake3::hash(body)).as_bytes()
}
