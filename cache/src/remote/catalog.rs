//! The shared store's whole index in memory. With it, a miss costs no request.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::layout::{self, Batch, IndexName, ResultId};
use super::link::Link;
use super::{RemoteError, threads};
use crate::{Key, Store};

/// The newest results that the index keeps: about 3 MB for a fresh machine to download.
pub const RESULT_LIMIT: usize = 200_000;
/// Only a store where writers may not delete has this many index files. The newest are read.
const FILE_LIMIT: usize = 256;
const LISTING_ATTEMPTS: usize = 3;

pub type Files = BTreeMap<IndexName, Vec<Arc<Batch>>>;

#[derive(Default)]
pub struct Catalog {
    pub files: Files,
    /// Listed, but absent or damaged.
    pub unreadable: Vec<IndexName>,
    /// Newest first.
    batches: Vec<Arc<Batch>>,
    /// The short key, the batch and the place in it of every result, sorted.
    results: Vec<([u8; 8], u32, u32)>,
}

impl Catalog {
    pub fn new(files: Files, unreadable: Vec<IndexName>) -> Self {
        let (batches, _) = newest(files.values().flatten().cloned().collect(), RESULT_LIMIT);
        let mut results = Vec::new();
        for (number, batch) in (0..).zip(&batches) {
            results.extend((0..).zip(&batch.results).map(|(place, id)| (id.key, number, place)));
        }
        results.sort_unstable();
        Self { files, unreadable, batches, results }
    }

    /// Lists the index, and downloads the files that neither `self` nor the local store has.
    pub fn reload(self: &Arc<Self>, link: &Link, store: &Store) -> Result<Arc<Self>, RemoteError> {
        let mut files = self.files.clone();
        let mut unreadable = self.unreadable.clone();
        for _ in 0..LISTING_ATTEMPTS {
            let mut names = Vec::from_iter(link.list(layout::INDEX)?.iter().filter_map(|name| IndexName::parse(name)));
            names.sort_unstable_by(|a, b| b.cmp(a));
            names.truncate(FILE_LIMIT);
            files.retain(|name, _| names.contains(name));
            names.retain(|name| !files.contains_key(name));
            let known_unreadable = std::mem::take(&mut unreadable);
            for (name, batches) in names.iter().zip(threads::in_parallel(&names, |name| read_file(name, link, store))) {
                match batches? {
                    Some(batches) => drop(files.insert(*name, batches)),
                    None => unreadable.push(*name),
                }
            }
            // A file that has just vanished was merged into one that the next listing shows.
            if unreadable.iter().all(|name| known_unreadable.contains(name)) {
                break;
            }
        }
        let unchanged = files.keys().eq(self.files.keys()) && unreadable == self.unreadable;
        Ok(if unchanged { self.clone() } else { Arc::new(Self::new(files, unreadable)) })
    }

    pub fn newest_time(&self) -> u64 {
        self.batches.first().map_or(0, |batch| batch.time)
    }

    /// The other batches, those uploaded nearest to this one first.
    pub fn neighbours(&self, batch: &Batch) -> impl Iterator<Item = &Batch> {
        let at = self.batches.partition_point(|other| other.time > batch.time);
        let places = (1..self.batches.len()).flat_map(move |distance| [at.wrapping_sub(distance), at + distance]);
        places.filter_map(|place| self.batches.get(place).map(|batch| &**batch))
    }

    /// The results under `key`, newest first, each with a batch that has it.
    pub fn results(&self, key: &Key) -> impl Iterator<Item = (ResultId, &Arc<Batch>)> {
        let key = ResultId::short(key);
        let from_key = &self.results[self.results.partition_point(|result| result.0 < key)..];
        from_key.iter().take_while(move |result| result.0 == key).map(|&(_, number, place)| {
            let batch = &self.batches[number as usize];
            (batch.results[place as usize], batch)
        })
    }
}

/// Splits distinct batches into the newest that fit in `limit` results, newest first, and the rest.
pub fn newest(mut batches: Vec<Arc<Batch>>, limit: usize) -> (Vec<Arc<Batch>>, Vec<Arc<Batch>>) {
    batches.sort_unstable_by_key(|batch| std::cmp::Reverse((batch.time, batch.manifest, batch.pack)));
    batches.dedup();
    let mut total = 0;
    batches.into_iter().partition(|batch| {
        total += batch.results.len();
        total <= limit
    })
}

fn read_file(name: &IndexName, link: &Link, store: &Store) -> Result<Option<Vec<Arc<Batch>>>, RemoteError> {
    let bytes = match store.get_private(&name.local_key()) {
        Some(bytes) => Some(bytes),
        None => link
            .get(layout::INDEX, &name.to_string(), &name.hash, layout::METADATA_LIMIT)?
            .inspect(|bytes| store.put_private(name.local_key(), bytes)),
    };
    Ok(bytes.and_then(|bytes| postcard::from_bytes(&bytes).ok()))
}
