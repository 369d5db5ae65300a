use super::clients::Clients;
use super::projects::Projects;
use crate::engine::Engine;
use crossbeam::channel::Sender;
use shaderd_platform::DaemonPaths;
use shaderd_platform::files::{FileId, file_id};
use shaderd_protocol::RequestSettings;
use std::path::PathBuf;
use std::time::Instant;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// By a person or by systemd.
    Foreground,
    /// By a client, which has taken the lock and bound the socket already.
    OnDemand,
    /// By a client that can have no daemon, for that client alone.
    OneOff,
}

pub struct Server {
    pub engine: &'static Engine,
    pub paths: DaemonPaths,
    /// Those of the settings file, for work that no client of ours has asked for.
    pub settings: RequestSettings,
    pub start: Start,
    pub started: Instant,
    pub clients: Clients,
    pub projects: Projects,
    pub program: Option<(PathBuf, FileId)>,
    pub stop_requests: Sender<&'static str>,
}

impl Server {
    /// Lets nobody else in, and ends the daemon.
    pub fn stop(&self, reason: &'static str) {
        self.clients.close();
        let _ = self.stop_requests.send(reason);
    }

    pub fn is_outdated(&self) -> bool {
        self.program.as_ref().is_some_and(|(path, running)| file_id(path) != Some(*running))
    }
}
