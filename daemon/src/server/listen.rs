//! Gets hold of the sockets, and gives each connection a thread.

use super::session;
use super::state::{Server, Start};
use crate::log;
use crate::threads::spawn_vital;
use shaderd_platform::socket::{Listener, Stream, connect};
use shaderd_platform::{DaemonPaths, process};
use shaderd_protocol::{GREETING, Request, frame};
use std::fs::File;
use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// Threads that wait for a connection, so that a hit does not pay for starting one.
const SPARE_THREADS: usize = 8;

#[derive(Default)]
pub struct Endpoints {
    lock: Option<File>,
    listeners: Vec<Listener>,
    connection: Option<Stream>,
}

impl Endpoints {
    pub fn acquire(start: Start, paths: &DaemonPaths) -> io::Result<Self> {
        let mut listeners = Vec::new();
        let (lock, listener) = match start {
            Start::OneOff => return Ok(Self { connection: Some(process::inherited_connection()?), ..Self::default() }),
            Start::OnDemand => process::inherited_listener()?,
            Start::Foreground => {
                listeners = process::service_listeners()?;
                claim(paths, !listeners.is_empty())?
            }
        };
        listeners.push(listener);
        Ok(Self { lock: Some(lock), listeners, connection: None })
    }

    /// Gives back the lock, to be held until the process ends.
    pub fn serve(self, server: &'static Server) -> std::mem::ManuallyDrop<Option<File>> {
        for listener in self.listeners {
            Acceptor::add_thread(Box::leak(Box::new(Acceptor {
                server,
                listener,
                waiting: AtomicUsize::new(0),
                threads: AtomicUsize::new(0),
            })));
        }
        if let Some(connection) = self.connection {
            spawn_vital("client", move || session::serve(server, connection));
        }
        std::mem::ManuallyDrop::new(self.lock)
    }
}

/// Waits a while for a daemon that is ending. The service takes over from one that was started on demand.
fn claim(paths: &DaemonPaths, takes_over: bool) -> io::Result<(File, Listener)> {
    let deadline = Instant::now() + Duration::from_secs(10);
    while Instant::now() < deadline {
        if let Some(claimed) = paths.claim()? {
            return Ok(claimed);
        }
        match connect(&paths.socket()) {
            Ok(mut other) if takes_over => {
                let _ = other.write_all(&GREETING).and_then(|()| frame::write(&mut other, &Request::Stop));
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
    listener: Listener,
    waiting: AtomicUsize,
    /// A few more than there are places, to tell the other clients to wait.
    threads: AtomicUsize,
}

impl Acceptor {
    fn add_thread(&'static self) {
        let limit = self.server.clients.places(self.server.engine.pool.limit()) + SPARE_THREADS;
        let one_more = |threads| (threads < limit).then_some(threads + 1);
        if self.threads.fetch_update(Ordering::SeqCst, Ordering::SeqCst, one_more).is_err() {
            return;
        }
        self.waiting.fetch_add(1, Ordering::SeqCst);
        if std::thread::Builder::new().name("client".to_owned()).spawn(|| self.accept()).is_err() {
            // The threads that there are come back for the connections that wait.
            self.waiting.fetch_sub(1, Ordering::SeqCst);
            self.threads.fetch_sub(1, Ordering::SeqCst);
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
                self.threads.fetch_sub(1, Ordering::SeqCst);
                return;
            }
        }
    }
}
