//! Finds the user's own SPIRV-Tools on a request's `PATH`. Only a module newer than the bundled ones asks.

use super::Scope;
use parking_lot::Mutex;
use shaderd_cache::{Key, KeyBuilder};
use shaderd_compiler::Tool;
use shaderd_protocol::WirePath;
use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(5);

pub struct Tools {
    /// In the order of [`Tool::ALL`].
    pub programs: [Option<WirePath>; 4],
    /// Of their versions, so that machines with the same tools share entries.
    pub identity: Key,
}

/// Device, inode and change time, which no one can set back.
type FileStamp = (u64, u64, i64, i64);

#[derive(Default)]
pub struct ToolFinder {
    versions: Mutex<HashMap<FileStamp, Option<Vec<u8>>>>,
}

impl ToolFinder {
    pub fn of<'a>(&self, scope: &'a Scope) -> &'a Tools {
        scope.tools.get_or_init(|| {
            let mut identity = KeyBuilder::new("shaderd tools v1");
            let programs = Tool::ALL.map(|tool| {
                // A relative entry would let a cloned project supply the program.
                let folders =
                    std::env::split_paths(scope.settings.search_path.as_os_str()).filter(|folder| folder.is_absolute());
                let mut paths = folders.map(|folder| folder.join(tool.program()));
                let found: Option<(Vec<u8>, PathBuf)> = paths.find_map(|path| Some((self.version(&path)?, path)));
                identity.field(found.as_ref().map_or(&[], |(version, _)| version));
                found.map(|(_, path)| path.into())
            });
            Tools { programs, identity: identity.finish() }
        })
    }

    fn version(&self, program: &Path) -> Option<Vec<u8>> {
        let file = program.metadata().ok()?;
        let stamp = (file.dev(), file.ino(), file.ctime(), file.ctime_nsec());
        if let Some(known) = self.versions.lock().get(&stamp) {
            return known.clone();
        }
        // Trouble in running it may pass, so only an answer is remembered.
        let answer = ask_version(program)?;
        self.versions.lock().entry(stamp).or_insert(answer.status.success().then_some(answer.stdout)).clone()
    }
}

fn ask_version(program: &Path) -> Option<Output> {
    let mut command = Command::new(program);
    let mut child = command
        .arg("--version")
        .env_clear()
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    let deadline = Instant::now() + PATIENCE;
    while child.try_wait().ok()?.is_none() {
        if Instant::now() > deadline {
            let _ = child.kill().and_then(|()| child.wait());
            return None;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    child.wait_with_output().ok()
}
