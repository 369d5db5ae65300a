//! The folders below `stores`: who holds them, and how much disk they take.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use shaderd_platform::files::{allocated_bytes, create_private_dir, file_id, free_bytes, id_of};

/// Proof that this process alone uses a store's folder.
pub struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    /// Creates `dir` if need be. Fails with [`ErrorKind::WouldBlock`] if it is held.
    pub fn take(dir: &Path) -> io::Result<Self> {
        create_private_dir(dir)?;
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
        self.file.metadata().is_ok_and(|held| Some(id_of(&held)) == file_id(&self.path))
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
    allocated_bytes(&metadata) + below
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
    let is_full = free_bytes(dir).is_some_and(|free| free < bytes + RESERVE);
    if is_full { Err(io::Error::new(ErrorKind::StorageFull, "its disk is full")) } else { Ok(()) }
}

/// The rest of a name that is `prefix` and a number at first.
fn after_number<'a>(path: &'a Path, prefix: &str) -> Option<&'a str> {
    let numbered = path.file_name()?.to_str()?.strip_prefix(prefix)?;
    Some(numbered.trim_start_matches(|c: char| c.is_ascii_digit())).filter(|rest| rest.len() < numbered.len())
}

pub fn is_index(path: &Path) -> bool {
    after_number(path, "index-") == Some("")
}

/// Those below `stores` that shaderd made. The user may keep others there.
fn own_stores(stores: &Path) -> Vec<PathBuf> {
    let is_named = |dir: &Path| after_number(dir, "v").is_some_and(|rest| rest.starts_with('-'));
    let has_lock = |dir: &Path| fs::metadata(dir.join("lock")).is_ok_and(|lock| lock.is_file() && lock.len() == 0);
    children(stores).into_iter().filter(|dir| is_named(dir) && !dir.is_symlink() && has_lock(dir)).collect()
}

pub fn stores_bytes(stores: &Path) -> u64 {
    own_stores(stores).iter().map(|store| disk_bytes(store)).sum()
}

/// Removes stores beside `own` that no process holds, longest unused first, until all fit in `limit` bytes.
pub fn remove_abandoned(stores: &Path, own: &Path, limit: u64) {
    let mut others = own_stores(stores);
    others.sort_by_cached_key(|other| fs::metadata(other.join("state")).and_then(|state| state.modified()).ok());
    for other in others.iter().filter(|other| *other != own && stores_bytes(stores) > limit) {
        let Ok(_held) = Lock::take(other) else { continue };
        let indexes = children(other).into_iter().filter(|path| is_index(path));
        let mut parts = indexes.chain(["state", "log", "local", "lock"].map(|name| other.join(name)));
        // One that cannot be removed keeps counting toward the cap.
        let _ = parts.try_for_each(|part| remove(&part)).and_then(|()| fs::remove_dir(other));
    }
}
