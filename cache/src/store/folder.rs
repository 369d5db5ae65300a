//! The folders below `stores`: who holds them, and how much disk they take.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

/// Proof that this process alone uses a store's folder.
pub struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    /// Creates `dir` if need be. Fails with [`ErrorKind::WouldBlock`] if it is held.
    pub fn take(dir: &Path) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(dir)?;
        let path = dir.join("lock");
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
        match file.try_lock() {
            Ok(()) => Ok(Self { file, path }),
            Err(TryLockError::WouldBlock) => Err(io::Error::new(ErrorKind::WouldBlock, "another process is using it")),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// False once the folder has been deleted or replaced.
    pub fn is_current(&self) -> bool {
        matches!((self.file.metadata(), fs::metadata(&self.path)), (Ok(held), Ok(named)) if held.ino() == named.ino())
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child between fork and exec shares the descriptor.
        let _ = self.file.unlock();
    }
}

pub fn children(dir: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(dir).into_iter().flatten().flatten().map(|child| child.path()).collect();
    paths.sort();
    paths
}

/// The real blocks at and below `path`, as `du` counts them.
pub fn disk_bytes(path: &Path) -> u64 {
    let Ok(metadata) = fs::symlink_metadata(path) else { return 0 };
    let below = if metadata.is_dir() { children(path).iter().map(|child| disk_bytes(child)).sum() } else { 0 };
    metadata.blocks() * 512 + below
}

/// Removes a file or a whole folder, if it is there.
pub fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

/// Overwrites a small file in place. Readers must check its contents, as a crash can tear it. Renaming or truncating
/// to nothing would make ext4 wait for the disk.
pub fn overwrite(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::options().write(true).create(true).truncate(false).open(path)?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)
}

/// Refuses to write `bytes` to a nearly full disk, because sled can hang once one of its writes has failed.
pub fn require_space(dir: &Path, bytes: u64) -> io::Result<()> {
    const RESERVE: u64 = 2 << 20;
    match rustix::fs::statvfs(dir) {
        Ok(disk) if disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < bytes + RESERVE => {
            Err(io::Error::new(ErrorKind::StorageFull, "its disk is full"))
        }
        _ => Ok(()),
    }
}

/// Removes stores beside `own` that no process holds, longest unused first, until all fit in `limit` bytes.
pub fn remove_abandoned(stores: &Path, own: &Path, limit: u64) {
    let mut others = children(stores);
    others.retain(|other| other != own && other.is_dir() && !other.is_symlink());
    others.sort_by_cached_key(|other| fs::metadata(other.join("state")).and_then(|state| state.modified()).ok());
    for other in others {
        if disk_bytes(stores) > limit
            && let Ok(_held) = Lock::take(&other)
        {
            // One that cannot be removed keeps counting toward the cap.
            let _ = remove(&other);
        }
    }
}
