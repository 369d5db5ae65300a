//! The socket's side of the daemon: its life, its connections, and the projects that it keeps warm.

mod clients;
mod connection;
mod jobs;
mod line;
mod listen;
mod projects;
mod requests;
mod session;
mod state;
mod subscriber;
mod upkeep;

pub use state::Start;

use crate::engine::Engine;
use crate::log;
use crate::threads::spawn_vital;
use clients::Clients;
use crossbeam::channel::{Receiver, unbounded};
use listen::Endpoints;
use projects::Projects;
use sd_notify::NotifyState;
use shaderd_config::Settings;
use shaderd_platform::files::{FileId, file_id};
use shaderd_platform::{inherited, process};
use state::Server;
use std::io;
use std::process::ExitCode;
use std::time::{Duration, Instant};

/// Has systemd start the new program after an upgrade.
const RESTART_STATUS: u8 = 75;
/// Clients take four times as much silence for a fault.
const TICK: Duration = Duration::from_secs(2);

pub fn run(start: Start, identity: &'static str) -> io::Result<ExitCode> {
    if start != Start::Foreground {
        // SAFETY: this process has opened nothing yet.
        unsafe { inherited::close_descriptors() };
    }
    if start == Start::OnDemand {
        // Any other daemon was given these on purpose, or serves only the client that has them.
        inherited::reset_priorities_and_umask();
    }
    inherited::reset_signals();
    inherited::reset_limits();
    process::allow_huge_pages(false);
    let settings = Settings::load().map_err(io::Error::other)?;
    std::env::set_current_dir("/")?;
    let paths = settings.daemon_paths(identity);
    let endpoints = Endpoints::acquire(start, &paths)?;

    let socket = file_id(&paths.socket()).filter(|_| start != Start::OneOff);
    let await_signal = process::catch_stop_signals()?;

    let (stop, stop_requests) = unbounded();
    let engine = Engine::start(&settings, identity);
    if socket.is_some() {
        // Once the whole cache has been deleted, its new store belongs to the next daemon.
        let path = paths.socket();
        engine.store.reopen_only_while(move || file_id(&path) == socket);
    }
    let idle_exit = if start == Start::OneOff { Duration::ZERO } else { settings.idle_exit };
    let server: &Server = Box::leak(Box::new(Server {
        engine,
        projects: Projects::new(engine, paths.projects()),
        clients: Clients::new(idle_exit.is_zero()),
        program: std::env::current_exe().ok().zip(file_id(process::OWN_PROGRAM.as_ref())),
        started: Instant::now(),
        paths,
        start,
        settings: settings.request,
        stop_requests: stop,
    }));
    spawn_vital("signals", move || {
        await_signal();
        server.stop("a signal");
    });
    if !idle_exit.is_zero() {
        server.projects.resume(&server.settings);
    }
    let _lock = endpoints.serve(server);
    let _ = sd_notify::notify(false, &[NotifyState::Ready]);
    if start == Start::Foreground {
        log::info(format_args!("listening on {}", server.paths.socket().display()));
    }

    server.paths.sweep();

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
            if self.engine.pool.limit() > 0 && has_watchdog {
                let _ = sd_notify::notify(false, &[NotifyState::Watchdog]);
            }
            self.clients.tend();
            if self.start == Start::OnDemand {
                log::cap_file();
            }
            if socket.is_some() && socket != file_id(&self.paths.socket()) {
                // Watches never leave by themselves. They go on with the next daemon.
                if self.clients.any_awaits_reply() {
                    continue;
                }
                return "its socket was removed";
            }
            let (reason, patience) = if self.is_outdated() {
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
}
