//! The jobs of one request: hits are answered at once, and misses as workers finish them.

use super::session::Link;
use crate::engine::Engine;
use crate::job::{Attempt, Scope, Ticket};
use crossbeam::channel::{Receiver, Sender, unbounded};
use rustix::event::{PollFd, PollFlags};
use shaderd_protocol::{Job, JobResult, Reply};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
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
    bell: UnixStream,
    ringer: Arc<UnixStream>,
}

pub struct Jobs {
    engine: &'static Engine,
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
    pub fn new(engine: &'static Engine, scope: Arc<Scope>, wants_notices: bool) -> Self {
        Self {
            engine,
            scope,
            wants_notices,
            received: 0,
            queued: 0,
            queued_source_bytes: 0,
            mailbox: None,
            cancelled: Arc::default(),
        }
    }

    pub fn run(&mut self, batch: Vec<Job>, link: &mut Link) -> io::Result<()> {
        for job in batch {
            while self.queued >= MAX_QUEUED_JOBS || self.queued_source_bytes > MAX_QUEUED_SOURCE_BYTES {
                self.wait(link, PollFlags::empty())?;
            }
            let index = self.received;
            self.received += 1;
            match self.engine.look_up(Attempt::begin(self.scope.clone(), job)) {
                Ok(result) => link.send(&Reply::Done(index, result))?,
                Err(miss) => {
                    let ticket = self.ticket(index, miss.source_bytes())?;
                    self.engine.compile(*miss, ticket);
                }
            }
        }
        Ok(())
    }

    /// Returns once no job is left, or the client has sent more.
    pub fn answer_until_next_request(&mut self, link: &mut Link) -> io::Result<()> {
        while self.queued > 0 && link.input.buffer().is_empty() && !self.wait(link, PollFlags::IN)? {}
        Ok(())
    }

    fn ticket(&mut self, index: u32, source_bytes: usize) -> io::Result<Ticket> {
        let mailbox = match &mut self.mailbox {
            Some(mailbox) => mailbox,
            empty => {
                let ((sender, receiver), (bell, ringer)) = (unbounded(), UnixStream::pair()?);
                ringer.set_nonblocking(true)?;
                empty.insert(Mailbox { sender, receiver, bell, ringer: ringer.into() })
            }
        };
        self.queued += 1;
        self.queued_source_bytes += source_bytes;
        let (sender, ringer) = (mailbox.sender.clone(), mailbox.ringer.clone());
        let deliver = move |result| {
            let _ = sender.send(Finished { index, source_bytes, result });
            // A bell that is full is ringing already.
            let _ = (&*ringer).write(&[0]);
        };
        Ok(Ticket { cancelled: self.cancelled.clone(), deliver: Box::new(deliver) })
    }

    /// Waits for results and sends them on. True if the client's socket became ready for `interest`.
    fn wait(&mut self, link: &mut Link, interest: PollFlags) -> io::Result<bool> {
        link.flush()?;
        let mailbox = self.mailbox.as_mut().expect("a job is queued");
        let mut sockets = [PollFd::new(link.input.get_ref(), interest), PollFd::new(&mailbox.bell, PollFlags::IN)];
        rustix::io::retry_on_intr(|| rustix::event::poll(&mut sockets, None))?;
        let [client, bell] = sockets.map(|socket| socket.revents());
        if client.intersects(PollFlags::HUP | PollFlags::ERR) {
            return Err(ErrorKind::ConnectionAborted.into());
        }
        if !bell.is_empty() {
            _ = mailbox.bell.read(&mut [0; MAX_QUEUED_JOBS])?;
        }
        if let Some(notice) =
            self.scope.remote.as_ref().filter(|_| self.wants_notices).and_then(|remote| remote.take_notice())
        {
            link.send(&Reply::Notice(notice))?;
        }
        for Finished { index, source_bytes, result } in mailbox.receiver.try_iter() {
            self.queued -= 1;
            self.queued_source_bytes -= source_bytes;
            link.send(&Reply::Done(index, result))?;
        }
        Ok(!client.is_empty())
    }
}

impl Drop for Jobs {
    fn drop(&mut self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }
}
