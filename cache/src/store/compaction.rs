//! Frees disk. One pass serves eviction, clearing and sled's bloat: the entries to keep are copied to a fresh index,
//! and segments that are no longer well filled give up their records and go.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use super::index::{self, Index, Location, ShortKey};
use super::{Shared, disk, folder};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    All,
    /// The most recently used entries that fit in this many bytes.
    Recent(u64),
}

/// Removes abandoned stores if the cap is near, and says how much of our own can stay.
pub fn make_room(shared: &Shared) -> Keep {
    // Compaction itself needs room for a second index.
    let limit = shared.cap() / 10 * 9;
    if folder::stores_bytes(&shared.stores) <= limit {
        return Keep::All;
    }
    folder::remove_abandoned(&shared.stores, &shared.dir(), limit);
    let own = folder::disk_bytes(&shared.dir());
    let others = folder::stores_bytes(&shared.stores).saturating_sub(own);
    // A store that another process holds cannot starve ours; it shrinks when that process next writes.
    let share = limit.saturating_sub(others).max(limit / 4);
    if own <= share { Keep::All } else { Keep::Recent(share / 4 * 3) }
}

/// Gives the number of entries removed.
pub fn compact(shared: &Shared, keep: Keep) -> io::Result<u64> {
    let (mut kept, mut removed) = (0, 0);
    let disk = shared.disk()?;
    disk.log.start_segment()?;
    let segments = disk.log.ended_segments()?;
    let is_recent = recency_test(&disk.index, keep, shared.tick())?;
    let home = |location: &Location| segment_of(&segments, location).filter(|_| is_recent(location));

    let mut live_bytes = vec![0; segments.len()];
    disk.index.for_each(|_, location| {
        match home(&location) {
            Some(segment) => {
                live_bytes[segment] += u64::from(location.length);
                kept += 1;
            }
            None => removed += 1,
        }
        Ok(())
    })?;
    // Empty segments go first, since the new index needs room.
    for (segment, _) in segments.iter().zip(&live_bytes).filter(|(_, live)| **live == 0) {
        disk.log.remove_segment(segment.start)?;
    }
    folder::require_space(&disk.dir, kept * index::BYTES_PER_ENTRY)?;

    let is_sparse = |i: usize| live_bytes[i] > 0 && live_bytes[i] < (segments[i].end - segments[i].start) / 10 * 9;
    let mut movers: BTreeMap<usize, Vec<ShortKey>> = BTreeMap::new();
    let next = disk.next_index()?;
    disk.index.for_each(|key, location| {
        let Some(segment) = home(&location) else { return Ok(()) };
        if is_sparse(segment) {
            movers.entry(segment).or_default().push(key);
        }
        next.append(&key, location)
    })?;
    next.flush()?;
    drop(disk);
    let replaced = shared.disk.write().as_mut().map(|disk| disk.adopt(next)).transpose()?;
    drop(replaced);

    let disk = shared.disk()?;
    disk::remove_indexes(&disk.dir, Some(disk.generation))?;
    for (segment, keys) in movers {
        folder::require_space(&disk.dir, live_bytes[segment])?;
        for key in keys {
            let Some(location) = disk.index.get(&key)? else { continue };
            let Some(record) = disk.log.read(location.address, location.length) else { continue };
            let address = disk.log.append(&record, shared.segment_bytes())?;
            disk.index.set(&key, Location { address, ..location })?;
        }
        disk.log.remove_segment(segments[segment].start)?;
    }
    Ok(removed)
}

fn segment_of(segments: &[Range<u64>], location: &Location) -> Option<usize> {
    let segment = segments.partition_point(|segment| segment.start <= location.address).checked_sub(1)?;
    (location.address + u64::from(location.length) <= segments[segment].end).then_some(segment)
}

/// Finds the line between kept and evicted from a histogram, which stays small however many entries there are.
fn recency_test(index: &Index, keep: Keep, tick: u64) -> io::Result<impl Fn(&Location) -> bool + use<>> {
    // One build gives all that it uses the same time. The address breaks that tie.
    let age = move |location: &Location| (location.used / tick, location.address / tick);
    let mut newest_evicted = None;
    if let Keep::Recent(budget) = keep {
        let mut histogram = BTreeMap::new();
        index.for_each(|_, location| {
            *histogram.entry(age(&location)).or_insert(0) += u64::from(location.length) + index::BYTES_PER_ENTRY;
            Ok(())
        })?;
        let mut total = 0;
        newest_evicted = histogram.into_iter().rev().find_map(|(age, bytes)| {
            total += bytes;
            (total > budget).then_some(age)
        });
    }
    Ok(move |location: &Location| Some(age(location)) > newest_evicted)
}
