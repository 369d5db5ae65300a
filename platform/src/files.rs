//! Files' identities, owners and sizes, and paths as bytes.

use std::ffi::OsStr;
use std::fs::{DirBuilder, File, Metadata, Permissions};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

/// `read_exact_at` and `write_all_at`.
pub use std::os::unix::fs::FileExt as Positioned;

/// A path below which nothing can be made.
pub const NOWHERE: &str = "/dev/null";

/// Equal for two names of one file.
pub type FileId = (u64, u64);

pub fn id_of(file: &Metadata) -> FileId {
    (file.dev(), file.ino())
}

pub fn file_id(path: &Path) -> Option<FileId> {
    path.metadata().ok().as_ref().map(id_of)
}

/// Differs after any change to the file, since no one can set its change time back.
pub type FileStamp = (FileId, i64, i64);

/// `None` for anything but a regular file.
pub fn file_stamp(path: &Path) -> Option<FileStamp> {
    path.metadata().ok().filter(Metadata::is_file).map(|file| (id_of(&file), file.ctime(), file.ctime_nsec()))
}

/// The reverse of [`OsStr::as_encoded_bytes`].
pub fn os_str(bytes: &[u8]) -> &OsStr {
    OsStr::from_bytes(bytes)
}

/// A name for one of the caller's open files, as a shell makes for `<(…)`.
pub fn is_descriptor(path: &Path) -> bool {
    ["/dev/stdin", "/dev/fd", "/proc/self/fd"].iter().any(|name| path.starts_with(name))
}

/// Fails for anything but a regular file, for a link too.
pub fn read_regular(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
    let length = Some(file.metadata()?).filter(Metadata::is_file).ok_or(io::ErrorKind::InvalidInput)?.len();
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length as usize)?;
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Whether `file` lies in a folder that anyone can write to, and has another owner than `own`.
pub fn is_planted(file: &Path, own: &Path) -> bool {
    let owner = |path: &Path| path.metadata().map(|found| found.uid()).ok();
    file.with_file_name("").metadata().is_ok_and(|holder| holder.mode() & 0o002 != 0) && owner(file) != owner(own)
}

/// Whether `file` is there, and belongs to the system, to this user or to the owner of `beside`.
pub fn has_trusted_owner(file: &Path, beside: &Path) -> bool {
    let owner = |path: &Path| path.symlink_metadata().map(|found| found.uid()).ok();
    owner(file)
        .is_some_and(|user| user == 0 || user == rustix::process::geteuid().as_raw() || Some(user) == owner(beside))
}

/// For this user alone, with any folders above it.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Those of a file that is as open as its folder.
pub fn permissions_within(folder: &Permissions) -> Permissions {
    Permissions::from_mode(folder.mode() & 0o666)
}

/// As `du` counts them.
pub fn allocated_bytes(file: &Metadata) -> u64 {
    file.blocks() * 512
}

/// `None` where the file system does not say.
pub fn free_bytes(folder: &Path) -> Option<u64> {
    let disk = rustix::fs::statvfs(folder).ok().filter(|disk| disk.f_blocks > 0)?;
    Some(disk.f_bavail.saturating_mul(disk.f_frsize))
}

/// Empties the file that standard error goes to, if it is larger than this.
pub fn cap_standard_error(bytes: u64) {
    if rustix::fs::fstat(io::stderr()).is_ok_and(|file| file.st_size as u64 > bytes) {
        let _ = rustix::fs::ftruncate(io::stderr(), 0);
    }
}
