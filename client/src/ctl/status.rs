//! `shaderctl status`.

use super::app::App;
use crate::socket::unexpected_reply;
use bytesize::ByteSize;
use shaderd_builder::Result;
use shaderd_protocol::{Counters, Reply, Request, Status};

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
    let Status { version, pid, uptime_seconds, workers, active_jobs, counters, .. } = status;
    let Counters {
        hits_inputs, hits_tokens, hits_unoptimized, misses, failed, crashes, unchecked, unoptimized, ..
    } = counters;
    let no_socket = "none: no daemon can run, so each call starts a one-off child";
    let [used, cap] = [status.cache_bytes, status.cache_limit_bytes].map(size);
    let mut rows = vec![
        ("daemon", format!("shaderd {version}, pid {pid}, up {uptime_seconds} s")),
        ("socket", status.socket.as_ref().map_or(no_socket.to_owned(), |path| path.display().to_string())),
        ("compiler", status.compiler.clone()),
        ("optimiser", status.optimizer.clone()),
        ("workers", format!("{} of {workers} started, {active_jobs} jobs active", status.worker_pids.len())),
        ("projects", status.projects.to_string()),
        ("cache", format!("{used} of {cap} in {}", status.cache_dir.display())),
    ];
    rows.extend(status.cache_problem.clone().map(|problem| ("problem", problem)));
    rows.extend([
        ("hits", format!("{hits_inputs} on inputs, {hits_tokens} on tokens, {hits_unoptimized} on unoptimised SPIR-V")),
        ("misses", format!("{misses} compiled, {failed} failed, {crashes} of them by a crash or a limit")),
        ("time saved", format!("about {:.1} s of compiling", status.seconds_saved)),
        ("handed over", format!("{} calls, to the real glslc or glslang", counters.handed_over)),
        ("too new", format!("{unchecked} unchecked, {unoptimized} unoptimised, for want of a newer SPIRV-Tools")),
    ]);
    if let Some(remote) = &status.remote {
        let access = if remote.writable { "read and write" } else { "read-only" };
        rows.push(("remote", format!("{}, {access}: {}", remote.url, remote.state)));
    }
    let (down, up) = (size(counters.remote_bytes_down), size(counters.remote_bytes_up));
    rows.push(("traffic", format!("{} remote hits, {down} down, {up} up", counters.remote_hits)));
    rows
}
