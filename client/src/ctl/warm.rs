//! `shaderctl warm`.

use super::arguments::Warm;
use super::{App, Success};
use crate::error::Result;
use shaderd_config::Plan;
use shaderd_protocol::watch::{Failed, Summary};
use shaderd_protocol::{Job, Request};

impl App {
    pub(super) fn warm(&mut self, arguments: Warm) -> Result<Success> {
        let flags = self.flags(arguments.flags)?;
        let beside_commands = || Some(self.client.working_dir.join(arguments.commands.as_ref()?).parent()?.to_owned());
        let folder = arguments.folder.or_else(beside_commands).unwrap_or(".".into());
        let (jobs, passed_over) = match arguments.commands {
            Some(_) if flags.any_given() => {
                return Err("recorded commands carry their own flags; leave the compile flags out".to_owned().into());
            }
            Some(file) => (crate::dropin::recorded_jobs(&file, &folder, &self.client.settings)?, 0),
            None => {
                let plan = Plan::for_folder(&folder, None, self.plan_options(&flags))?;
                (plan.units.iter().map(|unit| unit.job(&folder)).collect(), plan.ignored)
            }
        };
        // Dealt in turn, so that the variants of a costly shader are spread too.
        let (share, shares) = arguments.shard.unwrap_or((0, 1));
        let jobs: Vec<_> = jobs.into_iter().skip(share).step_by(shares).collect();

        let mut summary = Summary { passed_over, ..Summary::default() };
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
        let mut upload = || {
            // A new daemon knows nothing of the uploads that the last one owed, so it is shown every job again.
            let mut known_losses = 0;
            loop {
                self.client.call(&Request::FinishUploads)?;
                if std::mem::replace(&mut known_losses, self.client.daemons_lost) == known_losses {
                    return Ok(());
                }
                self.client.compile_all(jobs.len(), make_job, |_, _| Ok(()))?;
            }
        };
        let uploaded: Result<()> = upload();
        let success = summary.failed == 0;
        let place = match &self.client.settings.request.remote {
            None => "; there is no shared store",
            Some(remote) if !remote.write => "; nothing uploaded, since SHADERD_REMOTE_WRITE is not 1",
            Some(_) if uploaded.is_ok() => "; stored in the shared store",
            Some(_) => "",
        };
        self.report.summary(summary, place)?;
        uploaded.map(|()| success)
    }
}
