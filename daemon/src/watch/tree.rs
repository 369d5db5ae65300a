//! What a watch knows of the files: which units rest on which, and what has changed.

use super::dependents::{Dependents, UnitId};
use super::folders::Folders;
use super::layout::{Layout, folders_above};
use super::links::Resolver;
use super::saves::Save;
use notify::event::{EventKind, ModifyKind, RenameMode};
use shaderd_builder::Plan;
use shaderd_config::Error;
use shaderd_protocol::BuildSpec;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Tree {
    pub folders: Folders,
    pub dependents: Dependents,
    /// The one that is still going on.
    pub save: Option<Save>,
    layout: Layout,
    resolver: Resolver,
    /// When paths changed, or were first watched. A job may have read one before anyone knew that it would.
    changed: HashMap<PathBuf, u64>,
    clock: u64,
}

impl Tree {
    /// Orders changes and the jobs' runs.
    pub fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    pub fn note(&mut self, event: notify::Event) {
        // Each half of a rename has come by itself already.
        if event.kind == EventKind::Modify(ModifyKind::Name(RenameMode::Both)) {
            return;
        }
        for path in event.paths {
            self.mark_changed(path.clone());
            if self.dependents.under(&path).next().is_some() || self.affects_plan(&path) {
                self.save.get_or_insert_with(Save::new).note(path, event.kind);
            }
        }
    }

    pub fn affects_plan(&self, path: &Path) -> bool {
        self.folders.under(path).next().is_some() || self.layout.has_changed_at(path)
    }

    pub fn plan(&mut self, spec: &BuildSpec) -> Result<Plan, Error> {
        let plan = self.layout.plan(spec, &mut self.folders, &mut self.resolver);
        let inputs = self.dependents.entries().flat_map(folders_above);
        self.folders.keep_only(&HashSet::from_iter(self.layout.needed_folders().chain(inputs)));
        plan
    }

    /// Watches the paths that a unit's run looked at. True if one may have changed since the run began.
    pub fn depend(&mut self, unit: UnitId, run: u64, paths: impl Iterator<Item = PathBuf>) -> bool {
        let entries: BTreeSet<_> = paths.flat_map(|path| self.resolver.entries(&path)).collect();
        for folder in BTreeSet::from_iter(entries.iter().flat_map(|entry| folders_above(entry))) {
            if self.folders.watch(folder) {
                self.mark_changed(folder.to_owned());
            }
        }
        let changed_since_run = |path: &Path| self.changed.get(path).is_some_and(|&time| time > run);
        let may_be_stale = entries.iter().flat_map(|entry| entry.ancestors()).any(changed_since_run);
        self.dependents.set(unit, entries.into_iter().collect());
        may_be_stale
    }

    fn mark_changed(&mut self, path: PathBuf) {
        self.resolver.clear();
        let now = self.tick();
        self.changed.insert(path, now);
    }

    /// For when no job is running.
    pub fn forget_changes(&mut self) {
        self.changed.clear();
        self.resolver.clear();
    }
}
