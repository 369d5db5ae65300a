//! Adds batches to the shared index, and keeps that index small.
//!
//! Invariant: a writer deletes an index file only after storing one that has its unexpired batches. So any number of
//! writers may add and merge at once, and the worst outcome is a batch that is listed twice.

use std::collections::HashSet;
use std::sync::Arc;

use super::catalog::{self, Catalog};
use super::layout::{self, Batch, IndexName};
use super::{Remote, RemoteError, threads};
use crate::Key;

/// Readers download this many index files in one round trip.
const MERGE_ABOVE_FILES: usize = 12;
/// A file that has been unreadable for so long is not just being damaged on its way here.
const UNREADABLE_FOR_MILLIS: u64 = 24 * 3600 * 1000;

impl Remote {
    pub(super) fn publish(&self, batches: Vec<Arc<Batch>>) -> Result<(), RemoteError> {
        self.replace_index_files(&[], batches)?;
        let catalog = self.catalog();
        // Deleting a name that no file has shows whether deleting is allowed. If not, merging would only add files.
        if catalog.files.len() > MERGE_ABOVE_FILES && self.link.delete(layout::INDEX, "probe") {
            // The batches are stored either way, and the next writer merges if this fails.
            let _ = self.merge_index(&catalog, catalog::RESULT_LIMIT);
        }
        Ok(())
    }

    fn merge_index(&self, catalog: &Catalog, result_limit: usize) -> Result<(), RemoteError> {
        let size = |name: &IndexName| catalog.files[name].iter().map(|batch| batch.results.len()).sum::<usize>();
        let mut names: Vec<_> = catalog.files.keys().copied().collect();
        names.sort_by_cached_key(size);
        // Readers keep index files, so a large one is left alone until enough has gathered beside it.
        if names.last().is_some_and(|largest| size(largest) > names.iter().map(size).sum::<usize>() / 5 * 4) {
            names.pop();
        }
        let batches = names.iter().flat_map(|name| &catalog.files[name]).cloned().collect();
        let (kept, expired) = catalog::newest(batches, result_limit);
        let in_use: HashSet<Key> = kept.iter().flat_map(|batch| [batch.manifest, batch.pack]).collect();

        names.extend(catalog.unreadable.iter().filter(|name| name.time < layout::now() - UNREADABLE_FOR_MILLIS));
        self.replace_index_files(&names, kept)?;

        let objects =
            expired.iter().flat_map(|batch| [(layout::MANIFESTS, batch.manifest), (layout::PACKS, batch.pack)]);
        let objects: Vec<_> = objects.filter(|(_, hash)| !in_use.contains(hash)).collect();
        self.delete_all(objects.into_iter().map(|(folder, hash)| (folder, hash.to_string())).collect());
        Ok(())
    }

    fn replace_index_files(&self, old: &[IndexName], batches: Vec<Arc<Batch>>) -> Result<(), RemoteError> {
        let bytes = layout::serialize(&batches);
        // Being later than all that it replaces, the new file cannot be deleted in exchange for one of them.
        let time = old.iter().map(|name| name.time.saturating_add(1)).fold(layout::now(), u64::max);
        let name = IndexName { time, hash: Key::of_blob(&bytes) };
        self.link.put(layout::INDEX, &name.to_string(), &bytes)?;
        self.store.put_private(name.local_key(), &bytes);
        self.delete_all(old.iter().map(|name| (layout::INDEX, name.to_string())).collect());
        self.amend_catalog(|catalog| {
            let mut files = catalog.files.clone();
            files.retain(|name, _| !old.contains(name));
            files.insert(name, batches);
            Catalog::new(files, catalog.unreadable.clone())
        });
        Ok(())
    }

    /// Gives up at the first failure, so that a dead store costs one time-out.
    fn delete_all(&self, objects: Vec<(&str, String)>) {
        for some in objects.chunks(64) {
            if threads::in_parallel(some, |(folder, name)| self.link.delete(folder, name)).contains(&false) {
                break;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::{RemoteSettings, Remotes, Store};

    #[test]
    fn merging_expires_the_oldest_batches_with_their_objects() {
        let dir = tempfile::tempdir().unwrap();
        let shared = dir.path().join("shared");
        let store = Arc::new(Store::open(dir.path(), "one", 1 << 30));
        let settings = RemoteSettings { url: shared.display().to_string(), write: true, ..Default::default() };
        let remote = Remotes::new(store.clone()).get(&settings);
        let keys = [0, 1, 2, 3, 4].map(|number| Key::of_blob(&[number]));
        for key in keys {
            store.add(key, b"value");
            remote.upload(key, b"value", &[store.put_blob(key.as_bytes())], &[]);
            remote.flush(Duration::from_secs(60)).unwrap();
        }

        remote.merge_index(&remote.catalog(), 3).unwrap();

        assert_eq!(keys.map(|key| remote.catalog().results(&key).count()), [0, 0, 1, 1, 1]);
        let count = |folder| shared.join("v1-one").join(folder).read_dir().unwrap().count();
        assert_eq!([layout::INDEX, layout::MANIFESTS, layout::PACKS].map(count), [1, 3, 3]);
    }
}
