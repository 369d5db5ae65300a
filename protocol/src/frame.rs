//! A frame is a message in postcard, after its length as four little-endian bytes.

use serde::{Serialize, de::DeserializeOwned};
use std::io::{self, ErrorKind, Read};

/// Appends one frame to `buffer`.
pub fn encode(buffer: &mut Vec<u8>, message: &impl Serialize) {
    let start = buffer.len();
    buffer.extend([0; 4]);
    postcard::to_io(message, &mut *buffer).expect("our messages serialise");
    // A length that does not fit is past every cap, so the reader refuses it.
    let length = u32::try_from(buffer.len() - start - 4).unwrap_or(u32::MAX);
    buffer[start..start + 4].copy_from_slice(&length.to_le_bytes());
}

pub fn write(writer: &mut impl io::Write, message: &impl Serialize) -> io::Result<()> {
    let mut buffer = Vec::new();
    encode(&mut buffer, message);
    writer.write_all(&buffer)
}

/// A frame over `cap` is [`ErrorKind::FileTooLarge`]. Memory grows only as its bytes arrive.
pub fn read<T: DeserializeOwned>(reader: &mut impl Read, cap: u64) -> io::Result<T> {
    let mut length = [0; 4];
    reader.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length);
    if u64::from(length) > cap || length == u32::MAX {
        let reason = format!("a message of {length} bytes is over the limit of {cap}; raise SHADERD_MAX_MESSAGE_SIZE");
        return Err(io::Error::new(ErrorKind::FileTooLarge, reason));
    }
    let mut body = Vec::with_capacity(length.min(1 << 20) as usize);
    if reader.take(length.into()).read_to_end(&mut body)? < length as usize {
        return Err(ErrorKind::UnexpectedEof.into());
    }
    postcard::from_bytes(&body)
        .map_err(|error| io::Error::new(ErrorKind::InvalidData, format!("a malformed message: {error}")))
}
