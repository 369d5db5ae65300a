//! Reaches a daemon, starting one if need be.
//!
//! Whoever gets the lock binds the socket and hands both to the daemon that it starts. So many
//! clients start one daemon, and none waits for it to be ready: their connections queue.

use shaderd_config::{DaemonPaths, Settings};
use shaderd_protocol::os;
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// For a daemon that holds the lock and does not listen, which one that is ending does briefly.
const PATIENCE: Duration = Duration::from_secs(8);

pub fn running(socket: &Path) -> io::Result<UnixStream> {
    let socket = UnixStream::connect(socket)?;
    os::check_peer(&socket)?;
    Ok(socket)
}

pub fn daemon(paths: &DaemonPaths, settings: &Settings, tries_service: bool) -> io::Result<UnixStream> {
    let mut deadline = None;
    loop {
        let mut sockets = [Some(paths.socket()), tries_service.then(|| paths.service_socket())].into_iter().flatten();
        if let Some(socket) = sockets.find_map(|path| running(&path).ok()) {
            return Ok(socket);
        }
        if let Some((lock, listener)) = paths.claim()? {
            let socket = running(&paths.socket())?;
            let log = File::options()
                .create(true)
                .append(true)
                .mode(0o600)
                .open(paths.log())
                .map_or(Stdio::null(), Stdio::from);
            start(command(settings)?.arg("--on-demand").stdin(OwnedFd::from(listener)).stdout(lock).stderr(log))?;
            return Ok(socket);
        }
        if Instant::now() > *deadline.get_or_insert_with(|| Instant::now() + PATIENCE) {
            return Err(io::ErrorKind::TimedOut.into());
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

pub fn one_off(settings: &Settings) -> io::Result<UnixStream> {
    let (ours, theirs) = UnixStream::pair()?;
    start(
        command(settings)?.arg("--one-off").stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::null()),
    )?;
    Ok(ours)
}

fn start(command: &mut Command) -> io::Result<()> {
    let mut child = command.spawn()?;
    // A client that outlives its daemons, as a watch does, must not collect zombies.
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
