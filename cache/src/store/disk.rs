//! An open store folder: its lock, log and index.
//!
//! Sled can loop for ever on a damaged file, so closing seals the index with a checksum of its files, and an index
//! that fails its seal is never opened. After a crash there is no seal, and sled's own recovery applies.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use xxhash_rust::xxh3::Xxh3;

use super::folder::{self, Lock};
use super::index::{Index, Location};
use super::log::Log;
use super::record;
use crate::entry::Entry;

/// How long to wait for a predecessor that is still closing.
const HANDOVER: Duration = Duration::from_millis(500);
/// The most processes that have a store of one identity at once.
const MAX_HOLDERS: u32 = 64;

pub struct Disk {
    pub index: Index,
    pub log: Log,
    /// Numbers the index's folder. Each compaction makes the next.
    pub generation: u64,
    pub dir: PathBuf,
    pub lock: Lock,
}

impl Disk {
    /// Opens the store, or an empty one in its place if its index is damaged.
    pub fn open(dir: &Path, lock: Lock) -> io::Result<Self> {
        folder::require_space(dir, 0)?;
        let (generation, index) = match open_index(dir) {
            Some(opened) => opened,
            None => {
                remove_entries(dir)?;
                write_state(dir, 0, None)?;
                (0, Index::open(&index_dir(dir, 0))?)
            }
        };
        remove_indexes(dir, Some(generation))?;
        Ok(Self { index, log: Log::open(dir.join("log"))?, generation, dir: dir.to_owned(), lock })
    }

    /// Whether there may be anything to read in `dir`.
    pub fn exists(dir: &Path) -> bool {
        dir.join("state").exists()
    }

    pub fn read(&self, location: Location) -> Option<Entry> {
        record::decode(&self.log.read(location.address, location.length)?)
    }

    pub fn index_bytes(&self) -> u64 {
        folder::disk_bytes(&index_dir(&self.dir, self.generation))
    }

    /// An empty index to fill, and then to pass to [`Disk::adopt`].
    pub fn next_index(&self) -> io::Result<Index> {
        remove_indexes(&self.dir, Some(self.generation))?;
        Index::open(&index_dir(&self.dir, self.generation + 1))
    }

    /// Returns the index that `next` replaces.
    pub fn adopt(&mut self, next: Index) -> io::Result<Index> {
        write_state(&self.dir, self.generation + 1, None)?;
        self.generation += 1;
        Ok(std::mem::replace(&mut self.index, next))
    }

    pub fn close(self) -> io::Result<()> {
        self.index.flush()?;
        drop(self.index);
        if self.lock.is_current() {
            write_state(&self.dir, self.generation, Some(seal(&index_dir(&self.dir, self.generation))?))?;
        }
        Ok(())
    }

    /// Lets go without waiting for sled, which flushes when dropped and may hang after an error.
    pub fn abandon(self, damaged: bool) {
        if damaged && self.lock.is_current() {
            let _ = folder::remove(&self.dir.join("state"));
        }
        let index = self.index;
        let _ = thread::Builder::new().name("cache-abandon".into()).spawn(move || drop(index));
    }
}

/// Locks `first`, or else the first spare beside it that is free. Only one process can use a store, and on a shared disk
/// each host has a daemon of its own.
pub fn lock_first_free(first: &Path) -> io::Result<(PathBuf, Lock)> {
    let mut taken = after_handover(|| Lock::take(first)).map(|lock| (first.to_owned(), lock));
    for number in 2..=MAX_HOLDERS {
        if !taken.as_ref().is_err_and(|error| error.kind() == ErrorKind::WouldBlock) {
            break;
        }
        let mut spare = first.to_owned();
        spare.as_mut_os_string().push(format!("+{number}"));
        taken = Lock::take(&spare).map(|lock| (spare, lock));
    }
    taken
}

/// The caller must hold the folder's lock.
pub fn remove_entries(dir: &Path) -> io::Result<()> {
    folder::remove(&dir.join("state"))?;
    folder::remove(&dir.join("log"))?;
    remove_indexes(dir, None)
}

pub fn remove_indexes(dir: &Path, except: Option<u64>) -> io::Result<()> {
    let kept = except.map(|generation| index_dir(dir, generation));
    let indexes = folder::children(dir).into_iter().filter(|path| folder::is_index(path));
    indexes.filter(|index| Some(index) != kept.as_ref()).try_for_each(|index| folder::remove(&index))
}

fn index_dir(dir: &Path, generation: u64) -> PathBuf {
    dir.join(format!("index-{generation}"))
}

fn open_index(dir: &Path) -> Option<(u64, Index)> {
    let state = fs::read_to_string(dir.join("state")).ok()?;
    let (generation, sealed) = state.strip_suffix('\n')?.split_once(' ')?;
    let generation = u64::from(generation.parse::<u32>().ok()?);
    let index = index_dir(dir, generation);
    // Also waits until the last owner's sled has let go.
    let found = seal(&index).ok()?;
    if sealed.trim_end() != "open" && sealed != format!("{found:016x}") {
        return None;
    }
    write_state(dir, generation, None).ok()?;
    Some((generation, Index::open(&index).ok()?))
}

fn write_state(dir: &Path, generation: u64, seal: Option<u64>) -> io::Result<()> {
    // Both forms are equally long, so that one write switches between them.
    let seal = seal.map_or("open".into(), |seal| format!("{seal:016x}"));
    folder::overwrite(&dir.join("state"), format!("{generation} {seal:16}\n").as_bytes())
}

/// The checksum of sled's files, taken once its threads have released them.
fn seal(index: &Path) -> io::Result<u64> {
    let database = File::open(index.join("db"))?;
    after_handover(|| database.try_lock().map_err(io::Error::from))?;
    database.unlock()?;
    let mut hasher = Xxh3::new();
    let mut buffer = vec![0; 64 << 10];
    for path in [folder::children(index), folder::children(&index.join("blobs"))].concat() {
        if path.is_file() {
            let mut file = File::open(path)?;
            while let read @ 1.. = file.read(&mut buffer)? {
                hasher.update(&buffer[..read]);
            }
        }
    }
    Ok(hasher.digest())
}

fn after_handover<T>(mut lock: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let started = Instant::now();
    loop {
        match lock() {
            Err(error) if error.kind() == ErrorKind::WouldBlock && started.elapsed() < HANDOVER => {
                thread::sleep(Duration::from_millis(1));
            }
            result => return result,
        }
    }
}
