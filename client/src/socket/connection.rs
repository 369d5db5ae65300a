use shaderd_builder::Error;
use shaderd_platform::View;
use shaderd_platform::socket::{Stream, Timed, wait_readable};
use shaderd_protocol::{Context, GREETING, Reply, Request, frame};
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::net::Shutdown;
use std::time::{Duration, Instant};

/// A job may take minutes, but meanwhile the daemon gives a sign of life every two seconds.
const SILENCE: Duration = Duration::from_secs(8);
/// A daemon that is ending gives none while it finishes its uploads and closes its store.
const SILENCE_WHILE_ENDING: Duration = Duration::from_secs(15);
/// For a writer beside a reader, which ends both at its own deadline.
const UNTIL_SHUT_DOWN: Duration = Duration::from_secs(u32::MAX as u64);

/// Why an exchange broke off.
pub enum Break {
    Lost(io::Error),
    /// The daemon has no room, and has done nothing.
    Busy {
        is_compiling: bool,
    },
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
    input: BufReader<Timed>,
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
        let (input, unsent) =
            (BufReader::with_capacity(1 << 15, Timed { socket, patience: SILENCE }), GREETING.to_vec());
        let (has_greeted, max_message, notices, was_answered, is_other_version) = Default::default();
        Self { input, unsent, has_greeted, max_message, awaits_end, notices, was_answered, is_other_version }
    }

    pub(super) fn begin(&mut self, context: Context) {
        (self.max_message, self.was_answered) = (context.settings.limits.message_bytes, false);
        frame::encode(&mut self.unsent, &Request::Begin(Box::new(context)));
    }

    pub(super) fn socket(&self) -> &Stream {
        &self.input.get_ref().socket
    }

    /// Gives up on the other end without waiting for it.
    pub(super) fn abandon(mut self) {
        self.awaits_end = false;
    }

    pub fn send(&mut self, request: &Request) -> Result<(), Break> {
        frame::encode(&mut self.unsent, request);
        self.send_unsent()
    }

    fn send_unsent(&mut self) -> Result<(), Break> {
        self.flush().or_else(|error| match error.kind() {
            // A daemon that refuses a message hangs up on it, but has said why.
            ErrorKind::BrokenPipe | ErrorKind::ConnectionReset => self.receive().and(Err(error.into())),
            // So many clients wait that the system takes no more of their descriptors.
            _ if View::is_crowded(&error) => Err(Break::Busy { is_compiling: false }),
            _ => Err(error.into()),
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        let bytes = std::mem::take(&mut self.unsent);
        match std::mem::replace(&mut self.has_greeted, true) {
            true => self.input.get_mut().write_all(&bytes),
            false => View::send_own(self.input.get_mut(), &bytes),
        }
    }

    /// Sends `requests` from another thread while `listen` reads, so that neither end waits for the other.
    pub(super) fn send_while(
        &mut self,
        mut requests: impl Iterator<Item = Request> + Send,
        listen: impl FnOnce(&mut Self) -> Result<(), Break>,
    ) -> Result<(), Break> {
        self.send_unsent()?;
        let mut socket = Timed { socket: self.socket().try_clone()?, patience: UNTIL_SHUT_DOWN };
        std::thread::scope(|threads| {
            threads.spawn(move || requests.try_for_each(|request| frame::write(&mut socket, &request)));
            listen(self).inspect_err(|_| drop(self.socket().shutdown(Shutdown::Both)))
        })
    }

    /// True if nothing but signs of life arrives for about this long.
    pub fn stays_quiet(&mut self, time: Duration) -> io::Result<bool> {
        let mut alive = Vec::new();
        frame::encode(&mut alive, &Reply::Alive);
        let deadline = Instant::now() + time;
        let time_left = || deadline.saturating_duration_since(Instant::now());
        while !self.input.buffer().is_empty() || wait_readable(self.socket(), time_left())? {
            if !self.input.fill_buf()?.starts_with(&alive) {
                return Ok(false);
            }
            self.input.consume(alive.len());
        }
        Ok(true)
    }

    /// Says no more, and returns when the other end has closed.
    pub(super) fn await_end(&mut self) -> io::Result<()> {
        self.socket().shutdown(Shutdown::Write)?;
        self.input.get_mut().patience = SILENCE_WHILE_ENDING;
        io::copy(&mut self.input, &mut io::sink()).map(drop)
    }

    pub fn receive(&mut self) -> Result<Reply, Break> {
        loop {
            match frame::read(&mut self.input, self.max_message)? {
                Reply::Alive => {}
                Reply::Busy { is_compiling } => return Err(Break::Busy { is_compiling }),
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

impl Drop for Connection {
    fn drop(&mut self) {
        if self.awaits_end {
            let _ = self.await_end();
        }
    }
}
