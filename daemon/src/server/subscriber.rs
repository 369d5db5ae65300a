//! A connection that asked, in JSON, to watch a folder.

use super::{Server, file_id};
use crate::watch::{Sink, Watch};
use crossbeam::channel::{Receiver, Sender, bounded};
use shaderd_protocol::os::View;
use shaderd_protocol::watch::{Event, Notice, Subscription, VERSION};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

const MAX_REQUEST_BYTES: u64 = 1 << 20;
/// Batches that may wait for a slow subscriber. Past that they are dropped, and it gets a new snapshot.
const MAX_WAITING_BATCHES: usize = 32;

/// The opening brace has been read.
pub fn serve(server: &'static Server, mut input: BufReader<&UnixStream>, view: Arc<View>) -> io::Result<()> {
    let socket = *input.get_ref();
    let mut line = b"{".to_vec();
    (&mut input).take(MAX_REQUEST_BYTES).read_until(b'\n', &mut line)?;
    let subscription = match parse(&line) {
        Ok(subscription) => subscription,
        Err(message) => return write_batch(socket, &[Event::Refused(Notice { message })]),
    };

    let (batches, waiting) = bounded(MAX_WAITING_BATCHES);
    let overflowed = Arc::new(AtomicBool::new(false));
    let watch =
        Watch::start(server.engine, view, subscription, Box::new(Queue { batches, overflowed: overflowed.clone() }))?;
    let request_snapshot = watch.snapshot_requester();
    std::thread::scope(|threads| {
        threads.spawn(|| {
            let _ = forward(&waiting, socket, &overflowed, &request_snapshot);
            let _ = socket.shutdown(Shutdown::Read);
        });
        // The subscriber says nothing more, and ends the watch by closing its end.
        let _ = io::copy(&mut input, &mut io::sink());
        drop(watch);
        let _ = socket.shutdown(Shutdown::Write);
    });
    Ok(())
}

fn parse(line: &[u8]) -> Result<Subscription, String> {
    let subscription: Subscription =
        serde_json::from_slice(line).map_err(|error| format!("the subscription is malformed: {error}"))?;
    let folder = subscription.working_dir.clone().unwrap_or_default().join(&*subscription.watch);
    if subscription.version != VERSION {
        Err(format!("this daemon speaks version {VERSION} of the subscription"))
    } else if !folder.is_absolute() {
        Err("`watch` or `working_dir` must be an absolute path".to_owned())
    } else if !folder.is_dir() || subscription.folder_id.is_some_and(|id| file_id(&folder) != Some(id)) {
        Err(format!("the daemon does not see the folder {}", folder.display()))
    } else {
        Ok(subscription)
    }
}

struct Queue {
    batches: Sender<Vec<Event>>,
    overflowed: Arc<AtomicBool>,
}

impl Sink for Queue {
    fn wants_outputs(&self) -> bool {
        true
    }

    fn publish(&mut self, batch: Vec<Event>) {
        // After a gap, only the snapshot that mends it makes sense.
        let mends_gap = matches!(batch.first(), Some(Event::Resync));
        if mends_gap || !self.overflowed.load(Ordering::SeqCst) {
            // Marked before the writer can empty the queue, which is when it looks.
            self.overflowed.store(self.batches.len() + 1 >= MAX_WAITING_BATCHES, Ordering::SeqCst);
            let _ = self.batches.try_send(batch);
        }
    }
}

fn forward(
    waiting: &Receiver<Vec<Event>>,
    socket: &UnixStream,
    overflowed: &AtomicBool,
    request_snapshot: &dyn Fn(),
) -> io::Result<()> {
    for batch in waiting {
        write_batch(socket, &batch)?;
        if waiting.is_empty() && overflowed.load(Ordering::SeqCst) {
            request_snapshot();
        }
    }
    Ok(())
}

fn write_batch(socket: &UnixStream, events: &[Event]) -> io::Result<()> {
    let mut output = BufWriter::with_capacity(1 << 16, socket);
    for event in events {
        serde_json::to_writer(&mut output, event)?;
        output.write_all(b"\n")?;
    }
    output.flush()
}
