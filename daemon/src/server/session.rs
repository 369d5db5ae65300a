//! One connection, on its own thread. A client that stalls holds up nothing but that thread, until its deadline.

use super::connection::{Connection, out_of_order};
use super::jobs::Jobs;
use super::line::{Line, Phase};
use super::state::{Server, Start};
use super::{requests, subscriber};
use crate::engine::{Purpose, Scope};
use crate::log;
use shaderd_platform::View;
use shaderd_platform::socket::{Stream, check_peer, peer_is_less_limited};
use shaderd_protocol::{Context, GREETING, Reply, Request};
use std::io::{self, ErrorKind, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

pub fn serve(server: &'static Server, socket: Stream) {
    let peer = match check_peer(&socket) {
        Ok(peer) => peer,
        Err(error) => return log::error(format_args!("refused a connection: {error}")),
    };
    if server.start == Start::OnDemand && peer_is_less_limited(&socket) {
        // The `ulimit` or groups of whoever started this daemon must not fail other people's builds.
        // This client starts the next.
        server.stop("a client has higher resource limits or more groups");
    }
    let line = Arc::new(Line::new(socket));
    if !server.clients.admit(&line) {
        return;
    }
    let _ = catch_unwind(AssertUnwindSafe(|| converse(server, &line, peer)));
    if server.clients.leave(&line) {
        server.stop("its last client left");
        // The client learns that the daemon has gone when the socket closes with the process.
        std::mem::forget(line);
    }
}

fn converse(server: &'static Server, line: &Line, peer: i32) -> io::Result<()> {
    let (first, view) = View::receive(&line.socket, peer)?;
    let mut connection = Connection::new(line);
    if first == b'{' {
        return subscriber::serve_json(server, &mut connection, view.into());
    }
    let mut greeting = [first; GREETING.len()];
    connection.input.read_exact(&mut greeting[1..])?;
    let result = match greeting {
        GREETING => answer_requests(server, &mut connection, view.into()),
        _ if greeting.starts_with(b"shaderd") => turn_away(server, &mut connection),
        _ => Err(io::Error::new(ErrorKind::InvalidData, "this is shaderd's socket, and that is not its protocol")),
    };
    if let Some(error) =
        result.err().filter(|error| matches!(error.kind(), ErrorKind::InvalidData | ErrorKind::FileTooLarge))
    {
        connection.send(&Reply::Refused(error.to_string()))?;
    }
    connection.flush()
}

/// A client of another version can only have come through systemd's socket, most likely after an upgrade.
fn turn_away(server: &Server, connection: &mut Connection) -> io::Result<()> {
    if server.is_outdated() {
        // The client tries again, and systemd starts the new program for it.
        server.clients.close();
        return Ok(());
    }
    connection.send(&Reply::OtherVersion)
}

fn answer_requests(server: &'static Server, connection: &mut Connection, view: Arc<View>) -> io::Result<()> {
    let mut place = None;
    let mut jobs: Option<Jobs> = None;
    loop {
        if let Some(jobs) = &mut jobs {
            jobs.answer_until_next_request(connection)?;
        }
        match connection.receive()? {
            Request::Begin(context) if context.identity != server.engine.identity => {
                return turn_away(server, connection);
            }
            Request::Begin(context) => {
                let pool = &server.engine.pool;
                place = place.or_else(|| server.clients.take_place(pool.limit()));
                if place.is_none() {
                    return connection.send(&Reply::Busy { is_compiling: pool.active_jobs() > 0 });
                }
                connection.line.enter(Phase::Working);
                connection.max_message = context.settings.limits.message_bytes;
                jobs = Some(begin(server, *context, view.clone()));
            }
            Request::Compile(batch) => jobs.as_mut().ok_or_else(out_of_order)?.run(batch, connection)?,
            Request::Watch(spec, folder) => return subscriber::serve_client(server, connection, view, *spec, folder),
            Request::Stop => {
                server.stop("it was asked to");
                return Ok(());
            }
            other => {
                let reply =
                    requests::answer(server, &jobs.as_ref().ok_or_else(out_of_order)?.scope, connection, other)?;
                connection.send(&reply)?;
            }
        }
    }
}

fn begin(server: &Server, context: Context, view: Arc<View>) -> Jobs {
    server.engine.apply(&context.settings);
    let purpose = if context.bulk { Purpose::Bulk } else { Purpose::Single };
    let scope = Scope::new(server.engine, view, context.working_dir.0, context.settings, purpose);
    if let Some(remote) = scope.remote.as_ref().filter(|_| context.bulk) {
        // A build sees all that was shared before it began. Single compiles make do with a recent listing.
        remote.refresh();
    }
    Jobs::new(scope, context.wants_notices)
}
