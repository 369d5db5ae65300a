//! Keeps the output folder in step with a watch's events. A batch's files are all in place before any of its events is shown.

use super::super::outputs::Outputs;
use crate::error::Result;
use crate::files::{Entry, OutputFolder};
use crate::link::Client;
use shaderd_config::{MANIFEST_NAME, PROJECT_FILE, join};
use shaderd_protocol::WirePath;
use shaderd_protocol::os;
use shaderd_protocol::watch::{Built, Event, Notice, Removed, Summary};
use std::collections::HashSet;
use std::os::unix::net::UnixStream;
use std::path::{Component, PathBuf};
use std::time::Duration;

/// A manifest of up to this many entries is saved with each batch. A larger one would delay the next save.
const SMALL_MANIFEST: usize = 200;
const QUIET: Duration = Duration::from_millis(300);

pub struct Mirror {
    folder: PathBuf,
    outputs: Outputs,
    client: Client,
    is_manifest_stale: bool,
    has_manifest: bool,
    /// An output could not be written, and no event will bring it again.
    has_gap: bool,
}

impl Mirror {
    pub fn new(folder: PathBuf, output: OutputFolder, client: Client) -> Self {
        let outputs = Outputs::new(output, folder.clone(), Some(client.sibling()));
        Self { folder, outputs, client, is_manifest_stale: false, has_manifest: false, has_gap: false }
    }

    /// Whether outputs that the events took for written are missing, which only a snapshot can mend.
    pub fn lacks_outputs(&self) -> bool {
        self.has_gap || (self.has_manifest && !self.outputs.folder.root.join(MANIFEST_NAME).exists())
    }

    /// Gives the events back with this process's paths, and without the bytes.
    pub fn apply(&mut self, mut events: Vec<Event>, summary: &mut Summary) -> Result<Vec<Event>> {
        if let Some(out) = summary.out.as_ref().filter(|out| out.0 != self.outputs.folder.root) {
            let output = OutputFolder::new(out.0.clone(), self.outputs.folder.project.take());
            *self = Self::new(self.folder.clone(), output, self.client.sibling());
            // Those files are in the earlier folder, which is left as it is.
            events.retain(|event| !matches!(event, Event::Removed(_)));
        }
        self.has_gap &= !summary.snapshot;
        self.outputs.folder.forget();
        let failing = summary.snapshot.then(|| Failing::of(&events));
        if let Some(failing) = &failing {
            events.extend(self.missed_removals(&events, failing));
        }
        for event in &mut events {
            let done = match event {
                Event::Built(built) => self.write(built),
                Event::Removed(removed) => self.remove(removed),
                _ => Ok(()),
            };
            // A watch outlasts a full disk, and the next save tries again.
            match (done, &mut *event) {
                (Err(error), _) => {
                    (self.has_gap, summary.failed) = (true, summary.failed + 1);
                    *event = Event::Notice(Notice { message: error.to_string() });
                }
                (_, Event::Built(Built { source, .. }) | Event::Removed(Removed { source, .. })) => {
                    source.0 = join(&self.folder, source)
                }
                (_, Event::Failed(failed)) => failed.source.0 = join(&self.folder, &failed.source),
                (_, Event::Recovered(shader)) => shader.source.0 = join(&self.folder, &shader.source),
                _ => {}
            }
        }
        if let Some(failing) = failing {
            self.outputs.carry_over(|entry| failing.includes(entry));
        }
        self.is_manifest_stale = true;
        if self.outputs.manifest.entries.len() <= SMALL_MANIFEST {
            self.save_manifest();
        }
        Ok(events)
    }

    /// Outputs of ours that a snapshot no longer lists, unless their shader, or the project, is failing.
    fn missed_removals(&self, snapshot: &[Event], failing: &Failing) -> Vec<Event> {
        let listed: HashSet<_> = (snapshot.iter())
            .filter_map(|event| match event {
                Event::Built(Built { output, .. }) | Event::Removed(Removed { output, .. }) => Some(output),
                _ => None,
            })
            .collect();
        let gone = self
            .outputs
            .manifest
            .entries
            .values()
            .filter(|entry| !listed.contains(&entry.file) && !failing.includes(entry));
        gone.map(|entry| {
            Event::Removed(Removed {
                source: entry.source.clone(),
                variant: entry.variant.clone(),
                output: entry.file.clone(),
            })
        })
        .collect()
    }

    fn write(&mut self, built: &mut Built) -> Result<()> {
        let json = built.reflection.as_ref().map_or("", |json| json.get()).as_bytes();
        let entry = Entry {
            source: built.source.clone(),
            variant: built.variant.clone(),
            target: built.target,
            entry: built.entry.clone(),
            file: below_folder(&built.output)?,
            hash: built.hash.clone(),
            interface: built.interface.clone(),
            reflection: blake3::hash(json).to_string(),
        };
        self.outputs.manifest.add_reflection(entry.reflection.clone(), json);
        built.change = self.outputs.place(entry, Some(&std::mem::take(&mut built.bytes)))?;
        built.output = self.outputs.folder.root.join(&*built.output).into();
        Ok(())
    }

    fn remove(&mut self, removed: &mut Removed) -> Result<()> {
        let entry = self.outputs.manifest.entries.remove(removed.output.as_os_str());
        // A file that someone has changed since is no longer ours.
        if let Some(entry) = entry.filter(|entry| self.outputs.folder.holds(&entry.file, &entry.hash)) {
            self.outputs.folder.remove(&entry.file)?;
        }
        removed.output = self.outputs.folder.root.join(&*removed.output).into();
        Ok(())
    }

    pub fn save_manifest_when_quiet(&mut self, socket: &UnixStream) -> std::io::Result<()> {
        if self.is_manifest_stale && !os::wait_readable(socket, QUIET)? {
            self.save_manifest();
        }
        Ok(())
    }

    fn save_manifest(&mut self) {
        // What stops this write stopped the outputs too, and was said.
        self.has_manifest =
            self.outputs.manifest.save(&mut self.outputs.folder).is_ok() && !self.outputs.manifest.entries.is_empty();
        self.is_manifest_stale = false;
    }
}

/// The shaders and variants that fail in a snapshot.
struct Failing {
    shaders: HashSet<(WirePath, String)>,
    /// A fault in the project fails them all.
    is_project_broken: bool,
}

impl Failing {
    fn of(snapshot: &[Event]) -> Self {
        let failed = snapshot.iter().filter_map(|event| match event {
            Event::Failed(failed) => Some((failed.source.clone(), failed.variant.clone())),
            _ => None,
        });
        let shaders: HashSet<_> = failed.collect();
        Self { is_project_broken: shaders.contains(&(PROJECT_FILE.into(), String::new())), shaders }
    }

    fn includes(&self, entry: &Entry) -> bool {
        self.is_project_broken || self.shaders.contains(&(entry.source.clone(), entry.variant.clone()))
    }
}

fn below_folder(name: &WirePath) -> Result<WirePath> {
    match name.components().all(|part| matches!(part, Component::Normal(_))) {
        true => Ok(name.clone()),
        false => Err(format!("{} is not below the output folder", name.display()).into()),
    }
}
