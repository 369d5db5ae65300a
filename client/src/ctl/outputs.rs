//! Puts outputs in the output folder, keeps its manifest, and tells how each differs from the one that was there.

use crate::error::Result;
use crate::files::{Entry, Manifest, OutputFolder};
use crate::link::Client;
use shaderd_protocol::model::{Emit, Language, Options};
use shaderd_protocol::{Change, Hash, Job, Outcome, Recipe};
use std::sync::Arc;

pub struct Outputs {
    pub folder: OutputFolder,
    pub manifest: Manifest,
    /// The manifest that was there, read only when needed.
    earlier: Option<Manifest>,
    /// `None` where nobody asks how an output changed.
    inspector: Option<Client>,
}

impl Outputs {
    pub fn new(folder: OutputFolder, inspector: Option<Client>) -> Self {
        Self { folder, manifest: Manifest::default(), earlier: None, inspector }
    }

    pub fn earlier(&mut self) -> &mut Manifest {
        self.earlier.get_or_insert_with(|| Manifest::load(&self.folder))
    }

    /// `bytes` is `None` for an output known to be there already. An unchanged file is left alone.
    pub fn place(&mut self, entry: Entry, bytes: Option<&[u8]>) -> Result<Change> {
        let mut change = Change::None;
        if let Some(bytes) = bytes {
            let old = self.folder.read(&entry.file);
            if old.as_deref() != Some(bytes) {
                self.folder.write(&entry.file, bytes, old.is_some())?;
                change = old.map_or(Ok(Change::New), |old| self.change_from(old, &entry))?;
            }
        }
        self.manifest.insert(entry);
        Ok(change)
    }

    fn change_from(&mut self, old: Vec<u8>, entry: &Entry) -> Result<Change> {
        if self.inspector.is_none() {
            return Ok(Change::Interface);
        }
        let hash = blake3::hash(&old).to_string();
        let recorded = |manifest: &Manifest| {
            manifest
                .entries
                .get(entry.file.as_os_str())
                .filter(|was| was.hash == hash)
                .map(|was| was.interface == entry.interface)
        };
        match recorded(&self.manifest).or_else(|| recorded(self.earlier())) {
            Some(is_same) => Ok(if is_same { Change::Code } else { Change::Interface }),
            None => change_from(old, entry.target, &entry.interface, self.inspector.as_mut().expect("checked above")),
        }
    }
}

/// How an output with this interface differs from the other bytes `old`. What cannot be told counts as the interface.
pub fn change_from(old: Vec<u8>, kind: Emit, interface: &str, client: &mut Client) -> Result<Change> {
    let language = match kind {
        Emit::Spirv => Language::Binary,
        Emit::Assembly => Language::Assembly,
        _ => return Ok(Change::Interface),
    };
    let recipe = Recipe { options: Arc::new(Options { validate: false, ..Options::default() }), ..Recipe::default() };
    let job = Job { content: Some(old.into()), want: Vec::new(), ..Job::new("", language, recipe.into()) };
    let was = client.compile(job)?;
    Ok(if was.outcome != Outcome::Failed && hex(was.interface) == interface { Change::Code } else { Change::Interface })
}

pub fn hex(bytes: [u8; 32]) -> String {
    Hash::from_bytes(bytes).to_hex().to_string()
}
