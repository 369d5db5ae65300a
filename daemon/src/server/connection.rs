use super::line::Line;
use shaderd_platform::socket::Stream;
use shaderd_protocol::{Reply, Request, frame};
use std::io::{self, BufReader, ErrorKind, Write};

/// For messages before the client has stated its own limit.
const FIRST_MESSAGE_BYTES: u64 = 1 << 20;
const FLUSH_BYTES: usize = 32 << 10;

/// Frames in both directions. Replies are held back until the thread is about to wait.
pub struct Connection<'a> {
    pub line: &'a Line,
    pub input: BufReader<&'a Stream>,
    output: Vec<u8>,
    pub max_message: u64,
}

impl<'a> Connection<'a> {
    pub fn new(line: &'a Line) -> Self {
        Self {
            line,
            input: BufReader::with_capacity(1 << 14, &line.socket),
            output: Vec::new(),
            max_message: FIRST_MESSAGE_BYTES,
        }
    }

    pub fn receive(&mut self) -> io::Result<Request> {
        self.flush()?;
        self.line.transfer(|| frame::read(&mut self.input, self.max_message))
    }

    pub fn send(&mut self, reply: &Reply) -> io::Result<()> {
        frame::encode(&mut self.output, reply);
        if self.output.len() < FLUSH_BYTES { Ok(()) } else { self.flush() }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.line.transfer(|| self.input.get_mut().write_all(&self.output))?;
        self.output.clear();
        self.output.shrink_to(4 * FLUSH_BYTES);
        Ok(())
    }
}

pub fn out_of_order() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "a message out of order")
}
