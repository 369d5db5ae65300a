//! `shaderctl cache`.

use super::app::App;
use super::arguments::CacheVerb;
use super::status::size;
use crate::files::{is_standard_stream, open_named, write_named_with};
use crate::socket::unexpected_reply;
use shaderd_builder::{Delivery, Error, Plan, Result};
use shaderd_protocol::{CHUNK_BYTES, CacheReport, CacheRequest, Job, Reply, Request};
use std::io::{self, Read, Write};
use std::path::Path;

impl App {
    pub(super) fn cache(&mut self, verb: CacheVerb) -> Result<()> {
        let (report, done) = match verb {
            CacheVerb::Export { file, project, flags } => {
                let spec = self.spec(project.as_deref().unwrap_or(Path::new("")), None, *flags)?;
                if project.is_none() && spec.flags.any_given() {
                    let reason = "compile flags select the entries of one project; name it with --project";
                    return Err(reason.into());
                }
                let plan = project.map(|_| Plan::new(&spec)).transpose()?;
                let jobs =
                    plan.map(|plan| (0..plan.units.len()).map(|place| plan.job(place, Delivery::Nothing)).collect());
                let report = self.export(&file, jobs)?;
                if is_standard_stream(&file) {
                    return Ok(());
                }
                (report, "exported")
            }
            CacheVerb::Import { file } => (self.import(&file)?, "imported"),
            CacheVerb::Gc => (self.upkeep(CacheRequest::Collect)?, "evicted"),
            CacheVerb::Verify => (self.upkeep(CacheRequest::Verify)?, "sound"),
            CacheVerb::Clear => (self.upkeep(CacheRequest::Clear)?, "removed"),
        };
        let damaged =
            if report.damaged > 0 { format!(", {} damaged and removed", report.damaged) } else { String::new() };
        let note = report.note.as_ref().map(|note| format!("\n{note}")).unwrap_or_default();
        let (entries, size) = (report.entries, size(report.cache_bytes));
        self.report.result(&report, format_args!("{entries} entries {done}{damaged}; the cache takes {size}{note}"))
    }

    fn upkeep(&mut self, request: CacheRequest) -> Result<CacheReport> {
        cache_report(self.client.call(&Request::Cache(request))?)
    }

    fn export(&mut self, path: &Path, jobs: Option<Vec<Job>>) -> Result<CacheReport> {
        let request = Request::Cache(CacheRequest::Export(jobs));
        let mut has_begun = false;
        let write = |file: &mut dyn Write| {
            let exported = self.client.exchange(true, |connection| {
                not_twice(has_begun)?;
                connection.send(&request)?;
                loop {
                    match connection.receive()? {
                        Reply::Chunk(bytes) => file.write_all(&bytes).map_err(ours)?,
                        other => return Ok(cache_report(other)?),
                    }
                    has_begun = true;
                }
            });
            exported.map_err(io::Error::other)
        };
        write_named_with(path, write).map_err(Error::file("write", path))
    }

    fn import(&mut self, path: &Path) -> Result<CacheReport> {
        let mut file = open_named(path).map_err(Error::file("read", path))?;
        let mut has_begun = false;
        let imported = self.client.exchange(true, |connection| {
            not_twice(has_begun)?;
            // Nothing is read until a daemon has answered, since a pipe cannot be read again.
            connection.send(&Request::Cache(CacheRequest::Import))?;
            connection.receive()?;
            has_begun = true;
            loop {
                let mut chunk = Vec::new();
                let length = file.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut chunk).map_err(ours)?;
                connection.send(&Request::Chunk(chunk.into()))?;
                if length == 0 {
                    return Ok(cache_report(connection.receive()?)?);
                }
            }
        });
        imported.map_err(|error| Error::file("import", path)(io::Error::other(error)))
    }
}

/// The user's file failed, and not the connection.
fn ours(error: io::Error) -> Error {
    error.to_string().into()
}

fn not_twice(has_begun: bool) -> Result<()> {
    if has_begun { Err("the daemon ended part of the way through; try again".into()) } else { Ok(()) }
}

fn cache_report(reply: Reply) -> Result<CacheReport> {
    if let Reply::Cache(report) = reply { Ok(report) } else { Err(unexpected_reply()) }
}
