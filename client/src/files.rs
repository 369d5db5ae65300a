//! The files that the user names, which the client reads and writes itself, with the caller's umask and descriptors.

pub use shaderd_commands::is_standard_stream;
use shaderd_platform::Draft;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

pub fn open_named(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if is_standard_stream(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

/// Reads a source of any kind, pipes and `-` included. It stops one byte past `limit`, which the daemon then refuses.
pub fn read_source(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(1 << 14);
    open_named(path)?.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    Ok(bytes)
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
