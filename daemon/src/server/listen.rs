//! Gets hold of the sockets, and gives each connection a thread.

use super::{Server, Start, session, spawn_vital};
use crate::log;
use shaderd_config::DaemonPaths;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, FromRawFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// Threads that wait for a connection, so that a hit does not pay for starting one.
const SPARE_THREADS: usize = 8;

#[derive(Default)]
pub struct Endpoints {
    lock: Option<File>,
    listeners: Vec<UnixListener>,
    connection: Option<UnixStream>,
}

impl Endpoints {
    pub fn acquire(start: Start, paths: &DaemonPaths) -> io::Result<Self> {
        if start != Start::Foreground {
            let [input, output] =
                [io::stdin().as_fd().try_clone_to_owned()?, io::stdout().as_fd().try_clone_to_owned()?];
            // No child of ours may inherit the socket or the lock.
            let null = File::options().read(true).write(true).open("/dev/null")?;
            rustix::stdio::dup2_stdin(&null).and(rustix::stdio::dup2_stdout(&null))?;
            return Ok(match start {
                Start::OnDemand => Self { lock: Some(output.into()), listeners: vec![input.into()], connection: None },
                _ => Self { connection: Some(input.into()), ..Self::default() },
            });
        }
        // SAFETY: systemd passed these descriptors for us to own.
        let mut listeners: Vec<_> =
            sd_notify::listen_fds()?.map(|fd| unsafe { UnixListener::from_raw_fd(fd) }).collect();
        let (lock, listener) = claim(paths, !listeners.is_empty())?;
        listeners.push(listener);
        Ok(Self { lock: Some(lock), listeners, connection: None })
    }

    /// Gives back the lock, to be held until the process ends.
    pub fn serve(self, server: &'static Server) -> std::mem::ManuallyDrop<Option<File>> {
        for listener in self.listeners {
            Acceptor::add_thread(Box::leak(Box::new(Acceptor { server, listener, waiting: AtomicUsize::new(0) })));
        }
        if let Some(connection) = self.connection {
            spawn_vital("client", move || session::serve(server, connection));
        }
        std::mem::ManuallyDrop::new(self.lock)
    }
}

/// Waits a while for a daemon that is ending. The service takes over from one that was started on demand.
fn claim(paths: &DaemonPaths, takes_over: bool) -> io::Result<(File, UnixListener)> {
    let deadline = Instant::now() + Duration::from_secs(10);
    while Instant::now() < deadline {
        if let Some(claimed) = paths.claim()? {
            return Ok(claimed);
        }
        match UnixStream::connect(paths.socket()) {
            Ok(mut other) if takes_over => {
                let mut request = shaderd_protocol::GREETING.to_vec();
                shaderd_protocol::frame::encode(&mut request, &shaderd_protocol::Request::Stop);
                let _ = io::Write::write_all(&mut other, &request);
            }
            Ok(_) => break,
            Err(_) => {}
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Err(io::Error::other(format!(
        "a daemon already serves {}; end it with `shaderctl stop`",
        paths.cache_dir.display()
    )))
}

struct Acceptor {
    server: &'static Server,
    listener: UnixListener,
    waiting: AtomicUsize,
}

impl Acceptor {
    fn add_thread(&'static self) {
        self.waiting.fetch_add(1, Ordering::SeqCst);
        if std::thread::Builder::new().name("client".to_owned()).spawn(|| self.accept()).is_err() {
            // The threads that there are come back for the connections that wait.
            self.waiting.fetch_sub(1, Ordering::SeqCst);
        }
    }

    fn accept(&'static self) {
        loop {
            let connection = match self.listener.accept() {
                Ok((connection, _)) => connection,
                Err(error) => {
                    log::error(format_args!("cannot accept a connection: {error}"));
                    std::thread::sleep(Duration::from_millis(100));
                    continue;
                }
            };
            if self.waiting.fetch_sub(1, Ordering::SeqCst) == 1 {
                self.add_thread();
            }
            session::serve(self.server, connection);
            let rejoin = |waiting| (waiting < SPARE_THREADS).then_some(waiting + 1);
            if self.waiting.fetch_update(Ordering::SeqCst, Ordering::SeqCst, rejoin).is_err() {
                return;
            }
        }
    }
}
