//! Which shaders rest on which folder entries.

use super::shader::ShaderId;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Dependents {
    by_entry: BTreeMap<PathBuf, BTreeSet<ShaderId>>,
    by_shader: HashMap<ShaderId, Vec<PathBuf>>,
}

impl Dependents {
    pub fn set(&mut self, shader: ShaderId, entries: Vec<PathBuf>) {
        if self.by_shader.get(&shader) == Some(&entries) {
            return;
        }
        self.remove(shader);
        for entry in &entries {
            self.by_entry.entry(entry.clone()).or_default().insert(shader);
        }
        self.by_shader.insert(shader, entries);
    }

    pub fn remove(&mut self, shader: ShaderId) {
        for entry in self.by_shader.remove(&shader).into_iter().flatten() {
            if self.by_entry.get_mut(&entry).is_some_and(|shaders| shaders.remove(&shader) && shaders.is_empty()) {
                self.by_entry.remove(&entry);
            }
        }
    }

    /// The shaders that rest on `path` or on anything below it.
    pub fn under<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = ShaderId> + 'a {
        let entries = self.by_entry.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        entries.take_while(move |(entry, _)| entry.starts_with(path)).flat_map(|(_, shaders)| shaders.iter().copied())
    }

    pub fn entries(&self) -> impl Iterator<Item = &Path> {
        self.by_entry.keys().map(PathBuf::as_path)
    }
}
