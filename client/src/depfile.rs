//! Dependency files, in the part of Make's syntax that Ninja and CMake also read.

use std::io;
use std::path::Path;

/// `target` is written as it is, so that a caller can pass one that the user spelled for Make.
pub fn rule<'a>(target: &[u8], inputs: impl IntoIterator<Item = &'a Path>) -> io::Result<Vec<u8>> {
    let mut text = [target, b":"].concat();
    for input in inputs {
        text.push(b' ');
        text.extend(escape(input)?);
    }
    text.push(b'\n');
    Ok(text)
}

pub fn escape(path: &Path) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    let mut backslashes = 0;
    for &byte in path.as_os_str().as_encoded_bytes() {
        match byte {
            b'\n' | b'\r' | b'\t' | b';' | b'|' => {
                return Err(io::Error::other(format!(
                    "a dependency file cannot name {path:?}, which holds {:?}; rename it",
                    byte as char
                )));
            }
            // Backslashes before an escaped character would otherwise cancel the escape.
            b' ' | b'#' | b':' => text.extend(std::iter::repeat_n(b'\\', backslashes + 1)),
            b'$' => text.push(b'$'),
            _ => {}
        }
        backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
        text.push(byte);
    }
    Ok(text)
}
