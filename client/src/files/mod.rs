//! What the client reads and writes itself, with the caller's umask and descriptors.

pub mod depfile;
mod folder;
mod manifest;

pub use folder::OutputFolder;
pub use manifest::{Entry, Manifest, Written};

use shaderd_protocol::os;
use std::fs::{DirEntry, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Reads a source of any kind, pipes and `-` included. It stops one byte past `limit`, which the daemon then refuses.
pub fn read_source(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let reader: Box<dyn Read> =
        if is_standard_stream(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::with_capacity(1 << 14);
    reader.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A regular file and its length. Anything else, a link too, counts as no file.
fn open_regular(path: &Path) -> Option<(File, u64)> {
    let file = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path).ok()?;
    let length = file.metadata().ok().filter(|found| found.is_file())?.len();
    Some((file, length))
}

pub fn read_regular(path: &Path) -> Option<Vec<u8>> {
    let (file, length) = open_regular(path)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length as usize).ok()?;
    file.take(length).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// Writes to a path that the user named. A regular file is replaced at once and gets a new date;
/// `-`, a link, a pipe or a device is written through.
pub fn write_named(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_named_with(path, |file| file.write_all(bytes))
}

pub fn write_named_with<T>(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
    if is_standard_stream(path) {
        let mut stdout = io::stdout().lock();
        return write(&mut stdout).and_then(|value| stdout.flush().map(|()| value));
    }
    let is_regular = path.symlink_metadata().ok().map(|found| found.is_file());
    let draft = match is_regular {
        Some(false) => None,
        // A file may be writable where its folder is not.
        Some(true) => Draft::beside(path).map(Some).or_else(|error| match error.kind() {
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => Ok(None),
            _ => Err(error),
        })?,
        None => Some(Draft::beside(path)?),
    };
    let Some(mut draft) = draft else { return write(&mut File::create(path)?) };
    let value = write(&mut draft.file)?;
    draft.place_at(path, is_regular.is_some()).map(|()| value)
}

/// A file that takes another's place at once, or is removed.
struct Draft {
    file: File,
    path: Option<PathBuf>,
}

impl Draft {
    fn beside(target: &Path) -> io::Result<Self> {
        // Clients in different containers can share a process id, but hardly also a nanosecond.
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().subsec_nanos();
        let path = target.with_file_name(format!(".shaderd-{}-{now:x}.tmp", std::process::id()));
        Ok(Self { file: File::create_new(&path)?, path: Some(path) })
    }

    /// Those of clients that were killed. One in use lasts a moment, so an old one is abandoned.
    fn remove_abandoned(folder: &Path) {
        let is_old = |entry: &DirEntry| {
            entry
                .metadata()
                .and_then(|file| file.modified())
                .is_ok_and(|time| time.elapsed().is_ok_and(|age| age.as_secs() > 600))
        };
        let is_draft = |entry: &DirEntry| {
            entry.file_name().to_str().is_some_and(|name| name.starts_with(".shaderd-") && name.ends_with(".tmp"))
        };
        for draft in folder.read_dir().into_iter().flatten().flatten().filter(is_draft).filter(is_old) {
            let _ = std::fs::remove_file(draft.path());
        }
    }

    /// A link at `target` is replaced, not followed.
    fn place_at(mut self, target: &Path, over_regular_file: bool) -> io::Result<()> {
        let path = self.path.as_ref().expect("not yet placed");
        match if over_regular_file { os::replace_file(path, target) } else { std::fs::rename(path, target) } {
            // A file that is mounted into a container cannot be renamed over.
            Err(error) if error.kind() == ErrorKind::ResourceBusy => std::fs::copy(path, target).map(drop),
            placed => placed.map(|()| self.path = None),
        }
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = self.path.as_ref().map(std::fs::remove_file);
    }
}
