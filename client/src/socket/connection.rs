use shaderd_builder::Error;
use shaderd_platform::View;
use shaderd_platform::socket::{Stream, wait_readable};
use shaderd_protocol::{Context, GREETING, Reply, Request, frame};
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::path::Path;
use std::time::Duration;

const SILENCE: Duration = Duration::from_secs(4);
/// A write of up to this size does not wait for the reader.
const ALWAYS_BUFFERED: usize = 32 << 10;

/// Why an exchange broke off.
pub enum Break {
    Lost(io::Error),
    Failed(Error),
}

impl From<io::Error> for Break {
    fn from(error: io::Error) -> Self {
        if error.kind() == ErrorKind::FileTooLarge { Self::Failed(error.to_string().into()) } else { Self::Lost(error) }
    }
}

impl From<Error> for Break {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub struct Connection {
    input: BufReader<Stream>,
    /// Goes out with the next message, so that a hit is one write and one read.
    unsent: Vec<u8>,
    has_greeted: bool,
    max_message: u64,
    /// The other end may be ending with us, and must not outlive us.
    awaits_end: bool,
    pub(super) notices: Vec<String>,
    pub(super) was_answered: bool,
    pub(super) is_other_version: bool,
}

impl Connection {
    pub(super) fn new(socket: Stream, awaits_end: bool) -> Self {
        let (input, unsent) = (BufReader::with_capacity(1 << 15, socket), GREETING.to_vec());
        let (has_greeted, max_message, notices, was_answered, is_other_version) = Default::default();
        Self { input, unsent, has_greeted, max_message, awaits_end, notices, was_answered, is_other_version }
    }

    pub(super) fn begin(&mut self, context: Context) {
        (self.max_message, self.was_answered) = (context.settings.limits.message_bytes, false);
        frame::encode(&mut self.unsent, &Request::Begin(Box::new(context)));
    }

    pub fn send(&mut self, request: &Request) -> Result<(), Break> {
        frame::encode(&mut self.unsent, request);
        // A daemon that refuses a message hangs up on it, but has said why.
        if self.unsent.len() > ALWAYS_BUFFERED {
            self.input.get_ref().set_write_timeout(Some(SILENCE))?;
        }
        self.flush().or_else(|error| match error.kind() {
            ErrorKind::WouldBlock => Err(io::Error::from(ErrorKind::TimedOut).into()),
            _ => self.receive().and(Err(error.into())),
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        let bytes = std::mem::take(&mut self.unsent);
        match std::mem::replace(&mut self.has_greeted, true) {
            true => self.input.get_mut().write_all(&bytes),
            false => View::send_own(self.input.get_ref(), &bytes),
        }
    }

    /// Sends `requests` from another thread while `listen` reads, so that neither end waits for the other.
    pub(super) fn send_while(
        &mut self,
        mut requests: impl Iterator<Item = Request> + Send,
        listen: impl FnOnce(&mut Self) -> Result<(), Break>,
    ) -> Result<(), Break> {
        self.flush()?;
        let mut socket = self.input.get_ref().try_clone()?;
        socket.set_write_timeout(None)?;
        std::thread::scope(|threads| {
            threads.spawn(move || requests.try_for_each(|request| frame::write(&mut socket, &request)));
            listen(self).inspect_err(|_| drop(self.input.get_ref().shutdown(Shutdown::Both)))
        })
    }

    /// A job may take minutes, so silence is only a fault when the daemon does not answer a second connection either.
    fn await_input(&mut self) -> io::Result<()> {
        while self.stays_quiet(SILENCE)? {
            let address = self.input.get_ref().peer_addr()?;
            if address.as_pathname().is_some_and(|socket| ping(socket).is_ok_and(|answered| !answered)) {
                self.awaits_end = false;
                return Err(ErrorKind::TimedOut.into());
            }
        }
        Ok(())
    }

    /// True if nothing arrives for this long.
    pub fn stays_quiet(&self, time: Duration) -> io::Result<bool> {
        Ok(self.input.buffer().is_empty() && !wait_readable(self.input.get_ref(), time)?)
    }

    /// Says no more, and returns when the other end has closed.
    pub(super) fn await_end(&mut self) -> io::Result<()> {
        self.input.get_ref().shutdown(Shutdown::Write)?;
        while self.await_input().and_then(|()| self.input.read(&mut [0; 4096]))? > 0 {}
        Ok(())
    }

    pub fn receive(&mut self) -> Result<Reply, Break> {
        loop {
            self.await_input()?;
            match frame::read(&mut self.input, self.max_message)? {
                Reply::Notice(notice) => self.notices.push(notice),
                Reply::Refused(reason) => return Err(Break::Failed(reason.into())),
                Reply::OtherVersion => {
                    self.is_other_version = true;
                    return Err(io::Error::other("it is of another version").into());
                }
                reply => {
                    self.was_answered = true;
                    return Ok(reply);
                }
            }
        }
    }
}

/// False if the daemon lets us connect and then says nothing, as one that is stopped or stuck does.
fn ping(socket: &Path) -> io::Result<bool> {
    let mut probe = Connection::new(Stream::connect(socket)?, false);
    frame::encode(&mut probe.unsent, &Request::Ping);
    probe.flush()?;
    wait_readable(probe.input.get_ref(), SILENCE)
}

impl Drop for Connection {
    fn drop(&mut self) {
        if self.awaits_end {
            let _ = self.await_end();
        }
    }
}
