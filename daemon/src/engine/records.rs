//! What the store holds under each key. A change to these types needs new key contexts.

use super::inputs::Observation;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use shaderd_cache::{Key, KeyBuilder, Store};
use shaderd_compiler::{Artifacts, Tool};
use shaderd_protocol::model::{Caveats, Diagnostic, Emit, Refusal};
use shaderd_protocol::{Hash, Job};
use std::collections::BTreeMap;

/// A compilation's artifacts, by the hashes under which they are stored.
#[derive(Clone, Serialize, Deserialize)]
pub struct Product {
    pub files: Vec<StoredFile>,
    pub refusals: Vec<Refusal>,
    pub caveats: Caveats,
    pub tools: UsedTools,
}

/// The identity of each tool that a compilation asked for, or that there was none.
pub type UsedTools = BTreeMap<Tool, Option<Key>>;

#[derive(Clone, Serialize, Deserialize)]
pub struct StoredFile {
    pub kind: Emit,
    pub entry: Option<String>,
    pub blob: Key,
    pub interface: [u8; 32],
}

impl Product {
    pub fn store(artifacts: &Artifacts, tools: UsedTools, store: &Store) -> Self {
        let files = (artifacts.files.iter())
            .map(|file| StoredFile {
                kind: file.kind,
                entry: file.entry.clone(),
                blob: store.put_blob(&file.bytes),
                interface: file.interface,
            })
            .collect();
        Self { files, refusals: artifacts.refusals.clone(), caveats: artifacts.caveats, tools }
    }
}

/// One of the entries under the first key.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub observations: Vec<Observation>,
    pub diagnostics: Vec<Diagnostic>,
    pub product: Product,
    /// The later keys under which the product is also found.
    pub checkpoints: Vec<Key>,
}

impl Record {
    pub fn blobs(&self) -> Vec<Key> {
        self.product.files.iter().map(|file| file.blob).collect()
    }
}

/// The first key. Include folders are not in it: a record's look-ups are resolved again instead.
/// `name` is the source's, where the output holds it.
pub fn inputs_key(job: &Job, source: &Hash, name: Option<String>) -> Key {
    let options = &job.recipe.options;
    // `compile` finds a stage pragma in an included file, for which `build` does not look.
    let may_be_header = job.skip_libraries && job.language.needs_stage();
    KeyBuilder::new("shaderd inputs v2")
        .field(source.as_bytes())
        .field(&encode(&(job.language, may_be_header, options)))
        .field(name.unwrap_or_default().as_bytes())
        .finish()
}

/// The second or third key. It holds a [`Product`] for each set of tools.
pub fn checkpoint_key(digest: &[u8; 32]) -> Key {
    KeyBuilder::new("shaderd products v2").field(digest).finish()
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("records serialise")
}

pub fn list<T: DeserializeOwned>(store: &Store, key: &Key) -> impl Iterator<Item = T> + use<T> {
    store.list(key).into_iter().filter_map(|bytes| postcard::from_bytes(&bytes).ok())
}

/// These types are not part of the compiler's identity, so stored caches would outlive a change to them.
#[test]
fn a_record_keeps_its_format() {
    let observation = [&[0, 1, b'k', 0, 1, 1][..], &[7; 32], &[0]].concat();
    let product = [&[1, 0, 0][..], &[8; 32], &[9; 32], &[0], &[1, 0], &[1, 1, 1], &[5; 32]].concat();
    let stored = [&[1][..], &observation, &[0], &product, &[1], &[6; 32]].concat();

    let record: Record = postcard::from_bytes(&stored).unwrap();

    assert_eq!((&*record.observations[0].lookup.name, record.product.caveats.unchecked), ("k", true));
    assert_eq!([record.checkpoints[0], record.blobs()[0]], [6, 8].map(|byte| Key::from(Hash::from_bytes([byte; 32]))));
    assert_eq!(encode(&record), stored);
}
