//! Reaches a daemon, starting one if need be.
//!
//! Whoever gets the lock binds the socket and hands both to the daemon that it starts. So many
//! clients start one daemon, and none waits for it to be ready: their connections queue.

use shaderd_config::Settings;
use shaderd_platform::socket::{Stream, connect};
use shaderd_platform::{DaemonPaths, process};
use std::io;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// For a daemon that holds the lock and does not listen, which one that is ending does briefly.
const PATIENCE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(32);

pub fn daemon(paths: &DaemonPaths, settings: &Settings, tries_service: bool) -> io::Result<Stream> {
    let (mut deadline, mut pause) = (None, Duration::from_millis(1));
    loop {
        let mut sockets = [Some(paths.socket()), tries_service.then(|| paths.service_socket())].into_iter().flatten();
        if let Some(socket) = sockets.find_map(|path| connect(&path).ok()) {
            return Ok(socket);
        }
        if let Some((lock, listener)) = paths.claim()? {
            let socket = connect(&paths.socket())?;
            reap(process::start_daemon(command(settings)?.arg("--on-demand"), listener, lock, &paths.log())?)?;
            return Ok(socket);
        }
        if Instant::now() > *deadline.get_or_insert_with(|| Instant::now() + PATIENCE) {
            return Err(io::ErrorKind::TimedOut.into());
        }
        std::thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

pub fn one_off(settings: &Settings) -> io::Result<Stream> {
    let (child, socket) = process::start_connected(command(settings)?.arg("--one-off").stderr(Stdio::null()))?;
    reap(child).map(|()| socket)
}

/// A client that outlives its daemons, as a watch does, must not collect zombies.
fn reap(mut child: Child) -> io::Result<()> {
    std::thread::Builder::new().spawn(move || child.wait()).map(drop)
}

/// The daemon gets no more of the caller's environment than says where and how long it lives.
fn command(settings: &Settings) -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?.with_file_name("shaderd"));
    command
        .env_clear()
        .env("SHADERD_CACHE_DIR", &settings.cache_dir)
        .env("SHADERD_IDLE_EXIT", settings.idle_exit.as_secs_f64().to_string());
    command.envs(settings.request.cache_bytes.map(|bytes| ("SHADERD_CACHE_SIZE", bytes.to_string())));
    command.envs(["HOME", "XDG_CONFIG_HOME"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    Ok(command)
}
