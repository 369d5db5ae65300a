//! `shaderctl build` and `warm`.

use super::app::{App, Success};
use super::arguments::{Build, Warm};
use serde_json::json;
use shaderd_builder::{Finished, Outputs, PassedOver, Plan, Result, build, shader_name};
use shaderd_config::{Project, join};
use shaderd_protocol::watch::Event;
use shaderd_protocol::{Request, WirePath};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

/// What the jobs of a build read, and the folders in which they looked in vain.
#[derive(Default)]
struct Inputs {
    files: BTreeSet<WirePath>,
    searched: BTreeSet<PathBuf>,
}

impl App {
    pub(super) fn build(&mut self, arguments: Build) -> Result<Success> {
        let spec = self.folder_spec(arguments.folder, arguments.out)?;
        let plan = Arc::new(Plan::new(&spec)?);
        if arguments.dry_run {
            return self.list_jobs(&plan).map(|()| true);
        }
        let inspector = self.report.is_json().then(|| Box::new(self.client.sibling()) as _);
        // The process is about to end, so these are not freed piece by piece.
        let outputs = Box::leak(Box::new(Outputs::new(&plan, &spec, inspector)));
        let Finished { summary, trouble } = self.run_plan(&plan, Some(outputs), arguments.list_inputs)?;
        if summary.compiled + summary.cached + summary.failed == 0 {
            let place = spec
                .commands
                .as_ref()
                .map_or(format!("below {}", spec.path.display()), |file| format!("in {}", file.display()));
            self.report.notice(&format!("found no shader {place}; `build --dry-run` lists what was passed over"))?;
        }
        let success = summary.failed == 0;
        self.report.summary(summary, format_args!("; {} written to {}", outputs.written, plan.output_dir.display()))?;
        trouble.map_or(Ok(success), Err)
    }

    pub(super) fn warm(&mut self, arguments: Warm) -> Result<Success> {
        // CI gives an empty value for a variable that is misspelt, or that this job may not see.
        if self.client.settings.wants_uploads && self.client.settings.request.remote.is_none() {
            let reason = "SHADERD_REMOTE_WRITE is 1 but SHADERD_REMOTE is empty, so nothing would be stored; name the shared store";
            return Err(reason.to_owned().into());
        }
        let spec = self.folder_spec(arguments.folder, None)?;
        let mut plan = Plan::to_warm(&spec)?;
        if let Some((share, shares)) = arguments.shard {
            plan = plan.share(share, shares);
        }
        let plan = Arc::new(plan);
        let summary = self.run_plan(&plan, None, false)?.summary;
        let (success, uploaded) = (summary.failed == 0, self.finish_uploads(&plan));
        let place = match &spec.settings.remote {
            None => "; there is no shared store",
            Some(remote) if !remote.write => "; nothing uploaded, since SHADERD_REMOTE_WRITE is not 1",
            Some(_) if uploaded.is_ok() => "; stored in the shared store",
            Some(_) => "",
        };
        self.report.summary(summary, place)?;
        uploaded.map(|()| success)
    }

    fn run_plan(&mut self, plan: &Arc<Plan>, outputs: Option<&mut Outputs>, list_inputs: bool) -> Result<Finished> {
        let (mut inputs, has_files) = (Inputs::default(), outputs.is_some());
        self.report.start_progress(plan.units.len());
        let finished = build(plan, outputs, list_inputs, &mut self.client, |result, events| {
            if let Some(result) = result {
                self.report.advance();
                inputs.files.extend(result.inputs.iter().cloned());
                inputs.searched.extend(result.absent.iter().filter_map(|path| Some(path.parent()?.to_owned())));
            }
            events.iter_mut().try_for_each(|event| match event {
                Event::Built(_) if !has_files && self.report.is_json() => Ok(()),
                // The manifest has it, and here it would come only with some.
                Event::Built(built) => {
                    built.reflection = None;
                    self.report.event(event)
                }
                _ => self.report.event(event),
            })
        })?;
        if list_inputs {
            self.list_inputs(plan, inputs)?;
        }
        Ok(finished)
    }

    fn finish_uploads(&mut self, plan: &Arc<Plan>) -> Result<()> {
        let mut known_losses = 0;
        loop {
            self.client.call(&Request::FinishUploads)?;
            if std::mem::replace(&mut known_losses, self.client.daemons_lost) == known_losses {
                return Ok(());
            }
            // A new daemon knows nothing of the uploads that the last one owed, so it is shown every job again.
            build(plan, None, false, &mut self.client, |_, _| Ok(()))?;
        }
    }

    fn list_inputs(&mut self, plan: &Plan, Inputs { files: mut inputs, searched }: Inputs) -> Result<()> {
        // A new file in a folder may be a new shader or shadow a header. Those above the project would hold too much.
        let own = plan.folder.canonicalize().unwrap_or_default();
        let searched = searched.iter().filter_map(|folder| folder.canonicalize().ok());
        inputs.extend(searched.filter(|folder| !own.starts_with(folder)).map(WirePath));
        let include_dirs = plan.units.iter().flat_map(|unit| &unit.recipe.include_dirs).collect::<BTreeSet<_>>();
        inputs.extend(include_dirs.into_iter().filter(|folder| folder.is_dir()).cloned());
        match &plan.recording {
            Some(file) => inputs.extend([join(&plan.folder, file).into()]),
            None => {
                inputs.extend([plan.folder.clone()].into_iter().chain(Project::file_for(&plan.folder)).map(WirePath))
            }
        }
        let text: Vec<_> = inputs.iter().map(|input| input.to_string_lossy()).collect();
        self.report.result(&json!({ "event": "inputs", "inputs": inputs }), text.join("\n"))
    }

    fn passed_over(&mut self, source: &WirePath, reason: &str) -> Result<()> {
        let json = json!({ "event": "passed_over", "source": source, "reason": reason });
        self.report.result(&json, format_args!("{} is passed over: {reason}", source.display()))
    }

    fn list_jobs(&mut self, plan: &Plan) -> Result<()> {
        for PassedOver { path, reason } in &plan.passed_over {
            self.passed_over(&join(&plan.folder, path).into(), reason)?;
        }
        let mut count = 0;
        for units in plan.units.chunks(256) {
            let explanations = self.explanations(units.iter().map(|unit| unit.job(&plan.folder)).collect())?;
            for (unit, found) in units.iter().zip(explanations) {
                let source = plan.source_path(unit);
                if found.passed_over {
                    self.passed_over(&source, unit.language.reason_to_pass_over())?;
                    continue;
                }
                let path = |&kind| join(&plan.output_dir, &unit.output_name(kind, None)).display().to_string();
                let outputs: Vec<_> = unit.emit.iter().map(path).collect();
                let options = &unit.recipe.options;
                let json = json!({
                    "event": "job", "source": source, "variant": unit.variant.name, "outputs": outputs, "cached": found.cached,
                    "defines": options.defines, "entry": options.entry, "overrides": options.overrides,
                });
                let state = if found.cached { " (cached)" } else { "" };
                let name = shader_name(&source, &found.variant);
                self.report.result(&json, format_args!("{name} -> {}{state}", outputs.join(", ")))?;
                count += 1;
            }
        }
        if self.report.is_json() { Ok(()) } else { self.report.line(format_args!("{count} jobs")) }
    }
}
