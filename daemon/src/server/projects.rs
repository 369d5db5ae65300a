//! Folders that the daemon watches and keeps warm with no client attached, across restarts.

use crate::engine::Engine;
use crate::log;
use crate::watch::Watch;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use shaderd_builder::{Delivery, Outputs};
use shaderd_protocol::watch::{Batch, Event, Shader};
use shaderd_protocol::{BuildSpec, Flags, ProjectState, RequestSettings, ToolSettings, WirePath};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::Arc;

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct ProjectsFile {
    version: u32,
    projects: Vec<Saved>,
}

/// It holds no shared store, whose credentials do not belong on disk.
#[derive(Serialize, Deserialize)]
struct Saved {
    folder: WirePath,
    /// Where builds run, and how they spell the folder from there, which debug information holds.
    working_dir: WirePath,
    spelled: WirePath,
    flags: Flags,
    search_path: WirePath,
    #[serde(default)]
    tools: ToolSettings,
    #[serde(default)]
    base_dirs: Vec<WirePath>,
    /// For a recording, which `folder` then names, and whose checkout `spelled` is.
    commands: Option<WirePath>,
    out: Option<WirePath>,
}

/// The shaders that fail, once the first batch has ended.
type Health = Arc<Mutex<Option<BTreeSet<Shader>>>>;

pub struct Projects {
    engine: &'static Engine,
    file: PathBuf,
    watches: Mutex<BTreeMap<WirePath, (Watch, Health)>>,
}

impl Projects {
    pub fn new(engine: &'static Engine, file: PathBuf) -> Self {
        Self { engine, file, watches: Mutex::default() }
    }

    /// Watches those that were added before this daemon started.
    pub fn resume(&self, settings: &RequestSettings) {
        let watch = |Saved { folder, working_dir, spelled, flags, search_path, tools, base_dirs, commands, out }| {
            let settings = RequestSettings { search_path, tools, base_dirs, ..settings.clone() };
            self.watch(folder, BuildSpec { path: spelled, commands, out, flags, working_dir, settings })
        };
        if let Err(error) = self.read().and_then(|projects| projects.into_iter().try_for_each(watch)) {
            log::error(error);
        }
    }

    pub fn count(&self) -> usize {
        self.watches.lock().len()
    }

    pub fn add(&self, folder: WirePath, spec: BuildSpec) -> io::Result<()> {
        let BuildSpec { path: spelled, commands, out, flags, working_dir, settings } = spec.clone();
        let RequestSettings { search_path, tools, base_dirs, .. } = settings;
        self.edit(|projects| {
            projects.retain(|known| known.folder != folder);
            projects.push(Saved {
                folder: folder.clone(),
                working_dir,
                spelled,
                flags,
                search_path,
                tools,
                base_dirs,
                commands,
                out,
            });
            Ok(())
        })?;
        self.watch(folder, spec)
    }

    pub fn remove(&self, folder: &WirePath) -> io::Result<()> {
        self.edit(|projects| match projects.extract_if(.., |known| known.folder == *folder).count() {
            0 => Err(io::Error::other(format!("{} is not a project; see `shaderctl project list`", folder.display()))),
            _ => Ok(()),
        })?;
        self.watches.lock().remove(folder);
        Ok(())
    }

    pub fn list(&self) -> io::Result<Vec<ProjectState>> {
        let watches = self.watches.lock();
        let state = |Saved { folder, .. }| {
            let failing = watches.get(&folder).and_then(|(_, health)| health.lock().as_ref().map(BTreeSet::len));
            ProjectState { folder, warm: failing.is_some(), failing: failing.unwrap_or(0) }
        };
        Ok(self.read()?.into_iter().map(state).collect())
    }

    fn watch(&self, folder: WirePath, spec: BuildSpec) -> io::Result<()> {
        let health = Health::default();
        let shared = health.clone();
        // A folder is only kept warm. A recording names its own outputs, which are kept up to date.
        let mut outputs = spec.commands.as_ref().map(|_| Outputs::of_recording(&spec));
        let delivery = if outputs.is_some() { Delivery::All } else { Delivery::Nothing };
        let watch = Watch::start(self.engine, Arc::default(), spec, delivery, move |mut batch: Batch| {
            if let Some(outputs) = &mut outputs {
                outputs.follow(&mut batch);
                outputs.take_trouble().into_iter().for_each(log::error);
            }
            let mut health = shared.lock();
            let failing = health.get_or_insert_default();
            for event in batch.events {
                match event {
                    Event::Recovered(shader) => _ = failing.remove(&shader),
                    // No `recovered` follows a failure to write.
                    Event::Built(built) if outputs.is_some() => {
                        failing.remove(&Shader::new(built.source, &built.variant));
                    }
                    Event::Notice(notice) => log::info(notice.message),
                    other => failing.extend(other.failing()),
                }
            }
        })?;
        self.watches.lock().insert(folder, (watch, health));
        Ok(())
    }

    fn read(&self) -> io::Result<Vec<Saved>> {
        let unusable = |reason: &dyn std::fmt::Display| {
            io::Error::other(format!("{}: {reason}; repair or delete the file", self.file.display()))
        };
        let file: ProjectsFile = match std::fs::read(&self.file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            read => {
                serde_json::from_slice(&read.map_err(|error| unusable(&error))?).map_err(|error| unusable(&error))?
            }
        };
        if file.version == FORMAT_VERSION { Ok(file.projects) } else { Err(unusable(&"a newer shaderd wrote it")) }
    }

    fn edit(&self, change: impl FnOnce(&mut Vec<Saved>) -> io::Result<()>) -> io::Result<()> {
        let _one_at_a_time = self.watches.lock();
        let mut projects = self.read()?;
        change(&mut projects)?;
        let write = || -> io::Result<()> {
            let mut draft = tempfile::NamedTempFile::new_in(self.file.with_file_name(""))?;
            serde_json::to_writer_pretty(&mut draft, &ProjectsFile { version: FORMAT_VERSION, projects })?;
            draft.as_file().sync_all()?;
            Ok(draft.into_temp_path().persist(&self.file)?)
        };
        write().map_err(|error| io::Error::other(format!("cannot write {}: {error}", self.file.display())))
    }
}
