//! One connection, on its own thread. A client that stalls holds up nothing but that thread.

use super::jobs::Jobs;
use super::{Server, Start, subscriber};
use crate::job::{Priority, Scope};
use crate::log;
use shaderd_protocol::os::{self, View};
use shaderd_protocol::{Context, GREETING, Reply, Request, frame};
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// For messages before the client has stated its own limit.
const FIRST_MESSAGE_BYTES: u64 = 1 << 20;
const FLUSH_BYTES: usize = 32 << 10;

pub fn serve(server: &'static Server, socket: UnixStream) {
    if let Err(error) = os::check_peer(&socket) {
        return log::error(format_args!("refused a connection: {error}"));
    }
    if server.start == Start::OnDemand && os::peer_is_less_limited(&socket) {
        // The `ulimit` or groups of whoever started this daemon must not fail other people's builds.
        // This client starts the next.
        server.clients.close();
        let _ = server.stop.send("a client has higher resource limits or more groups");
    }
    if !server.clients.admit() {
        return;
    }
    let _ = catch_unwind(AssertUnwindSafe(|| converse(server, &socket)));
    if server.clients.leave() {
        let _ = server.stop.send("its last client left");
        // The client learns that the daemon has gone when the socket closes with the process.
        std::mem::forget(socket);
    }
}

fn converse(server: &'static Server, socket: &UnixStream) -> io::Result<()> {
    let (first, view) = View::receive(socket)?;
    let mut link =
        Link { input: BufReader::with_capacity(1 << 14, socket), output: Vec::new(), max_message: FIRST_MESSAGE_BYTES };
    if first == b'{' {
        return subscriber::serve(server, link.input, view.into());
    }
    let mut greeting = [first; GREETING.len()];
    link.input.read_exact(&mut greeting[1..])?;
    let result = match greeting {
        GREETING => Session { server, link: &mut link, view: view.into(), jobs: None }.run(),
        _ if greeting.starts_with(b"shaderd") => turn_away(server, &mut link),
        _ => Err(io::Error::new(ErrorKind::InvalidData, "this is shaderd's socket, and that is not its protocol")),
    };
    if let Some(error) =
        result.err().filter(|error| matches!(error.kind(), ErrorKind::InvalidData | ErrorKind::FileTooLarge))
    {
        link.send(&Reply::Refused(error.to_string()))?;
    }
    link.flush()
}

/// A client of another version can only have come through systemd's socket, most likely after an upgrade.
fn turn_away(server: &Server, link: &mut Link) -> io::Result<()> {
    if server.is_outdated() {
        // The client tries again, and systemd starts the new program for it.
        server.clients.close();
        return Ok(());
    }
    link.send(&Reply::OtherVersion)
}

/// Frames in both directions. Replies are held back until the thread is about to wait.
pub struct Link<'a> {
    pub input: BufReader<&'a UnixStream>,
    output: Vec<u8>,
    max_message: u64,
}

impl Link<'_> {
    pub fn receive(&mut self) -> io::Result<Request> {
        self.flush()?;
        frame::read(&mut self.input, self.max_message)
    }

    pub fn send(&mut self, reply: &Reply) -> io::Result<()> {
        frame::encode(&mut self.output, reply);
        if self.output.len() < FLUSH_BYTES { Ok(()) } else { self.flush() }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.input.get_mut().write_all(&self.output)?;
        self.output.clear();
        self.output.shrink_to(4 * FLUSH_BYTES);
        Ok(())
    }
}

pub struct Session<'a, 'b> {
    pub server: &'static Server,
    pub link: &'b mut Link<'a>,
    view: Arc<View>,
    jobs: Option<Jobs>,
}

impl Session<'_, '_> {
    fn run(&mut self) -> io::Result<()> {
        loop {
            if let Some(jobs) = &mut self.jobs {
                jobs.answer_until_next_request(self.link)?;
            }
            match self.link.receive()? {
                Request::Begin(context) if context.identity != self.server.engine.identity => {
                    return turn_away(self.server, self.link);
                }
                Request::Begin(context) => self.begin(*context),
                Request::Compile(batch) => self.jobs.as_mut().ok_or_else(out_of_order)?.run(batch, self.link)?,
                Request::Stop => {
                    self.server.clients.close();
                    let _ = self.server.stop.send("it was asked to");
                    return Ok(());
                }
                other => {
                    let reply = self.answer(other)?;
                    self.link.send(&reply)?;
                }
            }
        }
    }

    fn begin(&mut self, context: Context) {
        self.server.engine.apply(&context.settings);
        self.link.max_message = context.settings.limits.message_bytes;
        let priority = if context.bulk { Priority::Bulk } else { Priority::Urgent };
        let scope =
            Scope::new(self.server.engine, self.view.clone(), context.working_dir.0, context.settings, priority);
        if let Some(remote) = scope.remote.as_ref().filter(|_| context.bulk) {
            // A build sees all that was shared before it began. Single compiles make do with a recent listing.
            remote.refresh();
        }
        self.jobs = Some(Jobs::new(self.server.engine, scope, context.wants_notices));
    }

    pub fn scope(&self) -> io::Result<Arc<Scope>> {
        Ok(self.jobs.as_ref().ok_or_else(out_of_order)?.scope.clone())
    }
}

pub fn out_of_order() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "a message out of order")
}
