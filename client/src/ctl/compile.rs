//! `shaderctl compile`.

use super::arguments::{Compile, Reading, SourceLanguage};
use super::outputs::{change_from, hex};
use super::report::Format;
use super::{App, Success};
use crate::error::{Error, Result};
use crate::files::{depfile, is_standard_stream, read_regular, read_source, write_named};
use shaderd_config::{Plan, Unit, c_header};
use shaderd_protocol::model::{Emit, Language};
use shaderd_protocol::watch::{Built, Failed, Summary};
use shaderd_protocol::{Change, Job, JobResult};
use std::path::{Path, PathBuf};

impl App {
    /// The job for one file, which is read here since it may be a pipe.
    pub(super) fn single_job(&self, file: &Path, reading: &Reading, emit: Option<Emit>) -> Result<(Unit, Job)> {
        let mut flags = self.flags(reading.flags.clone())?;
        flags.emit.extend(emit);
        let content =
            read_source(file, self.client.settings.request.limits.source_bytes).map_err(Error::file("read", file))?;
        let mut unit = Plan::single(
            if is_standard_stream(file) { Path::new("<stdin>") } else { file },
            self.plan_options(&flags),
        )?;
        unit.language = match (reading.language, unit.language) {
            (Some(SourceLanguage::Glsl), Language::Glsl(stage)) => Language::Glsl(stage),
            (Some(SourceLanguage::Glsl), _) => Language::Glsl(None),
            (Some(SourceLanguage::Wgsl), _) => Language::Wgsl,
            (Some(SourceLanguage::Spvasm), _) => Language::Assembly,
            (Some(SourceLanguage::Spirv), _) => Language::Binary,
            (None, by_name) => by_name,
        };
        let job = Job { content: Some(content.into()), skip_libraries: false, ..unit.job(Path::new(".")) };
        Ok((unit, job))
    }

    pub(super) fn compile(&mut self, arguments: Compile) -> Result<Success> {
        let (unit, job) = self.single_job(&arguments.file, &arguments.reading, None)?;
        if is_standard_stream(&arguments.output) && self.report.format != Format::Human {
            return Err("standard output cannot carry both the shader and a report; name a file with -o"
                .to_owned()
                .into());
        }
        let result = self.client.compile(Job { list_inputs: arguments.depfile.is_some(), ..job })?;
        let files: Vec<_> = unit.files(&result.outputs).collect();
        let is_alone = files.len() == 1 && unit.emit.len() == 1;
        if is_standard_stream(&arguments.output) && !is_alone && !files.is_empty() {
            return Err(
                "standard output cannot carry several outputs; name a file with -o, or pick one with --emit or --entry"
                    .to_owned()
                    .into(),
            );
        }
        let path_of = |kind, entry: Option<&str>| {
            if is_alone { arguments.output.clone() } else { one_of_several(&arguments.output, &unit, kind, entry) }
        };
        let paths: Vec<_> = files.iter().map(|(_, kind, output)| path_of(*kind, output.entry.as_deref())).collect();

        // First, so that no new output ever stands beside an old list of its inputs.
        if let Some(path) = arguments.depfile.as_ref().filter(|_| !result.has_errors()) {
            write_depfile(path, &paths, &result, &arguments.file).map_err(Error::file("write", path))?;
        }
        let mut warnings = if result.has_errors() { Vec::new() } else { result.diagnostics.clone() };
        for ((_, target, output), path) in files.into_iter().zip(paths) {
            let bytes = output.bytes.as_deref().map_or(&[][..], Vec::as_slice);
            let name = if is_standard_stream(&path) { &unit.source } else { &path }.file_name().unwrap_or_default();
            let name = if is_standard_stream(&path) { Path::new(name).with_added_extension("h") } else { name.into() };
            let header = (target == Emit::C).then(|| c_header(&name, bytes).into_bytes());
            let bytes = header.as_deref().unwrap_or(bytes);
            let change = match self.report.is_json().then(|| read_regular(&path)).flatten() {
                Some(old) if old == bytes => Change::None,
                Some(old) => change_from(old, target, &hex(result.interface), &mut self.client)?,
                None => Change::New,
            };
            write_named(&path, bytes).map_err(Error::file("write", &path))?;
            self.report.built(Built {
                source: (&unit.source).into(),
                variant: String::new(),
                target,
                entry: output.entry.clone(),
                output: path.into(),
                hash: header.as_deref().map_or(output.hash, blake3::hash).to_string(),
                change,
                diagnostics: std::mem::take(&mut warnings),
                caveats: result.caveats,
                reflection: None,
                bytes: Vec::new(),
            })?;
        }

        let mut summary = Summary::default();
        summary.count(&result);
        if summary.failed > 0 {
            self.report.failed(Failed {
                source: unit.source.into(),
                variant: String::new(),
                diagnostics: result.diagnostics,
            })?;
        }
        let success = summary.failed == 0;
        if self.report.is_json() { self.report.summary(summary, "") } else { self.report.caveats(&summary) }?;
        Ok(success)
    }
}

/// `sky.spv` with `--emit spirv,msl` gives `sky.spv` and `sky.metal`.
fn one_of_several(named: &Path, unit: &Unit, kind: Emit, entry: Option<&str>) -> PathBuf {
    let has_own_extension =
        unit.emit.iter().any(|kind| named.extension().is_some_and(|found| found == kind.extension()));
    let stem = if has_own_extension { named.with_extension("") } else { named.to_owned() };
    Unit { source: stem, ..unit.clone() }.output_name(kind, entry)
}

fn write_depfile(path: &Path, outputs: &[PathBuf], result: &JobResult, source: &Path) -> std::io::Result<()> {
    let targets = outputs.iter().map(|output| depfile::escape(output)).collect::<std::io::Result<Vec<_>>>()?;
    let inputs = result.inputs.iter().skip(usize::from(is_standard_stream(source))).map(|input| &**input);
    let project_file = Plan::project_file(&Path::new(".").join(source).with_file_name(""));
    let inputs = inputs.chain(project_file.as_deref());
    write_named(path, &depfile::rule(&targets.join(&b' '), inputs)?)
}
