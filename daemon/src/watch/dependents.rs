//! Which units rest on which folder entries.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;
use std::path::{Path, PathBuf};

/// Stays the same from one plan to the next.
pub type UnitId = u64;

#[derive(Default)]
pub struct Dependents {
    by_entry: BTreeMap<PathBuf, BTreeSet<UnitId>>,
    by_unit: HashMap<UnitId, Vec<PathBuf>>,
}

impl Dependents {
    pub fn set(&mut self, unit: UnitId, entries: Vec<PathBuf>) {
        if self.by_unit.get(&unit) == Some(&entries) {
            return;
        }
        self.remove(unit);
        for entry in &entries {
            self.by_entry.entry(entry.clone()).or_default().insert(unit);
        }
        self.by_unit.insert(unit, entries);
    }

    pub fn remove(&mut self, unit: UnitId) {
        for entry in self.by_unit.remove(&unit).into_iter().flatten() {
            if self.by_entry.get_mut(&entry).is_some_and(|units| units.remove(&unit) && units.is_empty()) {
                self.by_entry.remove(&entry);
            }
        }
    }

    /// The units that rest on `path` or on anything below it.
    pub fn under<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = UnitId> + 'a {
        let entries = self.by_entry.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        entries.take_while(move |(entry, _)| entry.starts_with(path)).flat_map(|(_, units)| units.iter().copied())
    }

    pub fn entries(&self) -> impl Iterator<Item = &Path> {
        self.by_entry.keys().map(PathBuf::as_path)
    }
}
