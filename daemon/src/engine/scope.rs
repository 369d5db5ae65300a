//! What the jobs of one request share.
//!
//! Invariant: a scope reads files afresh and is never reused, so no result rests on a timestamp.

use super::state::Engine;
use crate::tools::Choice;
use parking_lot::Mutex;
use shaderd_cache::Remote;
use shaderd_compiler::Tool;
use shaderd_platform::View;
use shaderd_protocol::{Hash, RemoteSettings, RequestSettings};
use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// Files are remembered up to this size in all. Past it, later jobs read them again.
const MAX_REMEMBERED_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// A compile that someone waits for.
    Single,
    /// A watch's small batch. No shared store is asked, since a round trip takes longer than a frame.
    Save,
    Bulk,
}

pub struct Content {
    pub bytes: Vec<u8>,
    pub hash: Hash,
}

impl Content {
    pub fn new(bytes: Vec<u8>) -> Arc<Self> {
        Arc::new(Self { hash: blake3::hash(&bytes), bytes })
    }
}

/// `Ok(None)` when there is no file; `Err` with the reason when there is one that cannot be used.
pub type Reading = Result<Option<Arc<Content>>, String>;

pub struct Scope {
    pub engine: &'static Engine,
    pub working_dir: PathBuf,
    pub settings: RequestSettings,
    pub purpose: Purpose,
    pub remote: Option<Arc<Remote>>,
    view: Arc<View>,
    /// By [`Tool`].
    tools: [OnceLock<Choice>; 4],
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    includes: HashMap<OsString, Reading>,
    bytes: usize,
    /// A source's variants come one after another, and no other job needs it.
    last_source: Option<(OsString, Reading)>,
}

impl Scope {
    pub fn new(
        engine: &'static Engine,
        view: Arc<View>,
        working_dir: PathBuf,
        settings: RequestSettings,
        purpose: Purpose,
    ) -> Arc<Self> {
        let remote = settings.remote.clone().map(|RemoteSettings { url, write, credentials, instance_metadata }| {
            engine.remotes.get(&shaderd_cache::RemoteSettings { url, write, credentials, instance_metadata })
        });
        let (tools, memory) = Default::default();
        Arc::new(Self { engine, working_dir, settings, purpose, remote, view, tools, memory })
    }

    pub fn tool(&self, tool: Tool) -> &Choice {
        self.tools[tool as usize].get_or_init(|| self.engine.tools.choose(tool, &self.settings))
    }

    pub fn real_path(&self, path: &Path) -> Option<PathBuf> {
        self.view.real_path(&self.working_dir, path).ok()
    }

    pub fn read_source(&self, path: &Path) -> Reading {
        if let Some((_, reading)) = self.memory.lock().last_source.as_ref().filter(|(last, _)| last == path) {
            return reading.clone();
        }
        let reading = self.read(path);
        self.memory.lock().last_source = Some((path.into(), reading.clone()));
        reading
    }

    pub fn read_include(&self, path: &Path) -> Reading {
        if let Some(reading) = self.memory.lock().includes.get(path.as_os_str()) {
            return reading.clone();
        }
        // As for glslc, a folder that cannot be searched holds nothing, and the search goes on.
        let reading = match self.read(path) {
            Err(_) if self.view.is_out_of_reach(&self.working_dir, path) => Ok(None),
            reading => reading,
        };
        let mut memory = self.memory.lock();
        let size = path.as_os_str().len() + reading.iter().flatten().map(|content| content.bytes.len()).sum::<usize>();
        if memory.bytes + size > MAX_REMEMBERED_BYTES {
            return reading;
        }
        memory.bytes += size;
        memory.includes.entry(path.into()).or_insert(reading).clone()
    }

    pub fn check_size(&self, bytes: u64) -> Result<(), String> {
        let limit = self.settings.limits.source_bytes;
        if bytes <= limit {
            return Ok(());
        }
        Err(format!("The file is larger than the limit of {limit} bytes (SHADERD_MAX_SOURCE_SIZE)."))
    }

    fn read(&self, path: &Path) -> Reading {
        let unreadable = |error: io::Error| format!("The file cannot be read: {error}.");
        let file = match self.view.open(&self.working_dir, path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            opened => opened.map_err(unreadable)?,
        };
        let metadata = file.metadata().map_err(unreadable)?;
        if metadata.is_dir() {
            return Ok(None);
        }
        if !metadata.is_file() {
            return Err("The file is a pipe or a device; only regular files can be read.".to_owned());
        }
        self.check_size(metadata.len())?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
        file.take(self.settings.limits.source_bytes.saturating_add(1)).read_to_end(&mut bytes).map_err(unreadable)?;
        self.check_size(bytes.len() as u64)?;
        Ok(Some(Content::new(bytes)))
    }
}
