//! Puts outputs in the output folder, keeps its manifest, and tells how each differs from the one that was there.

use crate::error::{Error, Result};
use crate::files::{Entry, Manifest, OutputFolder, Written};
use crate::link::Client;
use shaderd_config::{DEFAULT_OUTPUT, language_of};
use shaderd_protocol::model::{Emit, Language, Options};
use shaderd_protocol::{Change, Job, Recipe};
use std::path::PathBuf;
use std::sync::Arc;

pub struct Outputs {
    pub folder: OutputFolder,
    /// The folder being built.
    sources: PathBuf,
    pub manifest: Manifest,
    /// The manifest that was there, read only when needed.
    earlier: Option<Manifest>,
    /// `None` where nobody asks how an output changed.
    inspector: Option<Client>,
}

impl Outputs {
    pub fn new(folder: OutputFolder, sources: PathBuf, inspector: Option<Client>) -> Self {
        Self { folder, sources, manifest: Manifest::default(), earlier: None, inspector }
    }

    fn earlier(&mut self) -> &mut Manifest {
        self.earlier.get_or_insert_with(|| Manifest::load(&self.folder))
    }

    /// `bytes` is `None` for an output known to be there already. An unchanged file is left alone.
    pub fn place(&mut self, entry: Entry, bytes: Option<&[u8]>) -> Result<Change> {
        let mut change = Change::None;
        if let Some(bytes) = bytes {
            let old = self.folder.read(&entry.file);
            if old.as_deref() != Some(bytes) {
                if old.as_ref().is_some_and(|old| self.may_be_written_by_hand(old, &entry)) {
                    let reason =
                        "shaderd did not write the file that is there; move it away, or choose another output folder";
                    return Err(Error::file("write", &self.folder.root.join(&*entry.file))(std::io::Error::other(
                        reason,
                    )));
                }
                self.folder.write(&entry.file, bytes, old.is_some())?;
                change = old.map_or(Ok(Change::New), |old| self.change_from(old, &entry))?;
            }
        }
        self.manifest.insert(entry);
        Ok(change)
    }

    /// For a text among the sources that neither a manifest nor its own words show to be an output.
    fn may_be_written_by_hand(&mut self, old: &[u8], entry: &Entry) -> bool {
        let lists = |manifest: &Manifest| manifest.entries.contains_key(entry.file.as_os_str());
        let sign = if entry.target == Emit::Reflection { "\"interface_hash\"" } else { Emit::SIGNATURE };
        if entry.target == Emit::Spirv
            || self.folder.root.ends_with(DEFAULT_OUTPUT)
            || lists(&self.manifest)
            || String::from_utf8_lossy(old).contains(sign)
        {
            return false;
        }
        let (Ok(outputs), Ok(sources)) = (self.folder.root.canonicalize(), self.sources.canonicalize()) else {
            return false;
        };
        let could_be_source = language_of(&entry.file).is_some() && outputs.starts_with(&sources);
        (could_be_source || sources.starts_with(&outputs)) && !lists(self.earlier())
    }

    /// Takes over what the earlier manifest knows of files that are still there: the last good outputs of
    /// failing shaders, and those that nothing makes any more.
    pub fn carry_over(&mut self, is_failing: impl Fn(&Entry) -> bool) {
        let mut earlier = std::mem::take(self.earlier());
        self.manifest.reflections.append(&mut earlier.reflections);
        for (name, entry) in earlier.entries {
            if self.manifest.entries.contains_key(&name) {
                continue;
            }
            if is_failing(&entry) && self.folder.holds(&entry.file, &entry.hash) {
                self.manifest.insert(entry);
            } else {
                earlier.leftovers.push(Written { file: entry.file, hash: entry.hash });
            }
        }
        let Manifest { entries, leftovers, .. } = &mut self.manifest;
        leftovers.append(&mut earlier.leftovers);
        leftovers
            .retain(|left| !entries.contains_key(left.file.as_os_str()) && self.folder.holds(&left.file, &left.hash));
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
    Ok(if was.output(Emit::Spirv).is_some_and(|was| was.interface.to_string() == interface) {
        Change::Code
    } else {
        Change::Interface
    })
}
