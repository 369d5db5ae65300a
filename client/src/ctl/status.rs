//! `shaderctl status`.

use super::app::App;
use crate::socket::unexpected_reply;
use bytesize::ByteSize;
use shaderd_builder::Result;
use shaderd_protocol::{Reply, Request, Status};

impl App {
    pub(super) fn status(&mut self) -> Result<()> {
        let Reply::Status(status) = self.client.call(&Request::Status)? else { return Err(unexpected_reply()) };
        let lines: Vec<_> = describe(&status).into_iter().map(|(name, value)| format!("{name:<12}{value}")).collect();
        self.report.result(&status, lines.join("\n"))
    }
}

pub fn size(bytes: u64) -> impl std::fmt::Display {
    ByteSize(bytes).display().si()
}

fn describe(status: &Status) -> Vec<(&'static str, String)> {
    let counters = &status.counters;
    let socket = status
        .socket
        .as_ref()
        .map_or("none: no daemon can run, so each call starts a one-off child".to_owned(), |path| {
            path.display().to_string()
        });
    let flags = if status.fast_cxx_flags {
        "fast C++ flags in effect"
    } else {
        "built without the fast C++ flags: -O is two to three times slower (see the README)"
    };
    let mut rows = vec![
        ("daemon", format!("shaderd {}, pid {}, up {} s", status.version, status.pid, status.uptime_seconds)),
        ("socket", socket),
        ("compiler", format!("{}, {flags}", status.compiler)),
        ("optimiser", status.optimizer.clone()),
        (
            "workers",
            format!("{} of {} started, {} jobs active", status.worker_pids.len(), status.workers, status.active_jobs),
        ),
        ("projects", status.projects.to_string()),
        (
            "cache",
            format!(
                "{} of {} in {}",
                size(status.cache_bytes),
                size(status.cache_limit_bytes),
                status.cache_dir.display()
            ),
        ),
    ];
    rows.extend(status.cache_problem.clone().map(|problem| ("problem", problem)));
    rows.extend([
        (
            "hits",
            format!(
                "{} on inputs, {} on tokens, {} on unoptimised SPIR-V",
                counters.hits_inputs, counters.hits_tokens, counters.hits_unoptimized
            ),
        ),
        (
            "misses",
            format!(
                "{} compiled, {} failed, {} of them by a crash or a limit",
                counters.misses, counters.failed, counters.crashes
            ),
        ),
        ("time saved", format!("about {:.1} s of compiling", status.seconds_saved)),
        ("handed over", format!("{} calls, to the real glslc or glslang", counters.handed_over)),
        (
            "too new",
            format!(
                "{} unchecked, {} unoptimised, for want of a newer SPIRV-Tools",
                counters.unchecked, counters.unoptimized
            ),
        ),
    ]);
    if let Some(remote) = &status.remote {
        let access = if remote.writable { "read and write" } else { "read-only" };
        rows.push(("remote", format!("{}, {access}: {}", remote.url, remote.state)));
    }
    let (down, up) = (size(counters.remote_bytes_down), size(counters.remote_bytes_up));
    rows.push(("traffic", format!("{} remote hits, {down} down, {up} up", counters.remote_hits)));
    rows
}
