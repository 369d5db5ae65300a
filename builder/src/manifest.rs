//! The manifest in an output folder, which maps each shader, variant and target to its file, hash and reflection.
//!
//! The outputs come first, the leftovers on one line, and a checksum last, so that a build with nothing
//! to do can tell that the file is up to date without parsing it.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use shaderd_platform::files::read_regular;
use shaderd_protocol::WirePath;
use shaderd_protocol::model::Emit;
use shaderd_protocol::watch::Shader;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// No build takes the files that it lists for sources.
pub const MANIFEST_NAME: &str = "shaderd-manifest.json";
const VERSION: u32 = 1;
const LEFTOVERS: &str = "\"leftovers\":";

#[derive(Serialize, Deserialize)]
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

impl Entry {
    pub fn shader(&self) -> Shader {
        Shader::new(&*self.source, &self.variant)
    }
}

/// An output of an earlier build that is still there, and that nothing makes now.
#[derive(Serialize, Deserialize)]
pub struct Leftover {
    pub file: WirePath,
    pub hash: String,
}

pub type Reflections = BTreeMap<String, Box<RawValue>>;

#[derive(Default, Deserialize)]
pub struct Manifest {
    pub outputs: Vec<Entry>,
    pub reflections: Reflections,
    #[serde(default)]
    pub leftovers: Vec<Leftover>,
}

impl Manifest {
    /// Empty if there is none that can be read: all of it can be made again.
    pub fn load(folder: &Path) -> Self {
        let text = read_regular(&folder.join(MANIFEST_NAME)).unwrap_or_default();
        let mut manifest: Self = serde_json::from_slice(&text).unwrap_or_default();
        // All else is compared with the files before it is used.
        if body(&text).is_none() {
            manifest.reflections.clear();
        }
        manifest
    }

    pub fn files(self) -> impl Iterator<Item = WirePath> {
        self.outputs.into_iter().map(|entry| entry.file).chain(self.leftovers.into_iter().map(|left| left.file))
    }
}

/// Drops the reflections that no output has.
pub fn render(outputs: &[&Entry], reflections: &mut Reflections, leftovers: &[Leftover]) -> Vec<u8> {
    let used: BTreeSet<_> = outputs.iter().map(|entry| &entry.reflection).collect();
    reflections.retain(|key, _| used.contains(key));
    let mut text = head(outputs.iter().copied());
    lines(&mut text, &*reflections, |text, (key, json)| {
        text.extend([b"\"", key.as_bytes(), b"\":", json.get().as_bytes()].concat())
    });
    text.extend(b"\n},\n");
    if !leftovers.is_empty() {
        text.extend(format!("{LEFTOVERS}{},\n", serde_json::json!(leftovers)).bytes());
    }
    // A file that lacks a reflection must not pass for up to date.
    text.extend(ending(if reflections.len() == used.len() { &text } else { &[] }).bytes());
    text
}

/// The leftovers of a manifest that is whole and lists just these outputs.
pub fn leftovers_beside<'a>(text: &[u8], outputs: impl Iterator<Item = &'a Entry>) -> Option<Vec<Leftover>> {
    let body = body(text).filter(|body| body.starts_with(&head(outputs)))?.strip_suffix(b",\n")?;
    let last_line = body.rsplit(|&byte| byte == b'\n').next()?;
    last_line.strip_prefix(LEFTOVERS.as_bytes()).map_or(Some(Vec::new()), |list| serde_json::from_slice(list).ok())
}

fn head<'a>(outputs: impl Iterator<Item = &'a Entry>) -> Vec<u8> {
    let mut text = format!("{{\"version\":{VERSION},\"outputs\":[").into_bytes();
    lines(&mut text, outputs, |text, entry| serde_json::to_writer(text, entry).expect("an entry serialises"));
    text.extend(b"\n],\"reflections\":{");
    text
}

fn lines<T>(text: &mut Vec<u8>, items: impl IntoIterator<Item = T>, write: impl Fn(&mut Vec<u8>, T)) {
    for (index, item) in items.into_iter().enumerate() {
        text.extend(if index == 0 { "\n" } else { ",\n" }.bytes());
        write(text, item);
    }
}

fn ending(body: &[u8]) -> String {
    format!("\"checksum\":\"{}\"}}\n", blake3::hash(body))
}

/// All before the checksum, if that holds.
fn body(text: &[u8]) -> Option<&[u8]> {
    let (body, found) = text.split_at(text.len().saturating_sub(ending(&[]).len()));
    (found == ending(body).as_bytes()).then_some(body)
}
