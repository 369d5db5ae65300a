//! Keeps an output folder and its manifest in step with a builder's events.

use crate::change;
use crate::daemon::Daemon;
use crate::error::Error;
use crate::folder::OutputFolder;
use crate::manifest::{self, Entry, Leftover, MANIFEST_NAME, Manifest, Reflections};
use crate::plan::Plan;
use shaderd_commands::Format;
use shaderd_config::{PROJECT_FILE, join};
use shaderd_protocol::model::{Emit, Language};
use shaderd_protocol::watch::{Batch, Built, Event, Removed, Shader};
use shaderd_protocol::{BuildSpec, Change, Message};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io;
use std::io::ErrorKind::{InvalidFilename, NotADirectory, NotFound};
use std::path::Path;

type Entries = BTreeMap<OsString, Entry>;

#[derive(Default)]
pub struct Outputs {
    folder: OutputFolder,
    /// `None` where nobody asks how an output changed.
    inspector: Option<Box<dyn Daemon + Send>>,
    /// What this process wrote, or found equal to what it would write. Nothing else is ever removed.
    own: Entries,
    /// The rest of the manifest that was there, read only when needed. It may have come with a clone.
    found: Option<Entries>,
    leftovers: Vec<Leftover>,
    /// Those of `own` that no event has named since the last snapshot began. They go once their shader stops failing.
    unlisted: BTreeSet<OsString>,
    reflections: Reflections,
    failing: BTreeSet<Shader>,
    trouble: Option<Error>,
    is_saved: bool,
    pub written: usize,
}

impl Outputs {
    pub fn new(plan: &Plan, spec: &BuildSpec, inspector: Option<Box<dyn Daemon + Send>>) -> Self {
        if spec.commands.is_some() {
            return Self { inspector, ..Self::of_recording(spec) };
        }
        let folder = OutputFolder::new(plan.output_dir.clone(), plan.folder.clone(), spec.out.is_some());
        Self { folder, inspector, ..Self::default() }
    }

    /// These belong to the recorded build: they get no manifest, and are never removed.
    pub fn of_recording(spec: &BuildSpec) -> Self {
        Self { folder: OutputFolder::checkout(spec.path.0.clone(), spec.out.as_deref()), ..Self::default() }
    }

    /// Writes and removes the batch's files. Its events lose their bytes, and say how each file changed.
    pub(crate) fn apply(&mut self, batch: &mut Batch) {
        for event in &mut batch.events {
            let (done, source, variant, name) = match event {
                Event::Built(built) => (self.place(built), &built.source, &built.variant, &built.output),
                Event::Removed(Removed { source, variant, output }) => {
                    let own = self.own.remove(output.as_os_str()).filter(|_| !self.folder.is_checkout);
                    (own.map_or(Ok(()), |own| self.folder.remove(output, &own.hash)), &*source, &*variant, &*output)
                }
                Event::Recovered(shader) => {
                    self.failing.remove(shader);
                    continue;
                }
                other => {
                    self.failing.extend(other.failing());
                    continue;
                }
            };
            if let Err(cause) = done {
                let error = Error::file("write", &join(&self.folder.root, name))(cause);
                let shader = Shader::new(&**source, variant);
                batch.summary.failed += usize::from(self.failing.insert(shader.clone()));
                *event = Event::failures(&shader, &[Message::error(&**source, error.to_string())]).remove(0);
                self.trouble.get_or_insert(error);
            }
        }
    }

    /// Applies a whole batch of a watch.
    pub fn follow(&mut self, batch: &mut Batch) {
        if let Some(out) =
            batch.summary.out.as_ref().filter(|out| out.0 != self.folder.root && !self.folder.is_checkout)
        {
            let (folder, inspector) = (self.folder.moved_to(out.0.clone()), self.inspector.take());
            *self = Self { folder, inspector, ..Self::default() };
            // Those files are in the earlier folder, which is left as it is.
            batch.events.retain(|event| !matches!(event, Event::Removed(_)));
        }
        if batch.summary.snapshot {
            self.failing.clear();
            self.unlisted = self.own.keys().cloned().collect();
        }
        self.folder.forget();
        self.apply(batch);
        let is_gone = |name: &OsString| self.own.get(name).is_none_or(|own| !is_failing(&self.failing, own));
        let gone = self.unlisted.extract_if(.., is_gone).filter_map(|name| self.own.get(&name));
        let mut removals =
            Batch { events: gone.map(|own| Event::removed(own.shader(), &*own.file)).collect(), ..Batch::default() };
        self.apply(&mut removals);
        batch.events.append(&mut removals.events);
    }

    /// The first failure to write or remove a file since the last call.
    pub fn take_trouble(&mut self) -> Option<Error> {
        self.trouble.take()
    }

    pub fn count(&self) -> usize {
        self.own.len()
    }

    fn found(&mut self) -> &mut Entries {
        self.found.get_or_insert_with(|| {
            let Manifest { outputs, mut reflections, leftovers } =
                if self.folder.is_checkout { Manifest::default() } else { Manifest::load(&self.folder.root) };
            self.reflections.append(&mut reflections);
            self.leftovers = leftovers;
            outputs.into_iter().map(|entry| (entry.file.0.clone().into(), entry)).collect()
        })
    }

    /// An event without bytes is of an output that is there already. An unchanged file is left alone.
    fn place(&mut self, built: &mut Built) -> io::Result<()> {
        self.unlisted.remove(built.output.as_os_str());
        let bytes = std::mem::take(&mut built.bytes);
        built.change = if bytes.is_empty() { Change::None } else { self.replace(built, &bytes)? };
        let reflection = std::mem::take(&mut built.reflection_key);
        if let Some(json) = built
            .reflection
            .as_ref()
            .filter(|_| !self.folder.is_checkout && !self.reflections.contains_key(&reflection))
        {
            self.reflections.insert(reflection.clone(), json.clone());
        }
        let Built { source, variant, target, entry, output: file, hash, interface, .. } = built.clone();
        self.own
            .insert(file.0.clone().into(), Entry { source, variant, target, entry, file, hash, interface, reflection });
        Ok(())
    }

    fn replace(&mut self, built: &Built, bytes: &[u8]) -> io::Result<Change> {
        let name = &*built.output;
        let old = self.folder.read(name);
        let is_free = match &old {
            Ok(old) if old == bytes => return Ok(Change::None),
            Ok(old) => self.is_ours(old, built),
            Err(error) => [NotFound, NotADirectory, InvalidFilename].contains(&error.kind()),
        };
        if !is_free && (self.folder.is_shared_with_user(name) || !is_named_after_shader(built)) {
            return Err(io::Error::other(match self.folder.is_checkout {
                true => "no shader compiler wrote the file that is there; move it away",
                false => "shaderd did not write the file that is there; move it away, or choose another output folder",
            }));
        }
        self.folder.write(name, bytes, old.is_ok())?;
        self.written += 1;
        let Ok(old) = old else { return Ok(Change::New) };
        let Some(mut inspector) = self.inspector.take() else { return Ok(Change::Interface) };
        let hash = blake3::hash(&old).to_hex();
        let change = match self.listed(name).filter(|listed| listed.hash == *hash) {
            Some(listed) => Ok(change::since(&hash, &listed.interface, built)),
            None => change::since_file(old, built, &mut *inspector),
        };
        self.inspector = Some(inspector);
        change.map_err(io::Error::other)
    }

    fn listed(&mut self, name: &Path) -> Option<&Entry> {
        self.found();
        self.own.get(name.as_os_str()).or(self.found.as_ref()?.get(name.as_os_str()))
    }

    /// By its own bytes, since anyone can write a manifest. That counts only for the kinds that can hold no signature.
    fn is_ours(&mut self, old: &[u8], built: &Built) -> bool {
        let says = |sign: &str| String::from_utf8_lossy(old).contains(sign);
        let is_marked = match built.target {
            Emit::Spirv | Emit::C if self.folder.is_checkout => {
                Format::read_back(old).is_some() || old.starts_with(format!("/* {}", Emit::SIGNATURE).as_bytes())
            }
            Emit::Assembly if self.folder.is_checkout => {
                old.starts_with(b"; SPIR-V\n; Version: ") && says("\n; Generator: ")
            }
            Emit::Spirv => old.starts_with(&0x0723_0203_u32.to_ne_bytes()) || self.listed(&built.output).is_some(),
            Emit::Assembly => {
                let hash = blake3::hash(old).to_hex();
                let is_listed = self.listed(&built.output).is_some_and(|listed| listed.hash == *hash)
                    || self.leftovers.iter().any(|left| left.file == built.output && left.hash == *hash);
                is_listed && says("; SPIR-V")
            }
            Emit::Reflection => says("\"interface_hash\""),
            _ => says(Emit::SIGNATURE),
        };
        // A crash can leave a file empty. So can a person, and a recording can name any file.
        let is_named_like_output =
            !self.folder.is_checkout || Language::of(&built.output).is_some_and(Language::is_module);
        is_marked || is_named_like_output && old.iter().all(|&byte| byte == 0)
    }

    pub(crate) fn is_manifest_current(&self) -> bool {
        if self.folder.is_checkout {
            return true;
        }
        let text = self.folder.read(MANIFEST_NAME.as_ref()).ok().filter(|_| self.failing.is_empty());
        let leftovers = text.and_then(|text| manifest::leftovers_beside(&text, self.own.values()));
        leftovers.is_some_and(|leftovers| leftovers.iter().all(|left| !self.own.contains_key(left.file.as_os_str())))
    }

    /// Whether a manifest that was saved has gone, most likely with its whole folder.
    pub fn has_lost_manifest(&self) -> bool {
        self.is_saved && !self.folder.root.join(MANIFEST_NAME).exists()
    }

    pub(crate) fn lacking_reflections(&mut self) -> BTreeSet<String> {
        self.found();
        let keys = self.own.values().map(|own| &own.reflection);
        keys.filter(|key| !self.reflections.contains_key(*key)).cloned().collect()
    }

    pub(crate) fn add_reflection(&mut self, json: &[u8]) {
        self.reflections.extend(serde_json::from_slice(json).ok().map(|raw| (blake3::hash(json).to_string(), raw)));
    }

    /// Leaves alone a file that is up to date, and makes no folder for an empty one.
    pub fn save_manifest(&mut self) {
        if self.folder.is_checkout {
            return;
        }
        let mut found = std::mem::take(self.found());
        let Self { own, leftovers, failing, folder, .. } = self;
        // Hashing them once is enough, and keeps a watch's saves quick.
        let is_there = |file: &Path, hash: &str| match self.is_saved {
            true => folder.root.join(file).exists(),
            false => folder.holds(file, hash),
        };
        // A failing shader's last good outputs stay listed.
        let unmade = found.extract_if(.., |name, entry| own.contains_key(name) || !is_failing(failing, entry));
        leftovers.extend(unmade.map(|(_, Entry { file, hash, .. })| Leftover { file, hash }));
        leftovers.retain(|left| !own.contains_key(left.file.as_os_str()) && is_there(&left.file, &left.hash));
        found.retain(|_, entry| is_there(&entry.file, &entry.hash));
        let outputs: BTreeMap<_, _> = own.iter().chain(&found).collect();
        let text = manifest::render(&Vec::from_iter(outputs.into_values()), &mut self.reflections, leftovers);
        self.found = Some(found);
        let saved = match folder.read(MANIFEST_NAME.as_ref()) {
            Ok(old) if old == text => Ok(()),
            Err(_) if own.is_empty() && !folder.root.exists() => return,
            old => folder.write(MANIFEST_NAME.as_ref(), &text, old.is_ok()),
        };
        self.is_saved = saved.is_ok();
        let error = saved.err().map(Error::file("write", &folder.root.join(MANIFEST_NAME)));
        self.trouble = self.trouble.take().or(error);
    }
}

/// A fault in the project fails every shader.
fn is_failing(failing: &BTreeSet<Shader>, entry: &Entry) -> bool {
    !failing.is_empty() && (failing.contains(&entry.shader()) || failing.contains(&Shader::new(PROJECT_FILE, "")))
}

/// Any other name is the project's choice, by a template or an odd source, and could be that of a person's file.
fn is_named_after_shader(built: &Built) -> bool {
    let [source, output] = [&built.source, &built.output].map(|path| path.file_name().unwrap_or_default());
    Language::of(source.as_ref()).is_some() && output.as_encoded_bytes().starts_with(source.as_encoded_bytes())
}
