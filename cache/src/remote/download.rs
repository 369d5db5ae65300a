//! Answers look-ups from the catalog, and downloads each object once however many callers need it.
//!
//! Nothing here blocks its caller: work that must wait is left as a continuation for the thread that ends the wait.

use std::collections::{HashMap, HashSet};
use std::mem;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

use super::catalog::Catalog;
use super::health::LOST_FOR;
use super::layout::{self, Batch, Offer, ResultId};
use super::{Remote, RemoteError, RemoteState, threads};
use crate::entry::SET_CAPACITY;
use crate::{BundleError, Key};

/// How long a listing serves look-ups before the store is asked again.
const LISTING_LIFETIME: Duration = Duration::from_secs(30);
/// Opened beside the first listing, for the index files and the first batch that follow it.
const SPARE_CONNECTIONS: usize = 3;
/// Each batch that proves useful, after the first, has this many more downloaded before they are asked for.
const READ_AHEAD: usize = 4;

type Continuation = Box<dyn FnOnce(&Arc<Remote>, Result<(), RemoteError>) + Send>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Object {
    Listing,
    Manifest(Key),
    Pack(Key),
}

#[derive(Default)]
pub struct Downloads {
    catalog: Arc<Catalog>,
    /// When the catalog's listing began.
    listed_at: Option<Instant>,
    /// Listings that began before this do not count.
    refreshed_at: Option<Instant>,
    waiting: HashMap<Object, Vec<Continuation>>,
    lost: HashMap<Key, Instant>,
    /// The packs that have been asked for since the last listing, and those that have given a hit.
    requested: HashSet<Key>,
    useful: HashSet<Key>,
}

impl Downloads {
    /// The results under `key` that can still be had, newest first.
    fn results(&self, key: &Key) -> impl Iterator<Item = (ResultId, &Arc<Batch>)> {
        let is_lost = |hash| self.lost.get(&hash).is_some_and(|then| then.elapsed() < LOST_FOR);
        self.catalog.results(key).filter(move |(_, batch)| !is_lost(batch.manifest) && !is_lost(batch.pack))
    }

    fn batch_of(&self, key: &Key, id: ResultId) -> Option<&Arc<Batch>> {
        self.results(key).find(|result| result.0 == id).map(|(_, batch)| batch)
    }
}

impl Remote {
    /// Calls `done` with the values that the store has under `key`, newest first; with none if it cannot be read.
    pub fn list(self: &Arc<Self>, key: Key, done: impl FnOnce(Vec<Vec<u8>>) + Send + 'static) {
        self.after_listing(move |remote, _| remote.gather_values(key, Vec::new(), Box::new(done)));
    }

    /// Brings the entries attached to `value` into the local store, adds `value` to the set under `key` there, and
    /// calls `done` with whether that worked. Its batch comes along, so most fetches need no request.
    pub fn fetch(self: &Arc<Self>, key: Key, value: &[u8], done: impl FnOnce(bool) + Send + 'static) {
        let id = ResultId::of(&key, value);
        self.after_listing(move |remote, _| remote.complete(key, id, Vec::new(), Box::new(done)));
    }

    /// Makes the next look-up or upload see all that has been stored by now. Sends nothing itself.
    pub fn refresh(&self) {
        self.downloads.lock().refreshed_at = Some(Instant::now());
    }

    pub(super) fn after_listing(
        self: &Arc<Self>,
        then: impl FnOnce(&Arc<Self>, Result<(), RemoteError>) + Send + 'static,
    ) {
        let downloads = self.downloads.lock();
        let is_fresh = |then: Instant| then.elapsed() < LISTING_LIFETIME && Some(then) >= downloads.refreshed_at;
        if downloads.listed_at.is_some_and(is_fresh) {
            drop(downloads);
            return then(self, Ok(()));
        }
        let is_first = downloads.listed_at.is_none()
            && downloads.waiting.is_empty()
            && self.status().state == RemoteState::Untried;
        self.after(downloads, &[Object::Listing], Box::new(then));
        for _ in (0..SPARE_CONNECTIONS).filter(|_| is_first) {
            let remote = self.clone();
            self.pool.run(move || remote.link.open_spare_connection());
        }
    }

    pub(super) fn catalog(&self) -> Arc<Catalog> {
        self.downloads.lock().catalog.clone()
    }

    pub(super) fn amend_catalog(&self, amend: impl FnOnce(&Catalog) -> Catalog) {
        // If a listing ends meanwhile, what it found returns with the next one.
        let amended = Arc::new(amend(&self.catalog()));
        self.downloads.lock().catalog = amended;
    }

    pub(super) fn has(&self, key: &Key, id: ResultId) -> bool {
        self.downloads.lock().batch_of(key, id).is_some()
    }

    /// Finds out which of the batches that the index lists for these results have expired since.
    pub(super) fn notice_losses<'a>(
        &self,
        results: impl Iterator<Item = (&'a Key, ResultId)>,
    ) -> Result<(), RemoteError> {
        let downloads = self.downloads.lock();
        let batches = results.flat_map(|(key, id)| downloads.results(key).filter(move |result| result.0 == id));
        let objects = batches.flat_map(|(_, batch)| [(layout::MANIFESTS, batch.manifest), (layout::PACKS, batch.pack)]);
        let objects = Vec::from_iter(objects.collect::<HashSet<_>>());
        drop(downloads);
        let found = threads::in_parallel(&objects, |(folder, hash)| self.link.exists(folder, &hash.to_string()));
        for ((_, hash), exists) in objects.into_iter().zip(found) {
            if !exists? {
                self.downloads.lock().lost.insert(hash, Instant::now());
            }
        }
        Ok(())
    }

    pub(super) fn mark_restored(&self, hash: &Key) {
        self.downloads.lock().lost.remove(hash);
    }

    /// `tried` keeps a local store that retains nothing from causing downloads without end.
    fn gather_values(self: &Arc<Self>, key: Key, mut tried: Vec<Object>, done: Box<dyn FnOnce(Vec<Vec<u8>>) + Send>) {
        // Held while the local store is read, so that no download can end unnoticed in between.
        let downloads = self.downloads.lock();
        let (mut ids, mut values, mut needed) = (Vec::new(), Vec::new(), Vec::new());
        for (id, batch) in downloads.results(&key) {
            if ids.len() < SET_CAPACITY && !ids.contains(&id) {
                ids.push(id);
                match self.offer(&key, id) {
                    Some(offer) => values.push(offer.value),
                    None => needed.push(Object::Manifest(batch.manifest)),
                }
            }
        }
        needed.retain(|object| !tried.contains(object));
        if needed.is_empty() {
            drop(downloads);
            return done(values);
        }
        tried.extend(&needed);
        // The only result will most likely do, so its pack need not wait for the manifest.
        let pack = downloads.results(&key).next().map(|(_, batch)| batch.pack).filter(|_| ids.len() == 1);
        self.after(downloads, &needed, Box::new(move |remote, _| remote.gather_values(key, tried, done)));
        self.start(&Vec::from_iter(pack.map(Object::Pack)));
    }

    fn complete(self: &Arc<Self>, key: Key, id: ResultId, mut tried: Vec<Object>, done: Box<dyn FnOnce(bool) + Send>) {
        let downloads = self.downloads.lock();
        let batch = downloads.batch_of(&key, id);
        let needed = match self.offer(&key, id) {
            Some(offer) if offer.attached.iter().all(|key| self.store.touch(key)) => {
                let batch = batch.cloned();
                drop(downloads);
                self.store.add(key, &offer.value);
                batch.inspect(|batch| self.read_ahead(batch));
                return done(true);
            }
            Some(_) => batch.map(|batch| Object::Pack(batch.pack)),
            None => batch.map(|batch| Object::Manifest(batch.manifest)),
        };
        let Some(needed) = needed.filter(|object| !tried.contains(object)) else {
            drop(downloads);
            return done(false);
        };
        tried.push(needed);
        self.after(downloads, &[needed], Box::new(move |remote, _| remote.complete(key, id, tried, done)));
    }

    /// A build uses the batches that were uploaded together, and each would otherwise cost it a round trip of its own.
    fn read_ahead(self: &Arc<Self>, batch: &Batch) {
        let mut downloads = self.downloads.lock();
        let is_news = downloads.requested.contains(&batch.pack) && downloads.useful.insert(batch.pack);
        if !is_news || downloads.useful.len() == 1 {
            return;
        }
        let neighbours = downloads.catalog.neighbours(batch);
        let next = neighbours.filter(|batch| !downloads.requested.contains(&batch.pack)).take(READ_AHEAD);
        let objects =
            Vec::from_iter(next.flat_map(|batch| [Object::Manifest(batch.manifest), Object::Pack(batch.pack)]));
        drop(downloads);
        self.start(&objects);
    }

    /// Downloads what nobody awaits yet.
    fn start(self: &Arc<Self>, objects: &[Object]) {
        let downloads = self.downloads.lock();
        let is_new = |object: &Object| !matches!(object, Object::Pack(pack) if downloads.requested.contains(pack));
        let new = Vec::from_iter(objects.iter().copied().filter(is_new));
        self.after(downloads, &new, Box::new(|_, _| {}));
    }

    fn offer(&self, key: &Key, id: ResultId) -> Option<Offer> {
        postcard::from_bytes(&self.store.get_private(&id.offer_key())?).ok().filter(|offer: &Offer| offer.key == *key)
    }

    /// Starts those of `objects` that are not yet on their way, and runs `then` when all have ended.
    fn after(self: &Arc<Self>, mut downloads: MutexGuard<'_, Downloads>, objects: &[Object], then: Continuation) {
        let then = Arc::new(Mutex::new(then));
        let mut new = Vec::new();
        for object in objects {
            if let Object::Pack(pack) = object {
                downloads.requested.insert(*pack);
            }
            let then = then.clone();
            let waiting = downloads.waiting.entry(*object).or_default();
            new.extend(waiting.is_empty().then_some(*object));
            waiting.push(Box::new(move |remote, result| {
                if let Some(last) = Arc::into_inner(then) {
                    last.into_inner()(remote, result);
                }
            }));
        }
        drop(then);
        drop(downloads);
        for object in new {
            let remote = self.clone();
            self.pool.run(move || {
                let result = remote.download(object);
                let waiting = remote.downloads.lock().waiting.remove(&object);
                waiting.into_iter().flatten().for_each(|then| then(&remote, result.clone()));
            });
        }
    }

    fn download(&self, object: Object) -> Result<(), RemoteError> {
        match object {
            Object::Listing => {
                let began = Instant::now();
                let catalog = self.catalog().reload(&self.link, &self.store)?;
                let mut downloads = self.downloads.lock();
                downloads.listed_at = Some(began);
                (downloads.requested, downloads.useful) = Default::default();
                downloads.lost.retain(|_, then| then.elapsed() < LOST_FOR);
                // Freeing a large catalog can wait until the lock is released.
                let _old = mem::replace(&mut downloads.catalog, catalog);
                drop(downloads);
                Ok(())
            }
            Object::Manifest(hash) => self.unpack(layout::MANIFESTS, hash, layout::METADATA_LIMIT, |bytes| {
                for offer in layout::decode_manifest(bytes)? {
                    let id = ResultId::of(&offer.key, &offer.value);
                    self.store.put_private(id.offer_key(), &layout::serialize(&offer));
                }
                Ok(())
            }),
            Object::Pack(hash) => {
                self.unpack(layout::PACKS, hash, self.pack_limit(), |bytes| match self.store.merge_bundle(bytes) {
                    Ok(_) => Ok(()),
                    Err(BundleError::EntryTooLarge { .. }) => Err(RemoteError::TooLarge),
                    Err(_) => Err(RemoteError::Damaged),
                })
            }
        }
    }

    fn unpack(
        &self,
        folder: &str,
        hash: Key,
        limit: u64,
        keep: impl FnOnce(&[u8]) -> Result<(), RemoteError>,
    ) -> Result<(), RemoteError> {
        let bytes = self.link.get(folder, &hash.to_string(), &hash, limit)?;
        if bytes.is_none_or(|bytes| keep(&bytes).map_err(|error| self.link.report_unusable(error)).is_err()) {
            self.downloads.lock().lost.insert(hash, Instant::now());
        }
        Ok(())
    }
}
