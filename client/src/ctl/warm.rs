//! `shaderctl warm`.

use super::arguments::Warm;
use super::{App, Success};
use crate::error::Result;
use shaderd_config::Plan;
use shaderd_protocol::watch::{Failed, Summary};
use shaderd_protocol::{Job, Request};

impl App {
    pub(super) fn warm(&mut self, arguments: Warm) -> Result<Success> {
        let flags = self.flags(arguments.folder.flags)?;
        let plan = Plan::for_folder(&arguments.folder.path, None, self.plan_options(&flags))?;
        let jobs = plan.units.iter().map(|unit| unit.job(&plan.folder));
        // Dealt in turn, so that the variants of a costly shader are spread too.
        let (share, shares) = arguments.shard.unwrap_or((0, 1));
        let jobs: Vec<_> = jobs.skip(share).step_by(shares).collect();

        let mut summary = Summary { passed_over: plan.ignored, ..Summary::default() };
        self.report.start_progress(jobs.len());
        let make_job = |index: usize| Job { want: Vec::new(), ..jobs[index].clone() };
        self.client.compile_all(jobs.len(), make_job, |index, result| {
            summary.count(&result);
            self.report.advance();
            if result.has_errors() {
                let Job { source, variant, .. } = jobs[index].clone();
                return self.report.failed(Failed { source, variant, diagnostics: result.diagnostics });
            }
            if self.report.is_json() { Ok(()) } else { self.report.diagnostics(&result.diagnostics) }
        })?;
        let uploaded = self.client.call(&Request::FinishUploads);
        let success = summary.failed == 0;
        self.report.summary(summary, "")?;
        uploaded.map(|_| success)
    }
}
