//! Folders that the daemon watches and keeps warm with no client attached, across restarts.

use crate::engine::Engine;
use crate::log;
use crate::watch::{Sink, Watch};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use shaderd_config::Settings;
use shaderd_protocol::watch::{self, Event, Subscription};
use shaderd_protocol::{Limits, Project, ProjectState, WirePath};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::sync::Arc;

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct ProjectsFile {
    version: u32,
    projects: Vec<Project>,
}

#[derive(Default)]
struct Health {
    warm: bool,
    failing: BTreeSet<(WirePath, String)>,
}

type SharedHealth = Arc<Mutex<Health>>;

impl Sink for SharedHealth {
    fn wants_outputs(&self) -> bool {
        false
    }

    fn publish(&mut self, batch: Vec<Event>) {
        let mut health = self.lock();
        for event in batch {
            match event {
                Event::Failed(failed) => _ = health.failing.insert((failed.source, failed.variant)),
                Event::Recovered(shader) => _ = health.failing.remove(&(shader.source, shader.variant)),
                Event::Summary(_) => health.warm = true,
                Event::Notice(notice) => log::info(notice.message),
                _ => {}
            }
        }
    }
}

pub struct Projects {
    engine: &'static Engine,
    file: PathBuf,
    limits: Limits,
    watches: Mutex<BTreeMap<WirePath, (Watch, SharedHealth)>>,
}

impl Projects {
    pub fn new(engine: &'static Engine, file: PathBuf, settings: &Settings) -> Self {
        Self { engine, file, limits: settings.request.limits, watches: Mutex::default() }
    }

    /// Watches those that were added before this daemon started.
    pub fn resume(&self) {
        if let Err(error) =
            self.read().and_then(|projects| projects.into_iter().try_for_each(|project| self.watch(project)))
        {
            log::error(error);
        }
    }

    pub fn count(&self) -> usize {
        self.watches.lock().len()
    }

    pub fn add(&self, project: Project) -> io::Result<()> {
        self.edit(|projects| {
            projects.retain(|known| known.folder != project.folder);
            projects.push(project.clone());
            Ok(())
        })?;
        self.watch(project)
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
        let state = |project: Project| {
            let health = watches.get(&project.folder).map(|(_, health)| health.lock());
            let (warm, failing) = health.map_or((false, 0), |health| (health.warm, health.failing.len()));
            ProjectState { folder: project.folder, warm, failing }
        };
        Ok(self.read()?.into_iter().map(state).collect())
    }

    fn watch(&self, project: Project) -> io::Result<()> {
        let subscription = Subscription {
            version: watch::VERSION,
            watch: project.spelled,
            working_dir: Some(project.working_dir),
            out: None,
            flags: project.flags,
            search_path: project.search_path,
            tools: project.tools,
            limits: self.limits,
            folder_id: None,
        };
        let health = SharedHealth::default();
        let watch = Watch::start(self.engine, Arc::default(), subscription, Box::new(health.clone()))?;
        self.watches.lock().insert(project.folder, (watch, health));
        Ok(())
    }

    fn read(&self) -> io::Result<Vec<Project>> {
        let unusable = |reason: &dyn std::fmt::Display| {
            io::Error::other(format!("{}: {reason}; mend or delete the file", self.file.display()))
        };
        let file: ProjectsFile = match std::fs::read(&self.file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            read => {
                serde_json::from_slice(&read.map_err(|error| unusable(&error))?).map_err(|error| unusable(&error))?
            }
        };
        if file.version == FORMAT_VERSION { Ok(file.projects) } else { Err(unusable(&"a newer shaderd wrote it")) }
    }

    fn edit(&self, change: impl FnOnce(&mut Vec<Project>) -> io::Result<()>) -> io::Result<()> {
        let _one_at_a_time = self.watches.lock();
        let mut projects = self.read()?;
        change(&mut projects)?;
        let draft = self.file.with_extension(format!("{}.tmp", std::process::id()));
        let write = || {
            let mut file = std::fs::File::options().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
            file.write_all(&serde_json::to_vec_pretty(&ProjectsFile { version: FORMAT_VERSION, projects })?)?;
            file.sync_all()?;
            std::fs::rename(&draft, &self.file)
        };
        write().map_err(|error| {
            let _ = std::fs::remove_file(&draft);
            io::Error::other(format!("cannot write {}: {error}", self.file.display()))
        })
    }
}
