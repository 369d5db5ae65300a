//! Gives a call that we cannot serve to the real compiler.
//!
//! A link, a copy or a script with the compiler's name may lead back to us, and only running it
//! tells. So each candidate gets the name of a file to make if it turns out to be us. An exit
//! status would not do, because a script may change it.

use super::Tool;
use crate::socket::Client;
use shaderd_protocol::Request;
use std::ffi::OsString;
use std::process::{Command, ExitCode};

const MARK: &str = "SHADERD_HAND_OVER_MARK";

/// The exit status of the real compiler, or `None` if there is none on `PATH`.
pub fn to_real_compiler(tool: Tool, arguments: &[OsString], client: &mut Client) -> Option<ExitCode> {
    let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let mark = std::env::temp_dir().join(format!("shaderd-hand-over-{}-{now:x}", std::process::id()));
    let search_path = std::env::var_os("PATH")?;
    let status = std::env::split_paths(&search_path)
        .flat_map(|folder| tool.names().iter().map(move |name| std::path::Path::new(".").join(&folder).join(name)))
        .filter(|program| program.is_file())
        .find_map(|program| {
            let status = Command::new(program).args(arguments).env(MARK, &mark).status().ok()?;
            std::fs::remove_file(&mark).is_err().then_some(status)
        })?;
    // The compile is done, and a counter is no reason to fail it.
    let _ = client.call(&Request::HandedOver);
    Some(shaderd_platform::process::exit_code(status).into())
}

/// If a drop-in is trying this program as the real compiler, tells it otherwise.
pub fn decline_if_from_ourselves(tool: Tool) -> Option<ExitCode> {
    let mark = std::env::var_os(MARK)?;
    Some(match std::fs::File::create_new(&mark) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => super::complain(
            tool,
            format_args!(
                "this call needs the real {0}, but the first {0} on PATH is shaderd, and {1} cannot be made: {error}",
                tool.names()[0],
                mark.display()
            ),
        ),
        _ => ExitCode::FAILURE,
    })
}
