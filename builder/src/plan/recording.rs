//! The plan for the commands that the drop-ins recorded.
//!
//! Invariant: a recording can come with a clone. Its commands are only parsed, and the names of their
//! outputs are only wishes, which the [output folder](crate::folder) grants or refuses.

use super::folder::{PassedOver, Plan, check_outputs};
use super::naming::{Naming, Recorded};
use super::unit::Unit;
use crate::folder::real;
use shaderd_commands::{Format, Step, is_standard_stream, recording};
use shaderd_config::{Error, Stack, Variant};
use shaderd_platform::files::is_descriptor;
use shaderd_protocol::model::Emit;
use shaderd_protocol::{BuildSpec, Flags, Recipe};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

impl Plan {
    /// For each output, the last command that wrote it, since a recording only grows.
    pub(super) fn for_outputs_of(file: &Path, spec: &BuildSpec) -> Result<Self, Error> {
        let mut plan = Self::for_recording(file, spec, false)?;
        let mut outputs = HashSet::new();
        for unit in std::mem::take(&mut plan.units).into_iter().rev() {
            match &unit.naming {
                Naming::Recorded(own) if own.output.as_os_str().is_empty() => {
                    plan.passed_over.push(PassedOver::new(unit.source, "its command writes no module to a file"))
                }
                _ if outputs.insert(unit.output_name(unit.emit[0], None)) => plan.units.push(unit),
                _ => {}
            }
        }
        plan.units.reverse();
        check_outputs(&plan.units, &plan.folder)?;
        let sources: HashSet<_> = plan.units.iter().map(|unit| &unit.source).collect();
        let mut added =
            plan.units.iter().flat_map(|unit| unit.emit[1..].iter().map(|&kind| unit.output_name(kind, None)));
        if let Some(source) = added.find(|output| sources.contains(output)) {
            let error = Error::new(&plan.folder.join(source), "--emit would replace this source of a recorded command");
            return Err(error.with_help("leave that kind out, or rename the source"));
        }
        Ok(plan)
    }

    /// Every job of the recording once, whatever became of its output.
    pub(super) fn for_jobs_of(file: &Path, spec: &BuildSpec) -> Result<Self, Error> {
        let (mut plan, mut seen) = (Self::for_recording(file, spec, is_descriptor(file))?, HashSet::new());
        plan.units
            .retain(|unit| seen.insert(format!("{:?}", (unit.job(&plan.folder).source, unit.language, &unit.recipe))));
        Ok(plan)
    }

    fn for_recording(file: &Path, spec: &BuildSpec, may_be_pipe: bool) -> Result<Self, Error> {
        if (Flags { emit: Vec::new(), translation: Vec::new(), ..spec.flags.clone() }).any_given() {
            return Err(Error::new(file, "recorded commands carry their own flags")
                .with_help("leave out the compile flags, but for --emit and those for cross-compiling"));
        }
        if !may_be_pipe && spec.working_dir.join(file).metadata().is_ok_and(|found| !found.is_file()) {
            return Err(Error::new(file, "this is not a regular file").with_help("name what SHADERD_RECORD wrote"));
        }
        let unreadable = |path: &Path, error| Error::new(path, format_args!("cannot be read: {error}"));
        let whole_path = spec.working_dir.join(file);
        let text = std::fs::read_to_string(&whole_path).map_err(|error| unreadable(file, error))?;
        let root = spec.working_dir.join(&*spec.path).canonicalize().map_err(|error| unreadable(&spec.path, error))?;
        let validate = spec.flags.validate.unwrap_or(!spec.settings.skips_validation);

        let (folder, name) = (spec.path.0.clone(), from_root(&whole_path, &root));
        let mut plan = Self { output_dir: folder.clone(), folder, recording: Some(name.clone()), ..Self::default() };
        for call in recording::parse(&text, file, &root, validate)? {
            let reads_stdin = |step: &Step| step.reads_stdin || is_descriptor(&step.job.source);
            let is_piped = call.steps.iter().flatten().any(reads_stdin);
            let reason = call.steps.as_ref().err().map(String::as_str);
            if let Some(reason) = reason.or(is_piped.then_some("it reads standard input")) {
                let reason = format!("the command on line {} cannot be repeated: {reason}", call.line);
                plan.passed_over.push(PassedOver::new(name.clone(), reason));
                // An earlier command would put an older module in the place of this one's.
                if let Some(output) = call.output.as_deref().map(|output| from_root(output, &root)) {
                    plan.units.retain(|unit| !matches!(&unit.naming, Naming::Recorded(own) if own.output == output));
                }
            }
            for step in call.steps.into_iter().flatten().filter(|step| !reads_stdin(step)) {
                plan.links.extend(step.option_files.iter().cloned());
                plan.units.push(unit(step, &root, &spec.flags).map_err(|reason| Error::new(file, reason))?);
            }
        }
        Ok(plan)
    }
}

/// Its variant is named after its output, which is empty where there is none.
fn unit(Step { job, output, format, .. }: Step, root: &Path, flags: &Flags) -> Result<Unit, String> {
    let place = |path: &Path| from_root(&job.recipe.locate(path), root);
    let is_file = |path: &PathBuf| !is_standard_stream(path) && !path.starts_with("/dev");
    let output = output.filter(is_file).map(|path| place(&path)).unwrap_or_default();
    let kind = if format == Format::Binary { job.want[0] } else { Emit::C };

    // The include folders are not the user's own, so what they hold may not be quoted.
    let mut stack = Stack::from(Recipe { quotable: vec![root.into()], ..(*job.recipe).clone() });
    let mut emit = vec![kind];
    if !job.recipe.options.glsl.preprocess_only {
        emit.extend(Emit::ALL.iter().filter(|&other| *other != kind && flags.emit.contains(other)));
        stack = stack.with_flags(&Flags { emit: emit.clone(), validate: None, ..flags.clone() })?;
    }
    Ok(Unit {
        source: place(&job.source),
        variant: Variant { name: output.to_string_lossy().into(), ..Variant::default() }.into(),
        language: job.language,
        recipe: stack.recipe.into(),
        emit: emit.into(),
        naming: Naming::Recorded(Recorded { source: job.source.0.clone(), output, kind, format }.into()),
        may_be_library: false,
        is_in_pipeline: false,
    })
}

/// With no link among its folders, and absolute if it lies outside the root.
fn from_root(path: &Path, root: &Path) -> PathBuf {
    let found = path.parent().zip(path.file_name()).map_or(path.to_owned(), |(folder, name)| real(folder).join(name));
    found.strip_prefix(root).unwrap_or(&found).to_owned()
}
