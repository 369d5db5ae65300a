//! The jobs of one request: hits are answered at once, and misses as workers finish them.

use super::connection::Connection;
use crate::engine::{self, LookUp, Scope, Ticket};
use crossbeam::channel::{Receiver, Sender, unbounded};
use shaderd_platform::socket::Bell;
use shaderd_protocol::{Job, JobResult, Reply};
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Queued jobs hold their sources, and finished ones their outputs, so both are bounded.
const MAX_QUEUED_JOBS: usize = 512;
const MAX_QUEUED_SOURCE_BYTES: usize = 32 << 20;

struct Finished {
    index: u32,
    source_bytes: usize,
    result: JobResult,
}

/// Lets workers wake a thread that is also waiting on its client.
struct Mailbox {
    sender: Sender<Finished>,
    receiver: Receiver<Finished>,
    bell: Arc<Bell>,
}

pub struct Jobs {
    pub scope: Arc<Scope>,
    wants_notices: bool,
    received: u32,
    queued: usize,
    queued_source_bytes: usize,
    /// Made at the first miss.
    mailbox: Option<Mailbox>,
    cancelled: Arc<AtomicBool>,
}

impl Jobs {
    pub fn new(scope: Arc<Scope>, wants_notices: bool) -> Self {
        let (received, queued, queued_source_bytes, mailbox, cancelled) = Default::default();
        Self { scope, wants_notices, received, queued, queued_source_bytes, mailbox, cancelled }
    }

    pub fn run(&mut self, batch: Vec<Job>, connection: &mut Connection) -> io::Result<()> {
        for job in batch {
            while self.queued >= MAX_QUEUED_JOBS || self.queued_source_bytes > MAX_QUEUED_SOURCE_BYTES {
                self.wait(connection, false)?;
            }
            let index = self.received;
            self.received += 1;
            match engine::look_up(&self.scope, job, false) {
                LookUp::Done(result) => connection.send(&Reply::Done(index, result))?,
                LookUp::Miss(miss) => {
                    let ticket = self.ticket(index, miss.source_bytes())?;
                    engine::compile(*miss, ticket);
                }
            }
        }
        Ok(())
    }

    /// Returns once no job is left, or the client has sent more.
    pub fn answer_until_next_request(&mut self, connection: &mut Connection) -> io::Result<()> {
        while self.queued > 0 && connection.input.buffer().is_empty() && !self.wait(connection, true)? {}
        Ok(())
    }

    fn ticket(&mut self, index: u32, source_bytes: usize) -> io::Result<Ticket> {
        let mailbox = match &mut self.mailbox {
            Some(mailbox) => mailbox,
            empty => {
                let (sender, receiver) = unbounded();
                empty.insert(Mailbox { sender, receiver, bell: Bell::new()?.into() })
            }
        };
        self.queued += 1;
        self.queued_source_bytes += source_bytes;
        let (sender, bell) = (mailbox.sender.clone(), mailbox.bell.clone());
        let deliver = move |result| {
            let _ = sender.send(Finished { index, source_bytes, result });
            bell.ring();
        };
        Ok(Ticket { cancelled: self.cancelled.clone(), deliver: Box::new(deliver) })
    }

    /// Waits for results and sends them on. True if the client's socket has input and `for_input` is set.
    fn wait(&mut self, connection: &mut Connection, for_input: bool) -> io::Result<bool> {
        connection.flush()?;
        let mailbox = self.mailbox.as_mut().expect("a job is queued");
        let has_input = mailbox.bell.wait_beside(connection.input.get_ref(), for_input)?;
        if let Some(notice) =
            self.scope.remote.as_ref().filter(|_| self.wants_notices).and_then(|remote| remote.take_notice())
        {
            connection.send(&Reply::Notice(notice))?;
        }
        for Finished { index, source_bytes, result } in mailbox.receiver.try_iter() {
            self.queued -= 1;
            self.queued_source_bytes -= source_bytes;
            connection.send(&Reply::Done(index, result))?;
        }
        Ok(has_input)
    }
}

impl Drop for Jobs {
    fn drop(&mut self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }
}
