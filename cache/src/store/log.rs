//! The records, appended to a series of segment files.
//!
//! An address counts the bytes written before it, and a segment is named after its first address. Addresses only
//! grow, so the head also serves as the clock for eviction, and no wall clock is trusted.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::RwLock;
use shaderd_platform::files::Positioned;

pub struct Log {
    dir: PathBuf,
    segments: RwLock<BTreeMap<u64, File>>,
    head: AtomicU64,
}

impl Log {
    pub fn open(dir: PathBuf) -> io::Result<Self> {
        fs::create_dir_all(&dir)?;
        let mut segments = BTreeMap::new();
        let mut head = 0;
        for file in fs::read_dir(&dir)? {
            let file = file?;
            let start = file.file_name().to_str().and_then(|name| u64::from_str_radix(name, 16).ok());
            if let Some(start) = start.filter(|start| *start < 1 << 62)
                && file.file_type()?.is_file()
            {
                head = head.max(start + file.metadata()?.len());
                segments.insert(start, File::options().read(true).write(true).open(file.path())?);
            }
        }
        Ok(Self { dir, segments: RwLock::new(segments), head: AtomicU64::new(head) })
    }

    pub fn head(&self) -> u64 {
        self.head.load(Relaxed)
    }

    pub fn read(&self, address: u64, length: u32) -> Option<Vec<u8>> {
        let segments = self.segments.read();
        let (start, file) = segments.range(..=address).next_back()?;
        let mut record = vec![0; length as usize];
        file.read_exact_at(&mut record, address - start).ok()?;
        Some(record)
    }

    /// Returns the address of `bytes`. Only the writer thread may call this.
    pub fn append(&self, bytes: &[u8], segment_bytes: u64) -> io::Result<u64> {
        let address = self.head();
        if self.segments.read().last_key_value().is_none_or(|(start, _)| address - start >= segment_bytes) {
            self.start_segment()?;
        }
        if let Some((start, file)) = self.segments.read().last_key_value() {
            file.write_all_at(bytes, address - start)?;
        }
        self.head.store(address + bytes.len() as u64, Relaxed);
        Ok(address)
    }

    /// Ends the last segment, so that it can be removed like any other.
    pub fn start_segment(&self) -> io::Result<()> {
        let start = self.head();
        let file = File::options().read(true).write(true).create(true).truncate(true).open(self.path(start))?;
        self.segments.write().insert(start, file);
        Ok(())
    }

    /// The addresses that each segment holds, oldest first, without the one being written.
    pub fn ended_segments(&self) -> io::Result<Vec<Range<u64>>> {
        let segments = self.segments.read();
        let ended = segments.iter().take(segments.len().saturating_sub(1));
        ended.map(|(start, file)| Ok(*start..start + file.metadata()?.len())).collect()
    }

    pub fn remove_segment(&self, start: u64) -> io::Result<()> {
        // Closing frees the blocks, which is too slow to do while readers wait.
        let _file = self.segments.write().remove(&start);
        super::folder::remove(&self.path(start))
    }

    fn path(&self, start: u64) -> PathBuf {
        self.dir.join(format!("{start:016x}"))
    }
}
