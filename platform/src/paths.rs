use crate::files::create_private_dir;
use crate::process::user_id;
use crate::socket::Listener;
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

const MAX_SOCKET_PATH: usize = 107;
/// The longest name below: an identity, the protocol's version and the extension.
const MAX_SOCKET_NAME: usize = 32;

/// For a user with no home folder.
pub fn fallback_cache_dir() -> PathBuf {
    format!("/tmp/shaderd-{}", user_id()).into()
}

/// Where the daemon of one cache and one version of shaderd is found.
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
        Self { cache_dir: cache_dir.to_owned(), socket_dir, name }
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

    /// Takes the lock and listens. `Ok(None)` while another daemon holds the lock, whose holder alone unlinks or binds
    /// the socket.
    pub fn claim(&self) -> io::Result<Option<(File, Listener)>> {
        self.create()?;
        let lock = File::options().create(true).append(true).open(self.socket().with_extension("lock"))?;
        match lock.try_lock() {
            Err(std::fs::TryLockError::WouldBlock) => return Ok(None),
            taken => taken?,
        }
        let _ = std::fs::remove_file(self.socket());
        Ok(Some((lock, Listener::bind(self.socket())?)))
    }
}
