//! Gathers results into batches and stores them in the background.
//!
//! Only keys wait here. The bytes are read from the local store when their batch is packed.

use crossbeam::channel;
use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;
use std::{io, mem};

use super::health::Access;
use super::layout::{self, Batch, Offer, ResultId};
use super::{Remote, RemoteError, threads};
use crate::Key;
use crate::bundle::format::Encoder;
use crate::entry::Entry;

/// Results gather for this long, so that one build makes few batches.
const GATHER: Duration = Duration::from_secs(3);
/// A batch ends once its unpacked bytes or its results reach these. They bound what one hit downloads.
const BATCH_BYTES: u64 = 4 << 20;
const BATCH_RESULTS: usize = 1024;
const BATCHES_AT_ONCE: usize = 4;
/// Bounds the memory held for a store that is down.
const QUEUE_LIMIT: usize = 100_000;

struct Upload {
    key: Key,
    id: ResultId,
    needed: Vec<Key>,
    optional: Vec<Key>,
}

#[derive(Default)]
pub struct Uploads {
    queue: Vec<Upload>,
    queued: HashSet<ResultId>,
    /// Results given up on since the last flush.
    dropped: u64,
    /// Each is told how the next round went.
    flushes: Vec<channel::Sender<Result<(), RemoteError>>>,
    running: bool,
}

struct Packed {
    batch: Arc<Batch>,
    manifest: Vec<u8>,
    pack: Vec<u8>,
}

impl Remote {
    /// Shares `value`, which must be in the local set under `key`, with the local entries under `needed` and
    /// those under `optional` that are still there.
    /// Does nothing if the store is read-only or has it, so call it for local hits as well.
    pub fn upload(self: &Arc<Self>, key: Key, value: &[u8], needed: &[Key], optional: &[Key]) {
        if !self.link.settings.write {
            return;
        }
        let id = ResultId::of(&key, value);
        let mut uploads = self.uploads.lock();
        if uploads.queue.len() >= QUEUE_LIMIT {
            uploads.dropped += 1;
        } else if uploads.queued.insert(id) {
            uploads.queue.push(Upload { key, id, needed: needed.to_vec(), optional: optional.to_vec() });
        }
        self.start_uploader(uploads);
    }

    /// Waits until every earlier upload is stored, trying again even a store that has just failed.
    pub fn flush(self: &Arc<Self>, deadline: Duration) -> Result<(), RemoteError> {
        self.start_flush().recv_timeout(deadline).unwrap_or(Err(RemoteError::TimedOut))
    }

    pub(super) fn start_flush(self: &Arc<Self>) -> channel::Receiver<Result<(), RemoteError>> {
        let (reply, result) = channel::bounded(1);
        let mut uploads = self.uploads.lock();
        uploads.flushes.push(reply);
        self.flush_wanted.notify_one();
        self.start_uploader(uploads);
        result
    }

    /// The most bytes in a pack: a full batch, and a last result that ends it.
    pub(super) fn pack_limit(&self) -> u64 {
        2 * (BATCH_BYTES + self.store.entry_limit())
    }

    fn start_uploader(self: &Arc<Self>, mut uploads: parking_lot::MutexGuard<'_, Uploads>) {
        if !mem::replace(&mut uploads.running, true) {
            drop(uploads);
            let remote = self.clone();
            threads::spawn(move || while remote.upload_round() {});
        }
    }

    /// False when the thread should end. After a failure the queue waits for the next upload or flush, not a timer.
    fn upload_round(self: &Arc<Self>) -> bool {
        let mut uploads = self.uploads.lock();
        self.flush_wanted.wait_while_for(&mut uploads, |uploads| uploads.flushes.is_empty(), GATHER);
        let (mut round, flushes) = (mem::take(&mut uploads.queue), mem::take(&mut uploads.flushes));
        uploads.queued = HashSet::new();
        drop(uploads);

        if !flushes.is_empty() && !round.is_empty() {
            self.link.health.lock().end_back_off();
        }
        let mut result = self.store_all(&mut round);

        let mut uploads = self.uploads.lock();
        uploads.running = !uploads.queue.is_empty() || !uploads.flushes.is_empty();
        round.retain(|upload| uploads.queued.insert(upload.id));
        uploads.queue.splice(..0, round);
        if !flushes.is_empty() && result.is_ok() && uploads.dropped > 0 {
            result = Err(RemoteError::NotUploaded(mem::take(&mut uploads.dropped)));
        }
        for flush in flushes {
            // Nobody listens once the deadline has passed.
            let _ = flush.send(result.clone());
        }
        uploads.running
    }

    /// Leaves in `round` what is still to be stored.
    fn store_all(self: &Arc<Self>, round: &mut Vec<Upload>) -> Result<(), RemoteError> {
        if round.is_empty() {
            return Ok(());
        }
        let (reply, listed) = channel::bounded(1);
        self.after_listing(move |_, result| drop(reply.send(result)));
        listed.recv().unwrap_or(Err(RemoteError::TimedOut))?;
        self.notice_losses(round.iter().map(|upload| (&upload.key, upload.id)))?;
        round.retain(|upload| !self.has(&upload.key, upload.id));
        if let Some(error) = self.link.health.lock().backing_off(Access::Write) {
            return if round.is_empty() { Ok(()) } else { Err(error) };
        }

        let mut remaining = round.iter().peekable();
        let mut batches = Vec::new();
        let mut dropped = 0;
        while remaining.peek().is_some() {
            let mut packed = Vec::new();
            while packed.len() < BATCHES_AT_ONCE && remaining.peek().is_some() {
                packed.extend(self.pack(&mut remaining, &mut dropped)?);
            }
            let objects = Vec::from_iter(packed.iter().flat_map(|Packed { batch, manifest, pack }| {
                [(layout::PACKS, batch.pack, pack), (layout::MANIFESTS, batch.manifest, manifest)]
            }));
            let stored = threads::in_parallel(&objects, |(folder, hash, bytes)| {
                self.link.put(folder, &hash.to_string(), bytes).inspect(|()| self.mark_restored(hash))
            });
            stored.into_iter().collect::<Result<(), _>>()?;
            batches.extend(packed.into_iter().map(|packed| packed.batch));
        }
        if !batches.is_empty() {
            self.publish(batches)?;
        }
        round.clear();
        self.uploads.lock().dropped += dropped;
        Ok(())
    }

    /// Packs the next batch of `uploads`. `None` if none of them could be read.
    fn pack<'a>(&self, uploads: impl Iterator<Item = &'a Upload>, dropped: &mut u64) -> io::Result<Option<Packed>> {
        let mut encoder = Encoder::new(Vec::new(), self.store.identity())?;
        let (mut offers, mut results, mut included, mut bytes) = (Vec::new(), Vec::new(), HashSet::new(), 0);
        for upload in uploads {
            let Some((offer, entries)) = self.read_result(upload) else {
                *dropped += 1;
                continue;
            };
            for entry in entries.iter().filter(|entry| included.insert(entry.key)) {
                encoder.push(entry)?;
                bytes += entry.bytes.len() as u64;
            }
            bytes += offer.value.len() as u64;
            offers.push(offer);
            results.push(upload.id);
            if bytes >= BATCH_BYTES || results.len() == BATCH_RESULTS {
                break;
            }
        }
        if results.is_empty() {
            return Ok(None);
        }
        let (manifest, pack) = (layout::encode_manifest(&offers)?, encoder.finish()?);
        // A slow clock must not make new results look old.
        let time = layout::now().max(self.catalog().newest_time().saturating_add(1));
        let batch = Batch { time, manifest: Key::of_blob(&manifest), pack: Key::of_blob(&pack), results };
        Ok(Some(Packed { batch: Arc::new(batch), manifest, pack }))
    }

    /// `None` if a part has left the local store, or if readers would refuse it for its size.
    fn read_result(&self, upload: &Upload) -> Option<(Offer, Vec<Entry>)> {
        let value =
            self.store.list(&upload.key).into_iter().find(|value| ResultId::of(&upload.key, value) == upload.id)?;
        let mut entries: Vec<_> = upload.needed.iter().map(|key| self.store.entry(key)).collect::<Option<_>>()?;
        entries.extend(upload.optional.iter().filter_map(|key| self.store.entry(key)));
        entries.retain(|entry| entry.kind.travels());
        let bytes: u64 = entries.iter().map(|entry| entry.bytes.len() as u64).sum();
        let fits = bytes <= 2 * self.store.entry_limit() && value.len() as u64 <= layout::METADATA_LIMIT / 2;
        let attached = entries.iter().map(|entry| entry.key).collect();
        fits.then_some((Offer { key: upload.key, value, attached }, entries))
    }
}
