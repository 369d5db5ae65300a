//! The daemon's log, on standard error: a file for a daemon started on demand, the journal under systemd.

use std::fmt::Display;
use std::io::Write;
use std::time::SystemTime;

const MAX_FILE_BYTES: u64 = 1 << 20;

pub fn info(message: impl Display) {
    write(6, message);
}

pub fn error(message: impl Display) {
    write(3, message);
}

fn write(priority: u8, message: impl Display) {
    // The journal adds the time itself, and reads a priority in angle brackets.
    let line = match std::env::var_os("JOURNAL_STREAM") {
        Some(_) => format!("<{priority}>{message}\n"),
        None => format!("{} shaderd: {message}\n", humantime::format_rfc3339_seconds(SystemTime::now())),
    };
    let _ = std::io::stderr().write_all(line.as_bytes());
}

/// Starts the log file afresh once it is large.
pub fn cap_file() {
    shaderd_platform::files::cap_standard_error(MAX_FILE_BYTES);
}
