//! Every request to a shared store passes here, to be counted, checked, retried or held back.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::backend::{self, Backend};
use super::health::{Access, Health};
use super::{RemoteError, RemoteSettings, Traffic, layout};
use crate::Key;

/// A busy store is asked again after this long, then twice as long each time, up to the deadline.
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const RETRY_DEADLINE: Duration = Duration::from_secs(20);

pub struct Link {
    pub settings: RemoteSettings,
    pub health: Mutex<Health>,
    pub traffic: Mutex<Traffic>,
    /// Shared by all remotes.
    total_traffic: Arc<Mutex<Traffic>>,
    root: String,
    backend: Mutex<Option<Arc<dyn Backend>>>,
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
            backend: Mutex::default(),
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
        let began = Instant::now();
        let result = self.with_retries(|| send(&*self.backend()?, &format!("{}/{folder}", self.root)));
        self.count(Traffic { requests: 1, ..Traffic::default() });
        self.health.lock().ended(access, began.elapsed(), result.as_ref().err());
        result
    }

    fn with_retries<T>(&self, attempt: impl Fn() -> Result<T, RemoteError>) -> Result<T, RemoteError> {
        let (began, mut pause, mut has_reconnected) = (Instant::now(), FIRST_PAUSE, false);
        loop {
            match attempt() {
                // An idle connection may have been closed.
                Err(RemoteError::Unreachable(_)) if !has_reconnected => has_reconnected = true,
                Err(RemoteError::Busy(_)) if began.elapsed() + pause < RETRY_DEADLINE => {
                    self.health.lock().is_busy = true;
                    // Spread out, so that the jobs of one CI run do not all come back at once.
                    std::thread::sleep(pause.mul_f32(0.5 + fastrand::f32() / 2.0));
                    pause *= 2;
                }
                result => return result,
            }
        }
    }

    /// Leaves a connection ready for a later request, which then needs no handshake. Its fate tells nothing.
    pub fn open_spare_connection(&self) {
        let _ = self.backend().and_then(|backend| backend.get(&format!("{}/{}", self.root, layout::PACKS), "none", 0));
    }

    fn backend(&self) -> Result<Arc<dyn Backend>, RemoteError> {
        let mut backend = self.backend.lock();
        match &*backend {
            Some(opened) => Ok(opened.clone()),
            None => Ok(backend.insert(backend::open(&self.settings)?.into()).clone()),
        }
    }

    fn count(&self, traffic: Traffic) {
        *self.traffic.lock() += traffic;
        *self.total_traffic.lock() += traffic;
    }
}
