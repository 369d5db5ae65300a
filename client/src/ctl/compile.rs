//! `shaderctl compile`.

use super::app::{App, Success};
use super::arguments::{Compile, Reading};
use super::diagnostics::Format;
use crate::depfile;
use crate::files::{is_standard_stream, read_source, write_named};
use shaderd_builder::{Daemon, Error, Naming, Result, Unit, change, single_unit};
use shaderd_config::Project;
use shaderd_platform::files::{file_id, read_regular};
use shaderd_protocol::model::Emit;
use shaderd_protocol::watch::{Event, Summary};
use shaderd_protocol::{Job, JobResult};
use std::path::{Path, PathBuf};

impl App {
    /// The job for one file, which is read here since it may be a pipe.
    pub(super) fn single_job(&self, file: &Path, reading: &Reading, emit: Option<Emit>) -> Result<(Unit, Job)> {
        let name = if is_standard_stream(file) { Path::new("<stdin>") } else { file };
        let mut spec = self.spec(name, None, reading.flags.clone())?;
        spec.flags.emit.extend(emit);
        let content = read_source(file, spec.settings.limits.source_bytes).map_err(Error::file("read", file))?;
        let mut unit = single_unit(&spec, reading.variant.as_deref())?;
        unit.naming = Naming::AfterSource;
        // Where the two agree, the file's name may say more, such as a stage.
        unit.language = reading.language.filter(|named| named.name() != unit.language.name()).unwrap_or(unit.language);
        let job = Job { content: Some(content.into()), skip_libraries: false, ..unit.job(Path::new(".")) };
        Ok((unit, job))
    }

    pub(super) fn compile(&mut self, arguments: Compile) -> Result<Success> {
        let kind_by_name = Emit::ALL.iter().copied().find(|kind| has_extension_of(&arguments.output, *kind));
        let emit = kind_by_name.filter(|_| arguments.reading.flags.emit.is_empty());
        let (unit, job) = self.single_job(&arguments.file, &arguments.reading, emit)?;
        if is_standard_stream(&arguments.output) && self.report.format != Format::Human {
            return Err("standard output cannot carry both the shader and a report; name a file with -o".into());
        }
        let mut result = self.client.compile(Job { list_inputs: true, ..job })?;
        result.inputs.retain(|input| !is_standard_stream(&arguments.file) || **input != unit.source);
        // Make would take a rule for done if some of its outputs were new.
        if !result.has_errors() || arguments.depfile.is_none() {
            self.deliver(&unit, &result, &arguments)?;
        }

        let mut summary = Summary::default();
        summary.count(&result);
        if summary.failed > 0 {
            self.report.failures(&unit.shader(), &result.diagnostics)?;
        }
        let success = summary.failed == 0;
        if self.report.is_json() { self.report.summary(summary, "") } else { self.report.caveats(&summary) }?;
        Ok(success)
    }

    fn deliver(&mut self, unit: &Unit, result: &JobResult, arguments: &Compile) -> Result<()> {
        let (named, to_stdout) = (&arguments.output, is_standard_stream(&arguments.output));
        let is_alone = unit.emit.len() == 1 && result.outputs.iter().all(|output| output.entry.is_none());
        if to_stdout && !is_alone {
            return Err(
                "standard output cannot carry several outputs; name a file with -o, or pick one with --emit or --entry"
                    .into(),
            );
        }
        // `sky.spv` with `--emit spirv,msl` gives `sky.spv` and `sky.metal`. A C header's array is named after the file.
        let has_own_extension = unit.emit.iter().any(|kind| has_extension_of(named, *kind));
        let stem = if has_own_extension { named.with_extension("") } else { named.clone() };
        let stem = if to_stdout { &unit.source } else { &stem };
        let source = arguments.embed_as.clone().filter(|_| is_alone);
        let source = source.unwrap_or_else(|| stem.file_name().unwrap_or_default().into());
        let files = Unit { source, variant: Default::default(), ..unit.clone() }.built(result);
        let paths: Vec<_> = files
            .iter()
            .map(|file| if is_alone { named.clone() } else { named.with_file_name(&*file.output) })
            .collect();
        paths.iter().chain(&arguments.depfile).try_for_each(|path| refuse_input(path, result))?;

        if let Some(path) = arguments.depfile.as_ref().filter(|path| paths.contains(path)) {
            return Err(format!("{} cannot be both an output and the dependency file", path.display()).into());
        }

        // First, so that no new output ever stands beside an old list of its inputs.
        if let Some(path) = &arguments.depfile {
            write_depfile(path, &paths, result, &arguments.file).map_err(Error::file("write", path))?;
        }
        for (mut built, path) in files.into_iter().zip(paths) {
            if let Some(Ok(old)) = self.report.is_json().then(|| read_regular(&path)) {
                built.change = change::since_file(old, &built, &mut self.client)?;
            }
            write_named(&path, &std::mem::take(&mut built.bytes)).map_err(Error::file("write", &path))?;
            (built.source.0, built.variant, built.output.0) = (unit.source.clone(), unit.variant.name.clone(), path);
            self.report.event(&Event::Built(built))?;
        }
        Ok(())
    }
}

fn has_extension_of(path: &Path, kind: Emit) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(kind.extension()))
}

fn refuse_input(output: &Path, result: &JobResult) -> Result<()> {
    let id = file_id(output).filter(|_| output.is_file());
    match id.is_some() && result.inputs.iter().any(|input| file_id(input) == id) {
        true => Err(format!("{} is one of the shader's own inputs; name another output", output.display()).into()),
        false => Ok(()),
    }
}

fn write_depfile(path: &Path, outputs: &[PathBuf], result: &JobResult, source: &Path) -> std::io::Result<()> {
    let targets = outputs.iter().map(|output| depfile::escape(output)).collect::<std::io::Result<Vec<_>>>()?;
    let project_file = Project::file_for(&Path::new(".").join(source).with_file_name(""));
    let inputs = result.inputs.iter().map(|input| &**input).chain(project_file.as_deref());
    write_named(path, &depfile::rule(&targets.join(&b' '), inputs)?)
}
