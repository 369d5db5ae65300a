//! Every request to a shared store passes here, to be counted, checked, retried once or held back.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::backend::{self, Backend};
use super::health::{Access, Health};
use super::{RemoteError, RemoteSettings, Traffic, layout};
use crate::Key;

pub struct Link {
    pub settings: RemoteSettings,
    pub health: Mutex<Health>,
    pub traffic: Mutex<Traffic>,
    /// Shared by all remotes.
    total_traffic: Arc<Mutex<Traffic>>,
    root: String,
    backend: OnceLock<Box<dyn Backend>>,
}

impl Link {
    pub fn new(settings: RemoteSettings, identity: &str, total_traffic: Arc<Mutex<Traffic>>) -> Self {
        let root = layout::root(identity);
        Self {
            settings,
            health: Mutex::default(),
            traffic: Mutex::default(),
            total_traffic,
            root,
            backend: OnceLock::new(),
        }
    }

    pub fn list(&self, folder: &str) -> Result<Vec<String>, RemoteError> {
        self.request(Access::Read, folder, |backend, folder| backend.list(folder))
    }

    /// `None` if the object is absent, too large or does not match `hash`. That is no reason to avoid the others.
    pub fn get(&self, folder: &str, name: &str, hash: &Key, limit: u64) -> Result<Option<Vec<u8>>, RemoteError> {
        let reply = self.request(Access::Read, folder, |backend, folder| match backend.get(folder, name, limit) {
            Err(RemoteError::TooLarge) => Ok(Some(Err(RemoteError::TooLarge))),
            reply => Ok(reply?.map(Ok)),
        })?;
        let checked = reply.transpose().and_then(|bytes| {
            let Some(bytes) = bytes else { return Ok(None) };
            self.count(Traffic { bytes_downloaded: bytes.len() as u64, ..Traffic::default() });
            if Key::of_blob(&bytes) == *hash { Ok(Some(bytes)) } else { Err(RemoteError::Damaged) }
        });
        Ok(checked.map_err(|error| self.report_unusable(error)).ok().flatten())
    }

    pub fn exists(&self, folder: &str, name: &str) -> Result<bool, RemoteError> {
        // No object is empty, so one that is there is too large at its first byte.
        self.request(Access::Read, folder, |backend, folder| match backend.get(folder, name, 0) {
            Err(RemoteError::TooLarge) => Ok(true),
            reply => reply.map(|_| false),
        })
    }

    pub fn put(&self, folder: &str, name: &str, bytes: &[u8]) -> Result<(), RemoteError> {
        self.request(Access::Write, folder, |backend, folder| backend.put(folder, name, bytes))?;
        self.count(Traffic { bytes_uploaded: bytes.len() as u64, ..Traffic::default() });
        Ok(())
    }

    /// False if it failed. That is no outage: many stores let writers add but not delete.
    pub fn delete(&self, folder: &str, name: &str) -> bool {
        self.count(Traffic { requests: 1, ..Traffic::default() });
        self.backend().is_ok_and(|backend| backend.delete(&format!("{}/{folder}", self.root), name).is_ok())
    }

    pub fn report_unusable(&self, error: RemoteError) {
        self.health.lock().sent_unusable(error);
    }

    fn request<T>(
        &self,
        access: Access,
        folder: &str,
        send: impl Fn(&dyn Backend, &str) -> Result<T, RemoteError>,
    ) -> Result<T, RemoteError> {
        let mut health = self.health.lock();
        if let Some(error) = health.backing_off(access) {
            return Err(error);
        }
        health.began(access);
        drop(health);
        let attempt = || send(self.backend()?, &format!("{}/{folder}", self.root));
        let result = match attempt() {
            // An idle connection may have been closed, and busy stores ask for a second try.
            Err(RemoteError::Unreachable(_) | RemoteError::Server(_)) => attempt(),
            result => result,
        };
        self.count(Traffic { requests: 1, ..Traffic::default() });
        self.health.lock().ended(access, result.as_ref().err());
        result
    }

    fn backend(&self) -> Result<&dyn Backend, RemoteError> {
        match self.backend.get() {
            Some(backend) => Ok(backend.as_ref()),
            None => backend::open(&self.settings).map(|opened| self.backend.get_or_init(|| opened).as_ref()),
        }
    }

    fn count(&self, traffic: Traffic) {
        *self.traffic.lock() += traffic;
        *self.total_traffic.lock() += traffic;
    }
}
