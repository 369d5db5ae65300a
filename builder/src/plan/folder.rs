//! The plan for a folder or a recording.

use super::pipeline::{Pipeline, pipelines};
use super::unit::{Unit, shader_name};
use super::walk::{Listing, walk};
use crate::folder::check_project_choice;
use shaderd_config::{DEFAULT_OUTPUT, Error, Layer, PROJECT_FILE, Project, join};
use shaderd_platform::files::read_regular;
use shaderd_protocol::model::{Emit, Language};
use shaderd_protocol::watch::{Built, Event, Failed, Removed, Shader};
use shaderd_protocol::{BuildSpec, Job, WirePath};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Plan {
    /// As the user spelled it.
    pub folder: PathBuf,
    pub output_dir: PathBuf,
    pub units: Vec<Unit>,
    pub pipelines: Vec<Pipeline>,
    /// Files and folders left out by ignore files or by `shaderd.toml`.
    pub ignored: usize,
    /// The folders and links whose changes can change this plan, relative to `folder`.
    pub folders: Vec<PathBuf>,
    pub links: Vec<PathBuf>,
    /// Whether files with names that say nothing can be sources.
    pub takes_any_name: bool,
    /// What looks like a mistake, but may not be one.
    pub notices: Vec<String>,
}

/// The outputs whose bytes a builder's listener gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    Nothing,
    /// Those that the output folder lacks.
    Missing,
    All,
}

impl Plan {
    /// Every shader below the folder.
    pub fn for_folder(spec: &BuildSpec) -> Result<Self, Error> {
        let (base, folder) = (&*spec.working_dir, &*spec.path);
        let real = base.join(folder).canonicalize().ok().filter(|real| real.is_dir()).ok_or_else(|| {
            let reason = if base.join(folder).exists() { "this is not a folder" } else { "there is no such folder" };
            Error::new(folder, reason).with_help("name a folder of shaders; `shaderctl compile` takes one file")
        })?;
        let project = Project::find(base, folder)?;
        let output_dir = output_dir(spec, &project)?;
        let real_output = base.join(&output_dir).canonicalize().ok();

        let Listing { mut files, folders, links, mut ignored, inner_projects } =
            walk(&real, real_output.as_deref(), &project)?;
        let mut notices = project.unmatched_patterns(&files);
        ignored += files.extract_if(.., |path| !project.lists(path)).count();
        let overruled = inner_projects.iter().filter(|inner| files.iter().any(|file| file.starts_with(inner)));
        notices.extend(overruled.map(|inner| {
            let file = join(folder, &inner.join(PROJECT_FILE));
            format!("{} has no effect on this build; exclude its folder here, and build that by itself", file.display())
        }));

        let mut units = expand(&project, files, spec)?;
        check_outputs(&units, folder, real_output.is_some_and(|output| output == real))?;
        let (pipelines, takes_any_name) = (pipelines(&project, &mut units)?, project.gives_any_stage());
        let folder = folder.to_owned();
        Ok(Self { folder, output_dir, units, pipelines, ignored, folders, links, takes_any_name, notices })
    }

    /// The jobs of a recording.
    pub fn for_jobs(jobs: Vec<Job>) -> Self {
        let unit = |job: Job| Unit {
            source: job.source.0,
            variant: Default::default(),
            language: job.language,
            recipe: job.recipe,
            emit: job.want.into(),
            may_be_library: job.skip_libraries,
            is_in_pipeline: false,
        };
        Self { folder: ".".into(), units: jobs.into_iter().map(unit).collect(), ..Self::default() }
    }

    /// Dealt in turn, so that the variants of a costly shader are spread too. That parts a pipeline's stages.
    pub fn share(self, share: usize, shares: usize) -> Self {
        Self { units: self.units.into_iter().skip(share).step_by(shares).collect(), pipelines: Vec::new(), ..self }
    }

    pub fn job(&self, place: usize, delivery: Delivery) -> Job {
        let unit = &self.units[place];
        let mut job = unit.job(&self.folder);
        match delivery {
            Delivery::Nothing => job.want.clear(),
            Delivery::Missing => {
                let present = |kind| read_regular(&self.output_dir.join(unit.output_name(kind, None))).ok();
                // A C header is made from the SPIR-V, whose bytes it needs every time.
                let kinds = job.want.iter().filter(|&&kind| kind != Emit::Spirv || !unit.emit.contains(&Emit::C));
                job.have = kinds.filter_map(|&kind| Some((kind, blake3::hash(&present(kind)?)))).collect();
                job.reflect_changes = true;
            }
            Delivery::All => {}
        }
        if delivery == Delivery::All || unit.is_in_pipeline {
            job.want.push(Emit::Reflection);
            job.have.retain(|(kind, _)| *kind != Emit::Reflection);
        }
        job
    }

    pub fn source_path(&self, unit: &Unit) -> WirePath {
        join(&self.folder, &unit.source).into()
    }

    /// Spells an event's paths from the working folder.
    pub fn spell(&self, event: &mut Event) {
        let (source, output) = match event {
            Event::Built(Built { source, output, .. }) | Event::Removed(Removed { source, output, .. }) => {
                (source, Some(output))
            }
            Event::Failed(Failed { source, .. }) | Event::Recovered(Shader { source, .. }) => (source, None),
            _ => return,
        };
        source.0 = join(&self.folder, source);
        output.into_iter().for_each(|output| output.0 = self.output_dir.join(&output.0));
    }
}

fn output_dir(spec: &BuildSpec, project: &Project) -> Result<PathBuf, Error> {
    if let Some(out) = &spec.out {
        return Ok(out.0.clone());
    }
    let named = project.output.as_deref().filter(|_| project.prefix.as_os_str().is_empty());
    let output = join(&spec.path, named.unwrap_or(Path::new(DEFAULT_OUTPUT)));
    check_project_choice(&spec.working_dir.join(&output), &spec.working_dir.join(&*spec.path))
        .map_err(|reason| Error::new(&output, reason))?;
    Ok(output)
}

pub(super) fn expand(project: &Project, files: Vec<PathBuf>, spec: &BuildSpec) -> Result<Vec<Unit>, Error> {
    let files: Vec<_> = files.into_iter().map(|path| (project.groups_of(&path), path)).collect();
    project.check_variant_count(files.iter().flat_map(|(groups, _)| groups), spec.settings.limits.variants)?;
    let flagged = Layer::from(&spec.flags);

    // Files in the same groups share their recipes.
    let mut shared: HashMap<Vec<usize>, Vec<Unit>> = HashMap::new();
    let mut units = Vec::new();
    for (groups, source) in files {
        if !shared.contains_key(&groups) {
            let stack = project.stack(&groups, spec);
            let variants = project.variants(&groups).into_iter().map(|variant| {
                if let Some(axis) = flagged.axes().find(|axis| variant.layer.axes().any(|own| own == *axis)) {
                    let (axis, name) = (axis.name(), &variant.name);
                    let reason =
                        format!("`{axis}` is set both by a flag and by the variant `{name}`, whose name would mislead");
                    return Err(Error::new(&source, reason).with_help("leave the flag out, or use `shaderctl compile`"));
                }
                Unit::new(&source, variant, stack.clone(), &spec.flags)
            });
            shared.insert(groups.clone(), variants.collect::<Result<_, _>>()?);
        }
        let language = Language::of_source(&source);
        units.extend(shared[&groups].iter().map(|unit| Unit { source: source.clone(), language, ..unit.clone() }));
    }
    Ok(units)
}

fn check_outputs(units: &[Unit], folder: &Path, beside_sources: bool) -> Result<(), Error> {
    let is_source_kind = |kind: &&Emit| matches!(kind, Emit::Assembly | Emit::Glsl | Emit::Wgsl);
    if beside_sources && let Some(kind) = units.iter().flat_map(|unit| unit.emit.iter()).find(is_source_kind) {
        let error = Error::new(folder, format_args!("{kind} outputs beside the sources would be taken for sources"));
        return Err(error.with_help("name another output folder"));
    }
    // Without variants, each source's own path keeps its outputs apart.
    if units.chunk_by(|a, b| a.source == b.source).all(|same| same.len() == 1 && same[0].variant.name.is_empty()) {
        return Ok(());
    }
    let mut writers = HashMap::new();
    for (unit, &kind) in units.iter().flat_map(|unit| unit.emit.iter().map(move |kind| (unit, kind))) {
        if let Some(other) = writers.insert(unit.output_name(kind, None), unit) {
            return Err(collision(folder, other, unit, &unit.output_name(kind, None)));
        }
    }
    Ok(())
}

pub fn collision(folder: &Path, first: &Unit, second: &Unit, output: &Path) -> Error {
    let [one, other] = [first, second].map(|unit| shader_name(&unit.source, &unit.variant.name));
    let reason = format_args!("{one} and {other} would both write {}", output.display());
    Error::new(&join(folder, &second.source), reason).with_help("rename a variant or an entry point")
}
