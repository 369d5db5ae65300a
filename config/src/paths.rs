use shaderd_protocol::{VERSION, os};
use std::fs::{DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

const MAX_SOCKET_PATH: usize = 107;
/// The longest name below: an identity, the protocol's version and the extension.
const MAX_SOCKET_NAME: usize = 32;

/// Where the daemon of one cache and one version of shaderd is found.
#[derive(Clone, Debug)]
pub struct DaemonPaths {
    pub cache_dir: PathBuf,
    socket_dir: PathBuf,
    name: String,
}

impl DaemonPaths {
    pub fn new(cache_dir: &Path, identity: &str) -> Self {
        let beside_cache = cache_dir.join("run");
        let socket_dir = if beside_cache.as_os_str().len() + MAX_SOCKET_NAME <= MAX_SOCKET_PATH {
            beside_cache
        } else {
            // Not TMPDIR: every client of this cache must arrive at the same place.
            let cache = blake3::hash(cache_dir.as_os_str().as_encoded_bytes()).to_hex();
            format!("/tmp/shaderd-{}-{}", os::user_id(), &cache[..16]).into()
        };
        Self { cache_dir: cache_dir.to_owned(), socket_dir, name: format!("{identity}-{VERSION}") }
    }

    pub fn socket(&self) -> PathBuf {
        self.socket_dir.join(format!("{}.sock", self.name))
    }

    /// Held for as long as the daemon lives. Only its holder unlinks or binds the socket.
    pub fn lock(&self) -> PathBuf {
        self.socket_dir.join(format!("{}.lock", self.name))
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
        for folder in [&self.cache_dir, &self.socket_dir] {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        }
        let found = self.socket_dir.symlink_metadata()?;
        if !found.is_dir() || found.uid() != os::user_id() {
            let reason = format!("{} is not a folder of this user's", self.socket_dir.display());
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, reason));
        }
        if found.mode() & 0o777 != 0o700 {
            std::fs::set_permissions(&self.socket_dir, Permissions::from_mode(0o700))?;
        }
        Ok(())
    }

    /// Takes the lock and listens. `Ok(None)` while another daemon holds the lock.
    pub fn claim(&self) -> io::Result<Option<(std::fs::File, std::os::unix::net::UnixListener)>> {
        self.create()?;
        let lock = std::fs::File::options().create(true).append(true).open(self.lock())?;
        match lock.try_lock() {
            Err(std::fs::TryLockError::WouldBlock) => return Ok(None),
            taken => taken?,
        }
        let _ = std::fs::remove_file(self.socket());
        Ok(Some((lock, std::os::unix::net::UnixListener::bind(self.socket())?)))
    }
}
