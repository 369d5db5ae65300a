//! Finds the folder entries on which a path's meaning rests.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

/// As the kernel's own limit, which ends a loop of links.
const MAX_LINKS: usize = 40;

#[derive(Clone, Default)]
struct Resolved {
    links: Vec<PathBuf>,
    /// Has no link in it. Where the path breaks off, the entry at which it does.
    real: PathBuf,
    is_folder: bool,
}

/// Remembers what it saw, so it is cleared whenever files change.
#[derive(Default)]
pub struct Resolver(HashMap<OsString, Resolved>);

impl Resolver {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Each link on the way along the absolute `path`, and the entry at which it ends or breaks off.
    /// Each of them lies in a folder that exists.
    pub fn entries(&mut self, path: &Path) -> Vec<PathBuf> {
        let Resolved { mut links, real, .. } = self.resolve(path, 0);
        links.push(real);
        links
    }

    pub fn real(&mut self, path: &Path) -> PathBuf {
        self.resolve(path, 0).real
    }

    fn resolve(&mut self, path: &Path, depth: usize) -> Resolved {
        if let Some(known) = self.0.get(path.as_os_str()) {
            return known.clone();
        }
        let Some(parent) = path.parent() else {
            return Resolved { real: path.to_owned(), is_folder: true, ..Resolved::default() };
        };
        let mut resolved = self.resolve(parent, depth);
        match path.components().next_back().filter(|_| resolved.is_folder) {
            Some(Component::ParentDir) => _ = resolved.real.pop(),
            Some(Component::Normal(name)) => {
                let entry = resolved.real.join(name);
                let kind = entry.symlink_metadata().map(|found| found.file_type()).ok();
                let target =
                    kind.filter(|kind| kind.is_symlink() && depth < MAX_LINKS).and_then(|_| entry.read_link().ok());
                match target {
                    Some(target) => {
                        let beyond = self.resolve(&resolved.real.join(target), depth + 1);
                        resolved.links.extend([entry].into_iter().chain(beyond.links));
                        resolved.links.sort();
                        resolved.links.dedup();
                        (resolved.real, resolved.is_folder) = (beyond.real, beyond.is_folder);
                    }
                    None => (resolved.real, resolved.is_folder) = (entry, kind.is_some_and(|kind| kind.is_dir())),
                }
            }
            _ => {}
        }
        self.0.insert(path.into(), resolved.clone());
        resolved
    }
}
