//! The output folder of a build or a watch.
//!
//! Invariant: nothing is written or removed through a link below it, since a cloned project can hold links.

use super::{Draft, read_regular};
use crate::error::{Error, Result};
use shaderd_config::check_inside;
use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub struct OutputFolder {
    pub root: PathBuf,
    /// Folders below the root that are known to be real ones.
    checked: HashSet<PathBuf>,
    /// Those that were cleared of abandoned drafts.
    swept: HashSet<PathBuf>,
    /// The folder that the root must stay inside, unless the user chose it.
    pub project: Option<PathBuf>,
}

impl OutputFolder {
    pub fn new(root: PathBuf, project: Option<PathBuf>) -> Self {
        Self { root, checked: HashSet::new(), swept: HashSet::new(), project }
    }

    /// Whether the file is still the one that was written.
    pub fn holds(&self, name: &Path, hash: &str) -> bool {
        self.read(name).is_some_and(|bytes| blake3::hash(&bytes).to_string() == hash)
    }

    pub fn read(&self, name: &Path) -> Option<Vec<u8>> {
        read_regular(&self.root.join(name))
    }

    pub fn write(&mut self, name: &Path, bytes: &[u8], over_regular_file: bool) -> Result<()> {
        let path = self.root.join(name);
        let mut write = || {
            self.prepare(name.parent().unwrap_or(name))?;
            let mut draft = Draft::beside(&path)?;
            draft.file.write_all(bytes)?;
            draft.place_at(&path, over_regular_file)
        };
        write().map_err(Error::file("write", &path))
    }

    /// Also removes the folders that this leaves empty.
    pub fn remove(&mut self, name: &Path) -> Result<()> {
        let path = self.root.join(name);
        self.prepare(name.parent().unwrap_or(name))
            .and_then(|()| std::fs::remove_file(&path))
            .map_err(Error::file("remove", &path))?;
        let folders = name.ancestors().skip(1).take_while(|folder| !folder.as_os_str().is_empty());
        let _ = folders.map(|folder| self.root.join(folder)).try_for_each(std::fs::remove_dir);
        self.forget();
        Ok(())
    }

    /// For when time has passed, in which folders may have gone.
    pub fn forget(&mut self) {
        self.checked.clear();
    }

    fn prepare(&mut self, folder: &Path) -> io::Result<()> {
        if self.checked.contains(folder) {
            return Ok(());
        }
        let path = self.root.join(folder);
        if let Some(parent) = folder.parent() {
            self.prepare(parent)?;
            match std::fs::create_dir(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists && !path.symlink_metadata()?.is_dir() => {
                    return Err(io::Error::other(format!(
                        "{} is a link or a file, not a folder; remove it",
                        path.display()
                    )));
                }
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
                _ => {}
            }
        } else {
            self.project.iter().try_for_each(|project| check_inside(&self.root, project)).map_err(io::Error::other)?;
            std::fs::create_dir_all(&path)?;
        }
        if self.swept.insert(folder.to_owned()) {
            Draft::remove_abandoned(&path);
        }
        self.checked.insert(folder.to_owned());
        Ok(())
    }
}
