//! `shaderctl build`.

use super::arguments::Build;
use super::outputs::Outputs;
use super::report::{Reporter, shader_name};
use super::{App, Success};
use crate::error::Result;
use crate::files::{Entry, OutputFolder, read_regular};
use serde_json::json;
use shaderd_config::{Plan, Unit};
use shaderd_protocol::model::{Emit, Language};
use shaderd_protocol::watch::{Built, Failed, Summary};
use shaderd_protocol::{Change, Job, JobResult, Message, WirePath};
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// What a build has gathered so far.
struct Progress<'a> {
    plan: &'a Plan,
    outputs: Outputs,
    summary: Summary,
    written: usize,
    unwritable: usize,
    /// The hash of each unit's reflection, by its place in the plan.
    reflections: Vec<Option<String>>,
    failed: HashSet<usize>,
    inputs: BTreeSet<WirePath>,
}

impl App {
    pub(super) fn build(&mut self, arguments: Build) -> Result<Success> {
        let flags = self.flags(arguments.folder.flags)?;
        let plan = Plan::for_folder(&arguments.folder.path, arguments.out.as_deref(), self.plan_options(&flags))?;
        if arguments.dry_run {
            return self.list_jobs(&plan).map(|()| true);
        }
        plan.doubts.iter().try_for_each(|doubt| self.report.notice(doubt))?;
        let folder = OutputFolder::new(plan.output_dir.clone(), arguments.out.is_none().then(|| plan.folder.clone()));
        let mut progress = Progress {
            plan: &plan,
            outputs: Outputs::new(folder, plan.folder.clone(), self.report.is_json().then(|| self.client.sibling())),
            summary: Summary { passed_over: plan.ignored, ..Summary::default() },
            written: 0,
            unwritable: 0,
            reflections: vec![None; plan.units.len()],
            failed: HashSet::new(),
            inputs: BTreeSet::new(),
        };
        self.report.start_progress(plan.units.len());
        let make_job = |index: usize| Job { list_inputs: arguments.list_inputs, ..job_for(&plan, &plan.units[index]) };
        self.client
            .compile_all(plan.units.len(), make_job, |index, result| progress.take(index, result, &mut self.report))?;

        let is_saved = progress.failed.is_empty() && progress.outputs.manifest.is_saved(&progress.outputs.folder);
        if !is_saved || !plan.pipelines.is_empty() {
            self.complete_manifest(&mut progress)?;
            let known = &progress.outputs.manifest.reflections;
            let reflection = |unit: usize| Some(known.get(progress.reflections[unit].as_ref()?)?.get());
            for pipeline in &plan.pipelines {
                progress.summary.failed += self.check_pipeline(&plan, pipeline, reflection)?;
            }
            progress.outputs.manifest.save(&mut progress.outputs.folder)?;
        }
        if arguments.list_inputs {
            self.list_inputs(&plan, progress.inputs)?;
        }
        let (summary, written) = (progress.summary, progress.written);
        // The process is about to end, and freeing these piece by piece is a tenth of a build with nothing to do.
        std::mem::forget((progress.outputs.manifest, progress.reflections));
        if summary.compiled + summary.cached + summary.failed == 0 {
            self.report.notice(&format!(
                "found no shader below {}; `build --dry-run` lists what was passed over",
                plan.folder.display()
            ))?;
        }
        let success = summary.failed == 0;
        let summary = Summary { out: Some((&plan.output_dir).into()), ..summary };
        self.report.summary(summary, format_args!("; {written} written to {}", plan.output_dir.display()))?;
        match progress.unwritable {
            0 => Ok(success),
            count => Err(format!("{count} of the outputs could not be written").into()),
        }
    }

    /// Adds the outputs that failed shaders left, and the reflection of those that did not change.
    fn complete_manifest(&mut self, progress: &mut Progress) -> Result<()> {
        let Progress { plan, outputs, reflections, failed, .. } = progress;
        let failed: HashSet<_> =
            failed.iter().map(|&index| (&plan.units[index].source, &plan.units[index].variant)).collect();
        outputs.carry_over(|entry| failed.contains(&(&entry.source.0, &entry.variant)));
        let manifest = &mut outputs.manifest;

        let by_hash = reflections.iter().enumerate().filter_map(|(index, hash)| Some((hash.as_ref()?, index)));
        let lacking: BTreeMap<_, _> = by_hash.filter(|(hash, _)| !manifest.reflections.contains_key(*hash)).collect();
        let lacking: Vec<_> = lacking.into_values().collect();
        let make_job =
            |place: usize| Job { want: vec![Emit::Reflection], ..plan.units[lacking[place]].job(&plan.folder) };
        self.client.compile_all(lacking.len(), make_job, |_, result| {
            if let Some(json) = result.bytes(Emit::Reflection) {
                manifest.add_reflection(blake3::hash(json).to_string(), json);
            }
            Ok(())
        })
    }

    fn list_inputs(&mut self, plan: &Plan, mut inputs: BTreeSet<WirePath>) -> Result<()> {
        // The folders too, since a new file in one may be a new shader or shadow a header.
        let include_dirs = plan.units.iter().flat_map(|unit| &unit.recipe.include_dirs).collect::<BTreeSet<_>>();
        inputs.extend(include_dirs.into_iter().filter(|folder| folder.is_dir()).cloned());
        inputs.extend([plan.folder.clone()].into_iter().chain(Plan::project_file(&plan.folder)).map(WirePath));
        let text: Vec<_> = inputs.iter().map(|input| input.to_string_lossy()).collect();
        self.report.result(&json!({ "event": "inputs", "inputs": inputs }), text.join("\n"))
    }

    fn list_jobs(&mut self, plan: &Plan) -> Result<()> {
        let mut count = 0;
        for units in plan.units.chunks(256) {
            let explanations = self.explanations(units.iter().map(|unit| unit.job(&plan.folder)).collect())?;
            for (unit, found) in units.iter().zip(explanations) {
                if found.passed_over {
                    let reason = if unit.language == Language::Wgsl {
                        "it has no entry point"
                    } else {
                        "nothing names its stage"
                    };
                    let text = format_args!("{} is passed over: {reason}", found.source.display());
                    self.report.result(&json!({ "event": "passed_over", "source": found.source }), text)?;
                    continue;
                }
                let outputs: Vec<_> = unit
                    .emit
                    .iter()
                    .map(|&kind| plan.output_dir.join(unit.output_name(kind, None)).display().to_string())
                    .collect();
                let options = &unit.recipe.options;
                let json = json!({
                    "event": "job", "source": found.source, "variant": unit.variant, "outputs": outputs, "cached": found.cached,
                    "defines": options.defines, "entry": options.entry, "overrides": options.overrides,
                });
                let state = if found.cached { " (cached)" } else { "" };
                self.report.result(
                    &json,
                    format_args!("{} -> {}{state}", shader_name(&found.source, &unit.variant), outputs.join(", ")),
                )?;
                count += 1;
            }
        }
        if self.report.is_json() { Ok(()) } else { self.report.line(format_args!("{count} jobs")) }
    }
}

/// Tells the daemon what is in the output folder, so that it sends only what differs.
fn job_for(plan: &Plan, unit: &Unit) -> Job {
    let present =
        |&kind: &Emit| Some(blake3::hash(&read_regular(&plan.output_dir.join(unit.output_name(kind, None)))?));
    // A C header is made from the SPIR-V, whose bytes it needs every time.
    let comparable =
        unit.emit.iter().filter(|&&kind| kind != Emit::C && (kind != Emit::Spirv || !unit.emit.contains(&Emit::C)));
    let have = comparable.filter_map(|kind| Some((*kind, present(kind)?))).collect();
    Job { have, reflect_changes: true, ..unit.job(&plan.folder) }
}

impl Progress<'_> {
    fn take(&mut self, index: usize, mut result: JobResult, report: &mut Reporter) -> Result<()> {
        let (plan, unit) = (self.plan, &self.plan.units[index]);
        self.inputs.extend(result.inputs.drain(..));
        // A new file in one of these folders may shadow a header. Those above the project would hold too much.
        let searched = result.absent.iter().filter_map(|path| path.parent()?.canonicalize().ok());
        self.inputs.extend(
            searched
                .filter(|folder| !plan.folder.canonicalize().is_ok_and(|own| own.starts_with(folder)))
                .map(WirePath),
        );
        report.advance();
        let reflection = result.output(Emit::Reflection).map(|output| output.hash.to_hex().to_string());
        if let (Some(hash), Some(json)) = (&reflection, result.bytes(Emit::Reflection)) {
            self.outputs.manifest.add_reflection(hash.clone(), json);
        }

        let mut write_errors = Vec::new();
        for file in unit.files(&result) {
            let entry = Entry {
                source: (&unit.source).into(),
                variant: unit.variant.clone(),
                target: file.kind,
                entry: file.entry.clone(),
                file: (&file.name).into(),
                hash: file.hash.to_hex().to_string(),
                interface: file.interface.to_hex().to_string(),
                reflection: reflection.clone().unwrap_or_default(),
            };
            // Entry points' names join the file's only now, too late for the plan to have seen this.
            if let Some(other) = self.outputs.manifest.entries.get(file.name.as_os_str()) {
                let [one, other] = [&entry, other].map(|entry| shader_name(&entry.source, &entry.variant));
                return Err(format!(
                    "{one} and {other} would both write {}; rename a variant or an entry point",
                    file.name.display()
                )
                .into());
            }
            let change = match self.outputs.place(entry, file.bytes.as_deref()) {
                Ok(change) => change,
                Err(error) => {
                    write_errors.push(Message::error(plan.source_path(unit).0, error.to_string()));
                    continue;
                }
            };
            self.written += usize::from(change != Change::None);
            if report.is_json() || !file.warnings.is_empty() {
                report.built(Built {
                    source: plan.source_path(unit),
                    output: plan.output_dir.join(&file.name).into(),
                    ..file.event(unit, change)
                })?;
            }
        }
        self.unwritable += write_errors.len();
        result.diagnostics.extend(write_errors);
        self.summary.count(&result);
        self.reflections[index] = reflection;
        if result.has_errors() {
            self.failed.insert(index);
            report.failed(Failed {
                source: plan.source_path(unit),
                variant: unit.variant.clone(),
                diagnostics: result.diagnostics,
            })?;
        }
        Ok(())
    }
}
