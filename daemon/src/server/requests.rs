//! The requests that are not jobs.

use super::connection::{Connection, out_of_order};
use super::state::{Server, Start};
use super::upkeep;
use crate::engine::{self, Attempt, Scope};
use crate::tools;
use shaderd_compiler::Tool;
use shaderd_protocol::{Explanation, Job, ProjectRequest, RemoteStatus, Reply, Request, Status};
use std::io;
use std::sync::Arc;
use std::time::Duration;

/// Each request has a short time-out of its own, so this only ends an upload that crawls.
const UPLOAD_DEADLINE: Duration = Duration::from_secs(1800);

pub fn answer(server: &Server, scope: &Arc<Scope>, connection: &mut Connection, request: Request) -> io::Result<Reply> {
    let engine = server.engine;
    Ok(match request {
        Request::Explain(jobs) => Reply::Explained(jobs.into_iter().map(|job| explain(scope, job)).collect()),
        Request::Diff(a, b) => engine::diff(scope, a, b).map_or_else(Reply::Refused, Reply::Diff),
        Request::CheckPipeline(stages) => Reply::Mismatches(engine::check_pipeline(&stages)),
        Request::Status => Reply::Status(Box::new(status(server, scope))),
        Request::HandedOver => {
            engine.tally.update(|counters| counters.handed_over += 1);
            Reply::Ok
        }
        Request::Cache(request) => upkeep::answer(scope, connection, request),
        Request::FinishUploads => match &scope.remote {
            Some(remote) if let Err(error) = remote.flush(UPLOAD_DEADLINE) => Reply::Refused(format!(
                "the results are cached here, but could not be stored in {}: {error}",
                remote.status().url
            )),
            _ => {
                if let Err(error) = engine.store.flush() {
                    connection.send(&Reply::Notice(engine.store.health().unwrap_or_else(|| error.to_string())))?;
                }
                Reply::Ok
            }
        },
        Request::Projects(request) => {
            let changed = match request {
                ProjectRequest::Add(folder, spec) => server.projects.add(folder, *spec),
                ProjectRequest::Remove(folder) => server.projects.remove(&folder),
                ProjectRequest::List => Ok(()),
            };
            let listed = changed.and_then(|()| server.projects.list());
            listed.map_or_else(|error| Reply::Refused(error.to_string()), Reply::Projects)
        }
        _ => return Err(out_of_order()),
    })
}

fn explain(scope: &Arc<Scope>, job: Job) -> Explanation {
    let (source, variant) = (job.source.clone(), job.variant.clone());
    let explanation = Attempt::begin(scope.clone(), job).map(Attempt::explain).unwrap_or_else(|mut failed| {
        Explanation { outdated: failed.diagnostics.pop().map(|error| error.message), ..Explanation::default() }
    });
    Explanation { source, variant, ..explanation }
}

fn status(server: &Server, scope: &Scope) -> Status {
    let engine = server.engine;
    let counters = engine.counters();
    // The caller's own store, or else the one that was last used.
    let remote = scope.remote.as_ref().map(|remote| remote.status()).or_else(|| engine.remotes.statuses().pop());
    let hits = counters.hits_inputs + counters.hits_tokens + counters.hits_unoptimized;
    Status {
        pid: std::process::id(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        compiler: engine.identity.to_owned(),
        optimizer: tools::describe(scope.tool(Tool::Optimizer)),
        socket: (server.start != Start::OneOff).then(|| server.paths.socket().into()),
        uptime_seconds: server.started.elapsed().as_secs(),
        workers: engine.pool.limit(),
        worker_pids: engine.pool.worker_pids(),
        active_jobs: engine.pool.active_jobs(),
        projects: server.projects.count(),
        cache_dir: (&server.paths.cache_dir).into(),
        cache_bytes: engine.store.disk_bytes(),
        cache_limit_bytes: engine.store.cap(),
        cache_problem: engine.store.health(),
        remote: remote.map(|remote| RemoteStatus {
            url: remote.url,
            writable: remote.write,
            state: remote.state.to_string(),
        }),
        seconds_saved: hits as f64 * engine.tally.mean_compile_time().as_secs_f64(),
        counters,
    }
}
