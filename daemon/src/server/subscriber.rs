//! A connection that listens to a watch: `shaderctl`'s in frames, or any program's in lines of JSON.

use super::connection::Connection;
use super::line::Phase;
use super::state::Server;
use crate::watch::Watch;
use crossbeam::channel::bounded;
use shaderd_builder::Delivery;
use shaderd_platform::View;
use shaderd_platform::files::{FileId, file_id};
use shaderd_protocol::watch::{Batch, Event, Notice, Subscription, VERSION};
use shaderd_protocol::{BuildSpec, Reply, RequestSettings, frame};
use std::io::{self, BufRead, BufWriter, Read, Write};
use std::net::Shutdown;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

const MAX_REQUEST_BYTES: u64 = 1 << 20;
/// Batches that may wait for a slow subscriber. Past that they are dropped, and it gets a new snapshot.
const MAX_WAITING_BATCHES: usize = 32;

type Encode = fn(&mut dyn Write, &Event) -> io::Result<()>;

pub fn serve_client(
    server: &Server,
    connection: &mut Connection,
    view: Arc<View>,
    spec: BuildSpec,
    folder: Option<FileId>,
) -> io::Result<()> {
    if file_id(&spec.working_dir.join(&*spec.path)) != folder {
        return connection.send(&Reply::OtherFiles);
    }
    let encode: Encode = |mut output, event| frame::write(&mut output, &Reply::Event(serde_json::to_string(event)?));
    connection.line.enter(Phase::Watching);
    serve(server, connection, view, spec, encode)
}

/// The opening brace has been read.
pub fn serve_json(server: &Server, connection: &mut Connection, view: Arc<View>) -> io::Result<()> {
    let mut line = b"{".to_vec();
    (&mut connection.input).take(MAX_REQUEST_BYTES).read_until(b'\n', &mut line)?;
    let encode: Encode = |output, event| writeln!(output, "{}", serde_json::to_string(event)?);
    match parse(&line, &server.settings) {
        Ok(spec) => {
            connection.line.enter(Phase::Subscribed);
            // It cannot be told to come back later, so it is served even without one.
            let _place = server.clients.take_place(server.engine.pool.limit());
            serve(server, connection, view, spec, encode)
        }
        Err(message) => encode(connection.input.get_mut(), &Event::Refused(Notice { message })),
    }
}

fn parse(line: &[u8], settings: &RequestSettings) -> Result<BuildSpec, String> {
    let Subscription { version, watch, working_dir, out, commands, flags, search_path } =
        serde_json::from_slice(line).map_err(|error| format!("the subscription is malformed: {error}"))?;
    let folder = working_dir.clone().unwrap_or_default().join(&*watch);
    if version != VERSION {
        Err(format!("this daemon speaks version {VERSION} of the subscription"))
    } else if !folder.is_absolute() {
        Err("`watch` or `working_dir` must be an absolute path".to_owned())
    } else if !folder.is_dir() {
        Err(format!("the daemon does not see the folder {}", folder.display()))
    } else {
        let settings = RequestSettings { search_path, ..settings.clone() };
        Ok(BuildSpec { path: watch, commands, out, flags, working_dir: working_dir.unwrap_or("/".into()), settings })
    }
}

fn serve(
    server: &Server,
    connection: &mut Connection,
    view: Arc<View>,
    spec: BuildSpec,
    encode: Encode,
) -> io::Result<()> {
    let (batches, waiting) = bounded(MAX_WAITING_BATCHES);
    let overflowed = Arc::new(AtomicBool::new(false));
    let has_gap = overflowed.clone();
    let watch = Watch::start(server.engine, view, spec, Delivery::All, move |batch: Batch| {
        // After a gap, only the snapshot that closes it makes sense.
        if batch.summary.snapshot || !has_gap.load(SeqCst) {
            // Marked before the writer can empty the queue, which is when it looks.
            has_gap.store(batches.len() + 1 >= MAX_WAITING_BATCHES, SeqCst);
            let _ = batches.try_send(batch);
        }
    })?;
    let (line, request_snapshot) = (connection.line, watch.snapshot_requester());
    let socket = &line.socket;
    let forward = move || -> io::Result<()> {
        let mut output = BufWriter::with_capacity(1 << 16, socket);
        for Batch { events, summary } in &waiting {
            line.transfer(|| {
                events.iter().chain([&Event::Summary(summary)]).try_for_each(|event| encode(&mut output, event))?;
                output.flush()
            })?;
            if waiting.is_empty() && overflowed.load(SeqCst) {
                request_snapshot();
            }
        }
        Ok(())
    };
    std::thread::scope(|threads| {
        threads.spawn(|| (forward(), socket.shutdown(Shutdown::Read)));
        // The subscriber says nothing more, and ends the watch by closing its end.
        let _ = io::copy(&mut connection.input, &mut io::sink());
        drop(watch);
        socket.shutdown(Shutdown::Write)
    })
}
