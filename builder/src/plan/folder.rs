//! The plan for a folder or a recording.

use super::naming::Naming;
use super::pipeline::{Pipeline, pipelines};
use super::unit::{Unit, shader_name};
use super::walk::{Listing, walk};
use crate::folder::check_project_choice;
use shaderd_config::{DEFAULT_OUTPUT, Error, Layer, PROJECT_FILE, Project, join};
use shaderd_platform::files::read_regular;
use shaderd_protocol::model::{Emit, Language};
use shaderd_protocol::watch::{Built, Event, Failed, Removed, Shader};
use shaderd_protocol::{BuildSpec, Job, WirePath};
use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Plan {
    /// As the user spelled it.
    pub folder: PathBuf,
    pub output_dir: PathBuf,
    pub units: Vec<Unit>,
    pub pipelines: Vec<Pipeline>,
    /// Where the units come from, if not from the folder. It is relative to `folder`, which is its checkout.
    pub recording: Option<PathBuf>,
    pub passed_over: Vec<PassedOver>,
    /// The folders and links whose changes can change this plan, relative to `folder`.
    pub folders: Vec<PathBuf>,
    pub links: Vec<PathBuf>,
    /// Whether files with names that say nothing can be sources.
    pub takes_any_name: bool,
    /// What looks like a mistake, but may not be one.
    pub notices: Vec<String>,
}

/// A file that looks like a shader, or a whole folder, for which there is no unit.
pub struct PassedOver {
    /// Relative to the planned folder.
    pub path: PathBuf,
    pub reason: Cow<'static, str>,
}

impl PassedOver {
    pub(super) fn new(path: PathBuf, reason: impl Into<Cow<'static, str>>) -> Self {
        Self { path, reason: reason.into() }
    }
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
    pub fn new(spec: &BuildSpec) -> Result<Self, Error> {
        spec.commands.as_ref().map_or_else(|| Self::for_folder(spec), |file| Self::for_outputs_of(file, spec))
    }

    /// For filling the cache, which writes no outputs.
    pub fn to_warm(spec: &BuildSpec) -> Result<Self, Error> {
        spec.commands.as_ref().map_or_else(|| Self::for_folder(spec), |file| Self::for_jobs_of(file, spec))
    }

    /// Every shader below the folder.
    fn for_folder(spec: &BuildSpec) -> Result<Self, Error> {
        let (base, folder) = (&*spec.working_dir, &*spec.path);
        let real = base.join(folder).canonicalize().ok().filter(|real| real.is_dir()).ok_or_else(|| {
            let reason = if base.join(folder).exists() { "this is not a folder" } else { "there is no such folder" };
            Error::new(folder, reason).with_help("name a folder of shaders; `shaderctl compile` takes one file")
        })?;
        let project = Project::find(base, folder)?;
        let output_dir = output_dir(spec, &project)?;
        let real_output = base.join(&output_dir).canonicalize().ok();

        let Listing { mut files, folders, links, mut passed_over, inner_projects } =
            walk(&real, real_output.as_deref(), &project)?;
        let mut notices = project.unmatched_patterns(&files);
        let unlisted = files.extract_if(.., |path| !project.lists(path));
        passed_over.extend(unlisted.map(|path| PassedOver::new(path, "`sources` in shaderd.toml does not list it")));
        let overruled = inner_projects.iter().filter(|inner| files.iter().any(|file| file.starts_with(inner)));
        notices.extend(overruled.map(|inner| {
            let file = join(folder, &inner.join(PROJECT_FILE));
            format!("{} has no effect on this build; exclude its folder here, and build that by itself", file.display())
        }));

        let mut units = expand(&project, files, spec)?;
        let needs_opengl = |unit: &mut Unit| {
            unit.language == Language::Glsl(None)
                && Language::of(&unit.source).is_none()
                && !project.gives_stage(&unit.source)
        };
        let mut for_opengl: Vec<_> = units.extract_if(.., needs_opengl).map(|unit| unit.source).collect();
        for_opengl.dedup();
        let reason = "a name like this is a stage only with --target-env=opengl, or in a group that has a `stage`";
        passed_over.extend(for_opengl.into_iter().map(|path| PassedOver::new(path, reason)));
        if real_output.is_some_and(|output| output == real) {
            check_beside_sources(&units, folder)?;
        }
        check_outputs(&units, folder)?;
        let (pipelines, takes_any_name) = (pipelines(&project, &mut units)?, project.gives_any_stage());
        let folder = folder.to_owned();
        Ok(Self {
            folder,
            output_dir,
            units,
            pipelines,
            recording: None,
            passed_over,
            folders,
            links,
            takes_any_name,
            notices,
        })
    }

    /// What an error in planning is reported for.
    pub(crate) fn origin(&self) -> Shader {
        Shader::new(self.recording.as_deref().unwrap_or(PROJECT_FILE.as_ref()), "")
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
        output.into_iter().for_each(|output| output.0 = join(&self.output_dir, output));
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
        units.extend(shared[&groups].iter().map(|unit| {
            let language = Language::of_source(&source, unit.recipe.options.target_env);
            Unit { source: source.clone(), language, ..unit.clone() }
        }));
    }
    Ok(units)
}

fn check_beside_sources(units: &[Unit], folder: &Path) -> Result<(), Error> {
    let is_source_kind = |kind: &&Emit| matches!(kind, Emit::Assembly | Emit::Glsl | Emit::Wgsl);
    if let Some(kind) = units.iter().flat_map(|unit| unit.emit.iter()).find(is_source_kind) {
        let error = Error::new(folder, format_args!("{kind} outputs beside the sources would be taken for sources"));
        return Err(error.with_help("name another output folder"));
    }
    Ok(())
}

pub(super) fn check_outputs(units: &[Unit], folder: &Path) -> Result<(), Error> {
    let is_plain = |unit: &Unit| unit.variant.name.is_empty() && unit.naming == Naming::AfterSource;
    // Without variants, each source's own path keeps its outputs apart.
    if units.chunk_by(|a, b| a.source == b.source).all(|same| same.len() == 1 && is_plain(&same[0])) {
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
    Error::new(&join(folder, &second.source), reason).with_help(match second.naming {
        Naming::AfterSource => "rename a variant or an entry point",
        Naming::Template(_) => "add {name}, {dir} or {variant} to the template for output names",
        Naming::Recorded(_) => "rename one command's output, or leave out --emit",
    })
}
