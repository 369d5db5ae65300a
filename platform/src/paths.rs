use crate::files::{create_private_dir, file_id, id_of};
use crate::process::user_id;
use crate::socket::{Listener, Stream, check_peer, connect};
use std::fs::{File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

const MAX_SOCKET_PATH: usize = 107;
/// The longest name below: an identity, the protocol's version, the host and the extension.
const MAX_SOCKET_NAME: usize = 32;
/// A lock this old that nobody holds is from before a restart, or of a version that has gone.
const STALE_AFTER: Duration = Duration::from_secs(30 * 24 * 3600);

/// Differs between hosts and not between one host's containers, since a socket reaches as far as its kernel does.
fn host() -> String {
    let mut digits = [b'0'; 7];
    let _ = File::open("/proc/sys/kernel/random/boot_id").and_then(|mut file| file.read_exact(&mut digits));
    String::from_utf8_lossy(&digits).into_owned()
}

/// For a user with no home folder.
pub fn fallback_cache_dir() -> PathBuf {
    format!("/tmp/shaderd-{}", user_id()).into()
}

/// Where the daemon of one cache, one version of shaderd and one host is found.
#[derive(Clone, Debug)]
pub struct DaemonPaths {
    pub cache_dir: PathBuf,
    socket_dir: PathBuf,
    name: String,
}

impl DaemonPaths {
    /// `name` tells versions apart.
    pub fn new(cache_dir: &Path, name: String) -> Self {
        let beside_cache = cache_dir.join("run");
        let socket_dir = if beside_cache.as_os_str().len() + MAX_SOCKET_NAME <= MAX_SOCKET_PATH {
            beside_cache
        } else {
            // Not TMPDIR: every client of this cache must arrive at the same place.
            let cache = blake3::hash(cache_dir.as_os_str().as_encoded_bytes()).to_hex();
            format!("/tmp/shaderd-{}-{}", user_id(), &cache[..16]).into()
        };
        Self { cache_dir: cache_dir.to_owned(), socket_dir, name: format!("{name}-{}", host()) }
    }

    pub fn socket(&self) -> PathBuf {
        self.socket_dir.join(format!("{}.sock", self.name))
    }

    /// Where systemd listens. Its name holds no version, so that the unit outlasts upgrades.
    pub fn service_socket(&self) -> PathBuf {
        self.socket_dir.join("service.sock")
    }

    pub fn log(&self) -> PathBuf {
        self.cache_dir.join("daemon.log")
    }

    pub fn projects(&self) -> PathBuf {
        self.cache_dir.join("projects.json")
    }

    /// Makes the folders, for this user alone.
    pub fn create(&self) -> io::Result<()> {
        create_private_dir(&self.cache_dir)?;
        create_private_dir(&self.socket_dir)?;
        let found = self.socket_dir.symlink_metadata()?;
        if !found.is_dir() || found.uid() != user_id() {
            let reason = format!("{} is not a folder of this user's", self.socket_dir.display());
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, reason));
        }
        if found.mode() & 0o777 != 0o700 {
            std::fs::set_permissions(&self.socket_dir, Permissions::from_mode(0o700))?;
        }
        Ok(())
    }

    /// Takes the lock and listens. `Ok(None)` while another daemon holds the lock, whose holder alone binds the socket.
    pub fn claim(&self) -> io::Result<Option<(File, Listener)>> {
        self.create()?;
        let Some(lock) = try_lock(&self.socket().with_extension("lock"))? else { return Ok(None) };
        let _ = std::fs::remove_file(self.socket());
        Ok(Some((lock, Listener::bind(self.socket())?)))
    }

    /// Frees the place of the daemon at the other end of `silent` for a new one. It ends if it ever goes on.
    pub fn depose(&self, silent: &Stream) {
        let listener = |socket: &Stream| check_peer(socket).ok();
        // Another client may have replaced it already.
        if connect(&self.socket()).is_ok_and(|current| listener(&current) == listener(silent)) {
            remove_socket_and_lock(&self.socket());
        }
    }

    /// Removes what daemons of long ago left beside the socket.
    pub fn sweep(&self) {
        let files = std::fs::read_dir(&self.socket_dir).into_iter().flatten().flatten().map(|file| file.path());
        let age = |path: &Path| path.metadata().ok()?.modified().ok()?.elapsed().ok();
        for lock in files.filter(|path| path.extension() == Some("lock".as_ref()) && age(path) > Some(STALE_AFTER)) {
            if let Ok(Some(_held)) = try_lock(&lock) {
                remove_socket_and_lock(&lock);
            }
        }
    }
}

fn try_lock(path: &Path) -> io::Result<Option<File>> {
    let lock = File::options().create(true).append(true).open(path)?;
    match lock.try_lock() {
        Err(std::fs::TryLockError::WouldBlock) => return Ok(None),
        taken => taken?,
    }
    // One that was removed meanwhile locks nobody out.
    Ok((Some(id_of(&lock.metadata()?)) == file_id(path)).then_some(lock))
}

/// In this order, since whoever takes a new lock binds a new socket.
fn remove_socket_and_lock(either: &Path) {
    for extension in ["sock", "lock"] {
        let _ = std::fs::remove_file(either.with_extension(extension));
    }
}
