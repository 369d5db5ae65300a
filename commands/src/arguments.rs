//! What the two command-line parsers share.

use shaderd_platform::files::os_str;
use shaderd_protocol::model::{SpirvVersion, Version};
use std::ffi::OsStr;

/// Why a call is not compiled here.
#[derive(Debug)]
pub enum Refusal {
    /// The real compiler would refuse it too.
    Mistake(String),
    /// The real compiler may serve it.
    Lacking(String),
    /// The real compiler is known to have this, which is named.
    Unsupported(String),
}

pub fn mistake<T>(message: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal::Mistake(message.into()))
}

/// What follows `flag` in an argument that starts with it. Paths need not be UTF-8.
pub fn after<'a>(flag: &str, argument: &'a OsStr) -> &'a OsStr {
    os_str(argument.as_encoded_bytes().strip_prefix(flag.as_bytes()).unwrap_or_default())
}

/// A path's last component, split at its last dot. Unlike [`std::path::Path`], it gives `.frag` an extension.
pub fn stem_and_extension(path: &OsStr) -> (&OsStr, &str) {
    let name = path.as_encoded_bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default();
    let (stem, extension) = match name.iter().rposition(|&byte| byte == b'.') {
        Some(dot) => (&name[..dot], str::from_utf8(&name[dot + 1..]).unwrap_or_default()),
        None => (name, ""),
    };
    (os_str(stem), extension)
}

/// As C's `strerror` words it.
pub fn reason(error: &std::io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error ").next().unwrap_or(&text).to_owned()
}

/// From `1.3` or the like.
pub fn spirv_version(text: &str) -> Option<Version> {
    text.parse().ok().filter(|_| text.len() == 3).map(|SpirvVersion(version)| version)
}
