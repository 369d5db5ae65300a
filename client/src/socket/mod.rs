//! The client's side of the socket.
//!
//! Invariant: the daemon is never the reason that a request fails. If it dies, the unanswered part
//! is sent to a new one, and where none can run, to a one-off child.

mod connection;
mod launch;
mod waiting;

pub use connection::{Break, Connection};

use shaderd_builder::{Daemon, Error, Result, Stages};
use shaderd_config::Settings;
use shaderd_platform::{DaemonPaths, inherited, socket};
use shaderd_protocol::{Context, Job, JobResult, Message, Reply, Request};
use std::io;
use std::path::PathBuf;
use waiting::Waiting;

/// Connections lost in a row before a one-off child is used, and before giving up.
const LOSSES_BEFORE_ONE_OFF: u32 = 6;
const MAX_LOSSES: u32 = 9;
const JOBS_PER_MESSAGE: usize = 32;

#[derive(Default)]
pub struct Client {
    pub settings: Settings,
    pub working_dir: PathBuf,
    /// What the daemon wants the user to hear. `None` for a caller that must stay silent.
    pub notices: Option<Vec<String>>,
    /// How often a daemon was lost, and with it whatever it had yet to upload.
    pub daemons_lost: u32,
    identity: &'static str,
    connection: Option<Connection>,
    losses: u32,
    avoids_service: bool,
    avoids_daemon: bool,
}

pub fn unexpected_reply() -> Error {
    Error::Other("the daemon gave an answer that does not fit; run `shaderctl stop` and try again".to_owned())
}

impl Client {
    /// Connects to nothing yet. `identity` is the compiler's.
    pub fn new(identity: &'static str) -> Result<Self> {
        let working_dir = std::env::current_dir().map_err(Error::file("find", "the working folder".as_ref()))?;
        Ok(Self { settings: Settings::load()?, working_dir, identity, ..Self::default() })
    }

    /// A client with a connection of its own, for use while this one is busy.
    pub fn sibling(&self) -> Self {
        let (settings, working_dir) = (self.settings.clone(), self.working_dir.clone());
        Self { settings, working_dir, notices: None, connection: None, losses: 0, ..*self }
    }

    pub fn paths(&self) -> DaemonPaths {
        self.settings.daemon_paths(self.identity)
    }

    pub fn call(&mut self, request: &Request) -> Result<Reply> {
        self.exchange(false, |connection| {
            connection.send(request)?;
            connection.receive()
        })
    }

    /// Runs `talk` in a fresh scope, again for as long as connections are lost.
    pub fn exchange<T>(
        &mut self,
        bulk: bool,
        mut talk: impl FnMut(&mut Connection) -> std::result::Result<T, Break>,
    ) -> Result<T> {
        let mut waiting = Waiting::default();
        loop {
            let mut connection = match self.connection.take() {
                Some(connection) => connection,
                None => self.connect()?,
            };
            connection.begin(Context {
                identity: self.identity.to_owned(),
                working_dir: (&self.working_dir).into(),
                settings: self.settings.request.clone(),
                bulk,
                wants_notices: self.notices.is_some(),
            });
            let result = talk(&mut connection);
            self.notices.iter_mut().for_each(|notices| notices.append(&mut connection.notices));
            self.avoids_service |= connection.is_other_version;
            if connection.was_answered {
                self.losses = 0;
            }
            match result {
                Ok(value) => {
                    self.connection = Some(connection);
                    return Ok(value);
                }
                Err(Break::Failed(error)) => return Err(error),
                Err(Break::Busy { is_compiling }) => self.avoids_daemon |= !waiting.pause(is_compiling),
                Err(Break::Lost(error)) => {
                    if error.kind() == io::ErrorKind::TimedOut {
                        self.leave_silent(connection);
                    }
                    self.count_loss(&error)?;
                }
            }
        }
    }

    /// Has every later request go to a one-off child.
    pub fn avoid_daemon(&mut self) {
        (self.avoids_daemon, self.connection) = (true, None);
    }

    fn connect(&self) -> Result<Connection> {
        if !self.avoids_daemon
            && self.losses < LOSSES_BEFORE_ONE_OFF
            && let Ok(socket) = launch::daemon(&self.paths(), &self.settings, !self.avoids_service)
        {
            return Ok(Connection::new(socket, self.settings.idle_exit.is_zero()));
        }
        let mut settings = self.settings.clone();
        if self.losses > LOSSES_BEFORE_ONE_OFF {
            // Even a child of our own was lost, so the cache itself may be what ends them.
            settings.cache_dir = shaderd_platform::files::NOWHERE.into();
        }
        let socket = launch::one_off(&settings).map_err(|error| {
            format!("cannot start shaderd, which must be in the same folder as this program: {error}; install it again")
        })?;
        Ok(Connection::new(socket, true))
    }

    /// A daemon that does not answer would not the next time either, so it must not cost every later call as much.
    fn leave_silent(&mut self, connection: Connection) {
        self.paths().depose(connection.socket());
        connection.abandon();
        self.avoids_service = true;
        // Its successor gets one try.
        self.losses = self.losses.max(LOSSES_BEFORE_ONE_OFF - 2);
    }

    /// Fails once too many connections in a row were lost with nothing gained.
    fn count_loss(&mut self, error: &io::Error) -> Result<()> {
        self.losses += 1;
        self.daemons_lost += 1;
        if self.losses < MAX_LOSSES {
            return Ok(());
        }
        let advice = inherited::limits_advice().unwrap_or_else(|| format!("see {}", self.paths().log().display()));
        Err(format!("the daemon keeps failing ({error}); {advice}").into())
    }

    /// Ends the daemon and waits until it has gone. False if none was running.
    pub fn stop_daemon(&self) -> Result<bool> {
        let path = self.paths().socket();
        let Ok(socket) = socket::connect(&path) else { return Ok(false) };
        let mut connection = Connection::new(socket, false);
        let _ = connection.send(&Request::Stop);
        if connection.await_end().is_err_and(|error| error.kind() == io::ErrorKind::TimedOut) {
            return Err(
                format!("the daemon on {} does not answer; continue or kill its process", path.display()).into()
            );
        }
        Ok(true)
    }
}

impl Daemon for Client {
    fn compile(&mut self, job: Job) -> Result<JobResult> {
        match self.call(&Request::Compile(vec![job]))? {
            Reply::Done(_, result) => Ok(result),
            _ => Err(unexpected_reply()),
        }
    }

    fn compile_all(
        &mut self,
        count: usize,
        make_job: &(dyn Fn(usize) -> Job + Sync),
        on_result: &mut dyn FnMut(usize, JobResult) -> Result<()>,
    ) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        let mut is_done = vec![false; count];
        self.exchange(true, |connection| {
            let pending: Vec<_> = (0..count).filter(|&index| !is_done[index]).collect();
            let batches = pending
                .chunks(JOBS_PER_MESSAGE)
                .map(|batch| Request::Compile(batch.iter().map(|&index| make_job(index)).collect()));
            connection.send_while(batches, |connection| {
                for _ in &pending {
                    let Reply::Done(place, result) = connection.receive()? else {
                        return Err(unexpected_reply().into());
                    };
                    let index = *pending.get(place as usize).ok_or_else(unexpected_reply)?;
                    is_done[index] = true;
                    on_result(index, result)?;
                }
                Ok(())
            })
        })
    }

    fn check_pipeline(&mut self, stages: Stages) -> Result<Vec<Message>> {
        match self.call(&Request::CheckPipeline(stages))? {
            Reply::Mismatches(mismatches) => Ok(mismatches),
            _ => Err(unexpected_reply()),
        }
    }
}
