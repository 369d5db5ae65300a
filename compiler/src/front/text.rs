//! Bytes as the text that the front ends take.
//!
//! A file's name need not be UTF-8, and must reach the disk as it was spelled. So each stray byte in it becomes a
//! private-use character of its own.

use encoding_rs::UTF_8;
use std::borrow::Cow;

/// A stray byte is at least 0x80, so these are U+10FE80 to U+10FEFF.
const STRAY_BYTES: u32 = 0x10_FE00;

/// A byte order mark selects UTF-16 and is dropped. Bytes that are not UTF-8 are replaced, but on a line with an `include`.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let (text, encoding, has_stray_bytes) = UTF_8.decode(bytes);
    if !has_stray_bytes || encoding != UTF_8 {
        return text;
    }
    let lines = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).split_inclusive(|&byte| byte == b'\n');
    let decode_line = |line| match memchr::memmem::find(line, b"include") {
        Some(_) => name_as_text(line).into(),
        None => String::from_utf8_lossy(line),
    };
    lines.map(decode_line).collect::<String>().into()
}

pub fn name_as_text(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().filter_map(|&byte| char::from_u32(STRAY_BYTES + u32::from(byte))));
    }
    text
}

pub fn name_as_bytes(text: &str) -> Cow<'_, [u8]> {
    if text.is_ascii() {
        return text.as_bytes().into();
    }
    let mut bytes = Vec::new();
    for character in text.chars() {
        match u32::from(character).checked_sub(STRAY_BYTES) {
            Some(stray @ 0x80..=0xff) => bytes.push(stray as u8),
            _ => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes.into()
}
