//! A folder that several machines mount.
//!
//! What is made in it takes the permissions of the folder itself, because the daemon's umask is nobody's choice.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use shaderd_platform::files::permissions_within;
use url::Url;

use super::{Backend, read_limited};
use crate::remote::{RemoteError, RemoteSettings};

pub struct Folder {
    root: PathBuf,
    may_create: bool,
}

impl Folder {
    pub fn new(url: &Url, settings: &RemoteSettings) -> Result<Self, RemoteError> {
        let root = url.to_file_path().map_err(|()| RemoteError::Settings("a file URL begins with file:///".into()))?;
        Ok(Self { root, may_create: settings.write })
    }
}

impl Backend for Folder {
    fn get(&self, folder: &str, name: &str, limit: u64) -> Result<Option<Vec<u8>>, RemoteError> {
        let path = self.root.join(folder).join(name);
        // Opening a pipe would never return.
        if !if_present(fs::metadata(&path))?.is_some_and(|metadata| metadata.is_file()) {
            return Ok(None);
        }
        if_present(File::open(path))?.map(|file| read_limited(file, limit)).transpose()
    }

    fn put(&self, folder: &str, name: &str, bytes: &[u8]) -> Result<(), RemoteError> {
        fs::create_dir_all(&self.root)?;
        let permissions = fs::metadata(&self.root)?.permissions();
        let mut dir = self.root.clone();
        // Some network file systems have no permissions to set, so failing to is no error.
        for part in folder.split('/') {
            dir.push(part);
            if fs::create_dir(&dir).is_ok() {
                let _ = fs::set_permissions(&dir, permissions.clone());
            }
        }
        let mut file = tempfile::NamedTempFile::new_in(&dir)?;
        let _ = file.as_file().set_permissions(permissions_within(&permissions));
        file.write_all(bytes)?;
        file.as_file().sync_data()?;
        file.persist(dir.join(name)).map_err(io::Error::from)?;
        Ok(())
    }

    fn delete(&self, folder: &str, name: &str) -> Result<(), RemoteError> {
        if_present(fs::remove_file(self.root.join(folder).join(name))).map(drop)
    }

    fn list(&self, folder: &str) -> Result<Vec<String>, RemoteError> {
        match if_present(fs::read_dir(self.root.join(folder)))? {
            Some(files) => files.map(|file| Ok(file?.file_name().to_string_lossy().into_owned())).collect(),
            None if self.may_create || self.root.is_dir() => Ok(Vec::new()),
            None => Err(RemoteError::Unreachable("there is no such folder".into())),
        }
    }
}

fn if_present<T>(result: io::Result<T>) -> Result<Option<T>, RemoteError> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => Ok(Some(result?)),
    }
}
