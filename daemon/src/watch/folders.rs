//! The folders that are watched, one by one, since notify cannot leave a subtree out.

use notify::{Config, ErrorKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use std::collections::{BTreeSet, HashSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Folders {
    /// `None` once the system has no more watches to give.
    watcher: Option<RecommendedWatcher>,
    watched: BTreeSet<PathBuf>,
}

impl Folders {
    pub fn start(&mut self, on_event: impl notify::EventHandler) {
        // Reads are left out, or our own hashing would wake us.
        let config = Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        self.watcher = RecommendedWatcher::new(on_event, config).ok();
    }

    pub fn must_poll(&self) -> bool {
        self.watcher.is_none()
    }

    /// True if the folder was not watched until now, so that what was read from it may be out of date.
    pub fn watch(&mut self, folder: &Path) -> bool {
        let Some(watcher) = self.watcher.as_mut().filter(|_| !self.watched.contains(folder)) else { return false };
        match watcher.watch(folder, RecursiveMode::NonRecursive).map_err(|error| error.kind) {
            Err(ErrorKind::MaxFilesWatch) => self.watcher = None,
            // It has just gone, so a second look will find where the path now breaks off.
            Err(_) if !folder.exists() => {}
            // One that we may not watch is not tried again until it changes.
            Ok(()) | Err(_) => _ = self.watched.insert(folder.to_owned()),
        }
        true
    }

    /// The watched folders at or below `path`.
    pub fn under<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        self.watched
            .range::<Path, _>((Bound::Included(path), Bound::Unbounded))
            .take_while(move |folder| folder.starts_with(path))
    }

    /// A watch stays with its folder through a rename, so those at or below a path that changed are set again.
    pub fn forget_under(&mut self, path: &Path) {
        self.under(path).cloned().collect::<Vec<_>>().iter().for_each(|folder| self.forget(folder));
    }

    pub fn keep_only(&mut self, needed: &HashSet<&Path>) {
        let unneeded: Vec<_> =
            self.watched.iter().filter(|folder| !needed.contains(folder.as_path())).cloned().collect();
        unneeded.iter().for_each(|folder| self.forget(folder));
    }

    fn forget(&mut self, folder: &Path) {
        self.watched.remove(folder);
        // notify has often dropped it already.
        let _ = self.watcher.as_mut().map(|watcher| watcher.unwatch(folder));
    }
}
