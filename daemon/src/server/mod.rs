//! The daemon's life: how it starts, whom it lets in, and when it ends.

mod clients;
mod jobs;
mod listen;
mod requests;
mod session;
mod subscriber;
mod upkeep;

use crate::engine::Engine;
use crate::log;
use crate::projects::Projects;
use clients::Clients;
use crossbeam::channel::{Receiver, Sender, unbounded};
use sd_notify::NotifyState;
use shaderd_config::{DaemonPaths, Settings};
use shaderd_protocol::os;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

/// Has systemd start the new program after an upgrade.
const RESTART_STATUS: u8 = 75;
const TICK: Duration = Duration::from_secs(2);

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
    engine: &'static Engine,
    paths: DaemonPaths,
    start: Start,
    started: Instant,
    clients: Clients,
    projects: Projects,
    program: Option<(PathBuf, FileId)>,
    stop: Sender<&'static str>,
}

type FileId = (u64, u64);

fn file_id(path: &Path) -> Option<FileId> {
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}

/// Starts a thread that the daemon cannot do without. If it panics, the daemon ends, and clients start another.
pub fn spawn_vital(name: &str, body: impl FnOnce() + Send + 'static) {
    let guarded =
        || std::panic::catch_unwind(std::panic::AssertUnwindSafe(body)).unwrap_or_else(|_| std::process::exit(70));
    std::thread::Builder::new().name(name.to_owned()).spawn(guarded).unwrap_or_else(|_| std::process::exit(71));
}

pub fn run(start: Start, identity: &'static str) -> io::Result<ExitCode> {
    if start != Start::Foreground {
        // SAFETY: this process has opened nothing yet.
        unsafe { os::close_inherited_descriptors() };
    }
    if start == Start::OnDemand {
        rustix::process::setsid()?;
    }
    os::reset_resource_limits();
    os::allow_huge_pages(false);
    let settings = Settings::load().map_err(io::Error::other)?;
    std::env::set_current_dir("/")?;
    let paths = DaemonPaths::new(&settings.cache_dir, identity);
    let endpoints = listen::Endpoints::acquire(start, &paths)?;

    let (stop, stop_requests) = unbounded();
    let mut signals = signal_hook::iterator::Signals::new([SIGTERM, SIGINT, SIGHUP])?;
    let on_signal = stop.clone();
    spawn_vital("signals", move || signals.forever().for_each(|_| _ = on_signal.send("a signal")));

    let engine = Engine::start(&settings, identity);
    let idle_exit = if start == Start::OneOff { Duration::ZERO } else { settings.idle_exit };
    let server: &Server = Box::leak(Box::new(Server {
        engine,
        projects: Projects::new(engine, paths.projects(), &settings),
        clients: Clients::new(idle_exit.is_zero()),
        program: std::env::current_exe().ok().zip(file_id(Path::new(os::OWN_PROGRAM))),
        started: Instant::now(),
        paths,
        start,
        stop,
    }));
    let socket = file_id(&server.paths.socket()).filter(|_| start != Start::OneOff);
    if !idle_exit.is_zero() {
        server.projects.resume();
    }
    let _lock = endpoints.serve(server);
    let _ = sd_notify::notify(false, &[NotifyState::Ready]);
    if start == Start::Foreground {
        log::info(format_args!("listening on {}", server.paths.socket().display()));
    }

    let reason = server.wait(&stop_requests, idle_exit, socket);
    let _ = sd_notify::notify(false, &[NotifyState::Stopping]);
    server.clients.close();
    if socket.is_some() && socket == file_id(&server.paths.socket()) {
        let _ = std::fs::remove_file(server.paths.socket());
    }
    if start != Start::OneOff {
        log::info(format_args!("stopping: {reason}"));
    }
    engine.shut_down();
    Ok(if server.is_outdated() { RESTART_STATUS.into() } else { ExitCode::SUCCESS })
}

impl Server {
    /// Returns the reason to stop.
    fn wait(
        &self,
        stop_requests: &Receiver<&'static str>,
        idle_exit: Duration,
        socket: Option<FileId>,
    ) -> &'static str {
        let mut watchdog_micros = 0;
        let has_watchdog = sd_notify::watchdog_enabled(false, &mut watchdog_micros);
        let mut tick = if idle_exit.is_zero() { TICK } else { TICK.min(idle_exit / 2) };
        if has_watchdog {
            tick = tick.min(Duration::from_micros(watchdog_micros / 2));
        }
        loop {
            if let Ok(reason) = stop_requests.recv_timeout(tick) {
                return reason;
            }
            // This takes the scheduler's lock, so a daemon that is stuck sends no sign of life.
            if self.engine.scheduler.limit() > 0 && has_watchdog {
                let _ = sd_notify::notify(false, &[NotifyState::Watchdog]);
            }
            if self.start == Start::OnDemand {
                log::cap_file();
            }
            let (reason, patience) = if socket.is_some() && socket != file_id(&self.paths.socket()) {
                ("its socket was removed", Duration::ZERO)
            } else if self.is_outdated() {
                ("its program was replaced", Duration::ZERO)
            } else {
                self.engine.save_counters();
                ("it was idle", if self.projects.count() > 0 { Duration::MAX } else { idle_exit })
            };
            if self.clients.close_if_idle_for(patience) {
                return reason;
            }
        }
    }

    fn is_outdated(&self) -> bool {
        self.program.as_ref().is_some_and(|(path, running)| file_id(path) != Some(*running))
    }
}
