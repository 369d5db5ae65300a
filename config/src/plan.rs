//! From a folder, its `shaderd.toml` and the flags to the list of jobs.

use crate::document::Error;
use crate::layer::{Stack, join};
use crate::naming::language_or_glsl;
use crate::pipelines::{Pipeline, pipelines};
use crate::project::{DEFAULT_OUTPUT, Group, PROJECT_FILE, Project};
use crate::unit::Unit;
use crate::variants::Variant;
use crate::walk::{Listing, walk};
use shaderd_protocol::model::Emit;
use shaderd_protocol::{Flags, WirePath};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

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
    pub doubts: Vec<String>,
}

/// What, beside the files, decides a plan.
#[derive(Clone, Copy)]
pub struct PlanOptions<'a> {
    /// What relative paths are relative to.
    pub working_dir: &'a Path,
    pub flags: &'a Flags,
    pub validate_by_default: bool,
    pub max_variants: u64,
}

impl Plan {
    /// Every shader below `folder`.
    pub fn for_folder(folder: &Path, out: Option<&Path>, options: PlanOptions) -> Result<Self, Error> {
        let base = options.working_dir;
        let real = base.join(folder).canonicalize().ok().filter(|real| real.is_dir()).ok_or_else(|| {
            Error::new(
                folder,
                if base.join(folder).exists() { "this is not a folder" } else { "there is no such folder" },
            )
            .with_help("name a folder of shaders; `shaderctl compile` takes one file")
        })?;
        let project = Project::find(base, folder)?;
        let output_dir = output_dir(folder, &real, out, &project, base)?;
        let real_output = base.join(&output_dir).canonicalize().ok();

        // A group that names a stage makes shaders of the files that it lists, whatever their names.
        let has_stage = |group: &Group| group.layer.stage.is_some();
        let has_staged_group = project.groups.iter().any(has_stage);
        let takes_any_name = |path: &Path| {
            has_staged_group && project.groups_of(path).into_iter().any(|index| has_stage(&project.groups[index]))
        };
        let excludes = |path: &Path| project.exclude.is_match(project.prefix.join(path));
        let Listing { mut files, folders, links, mut ignored, inner_projects } =
            walk(&real, real_output.as_deref(), &takes_any_name, &excludes)?;
        let mut doubts = project.unmatched_patterns(&files);
        ignored += files.extract_if(.., |path| !project.takes(path)).count();

        let overruled = inner_projects.iter().filter(|inner| files.iter().any(|file| file.starts_with(inner)));
        doubts.extend(overruled.map(|inner| {
            let file = join(folder, &inner.join(PROJECT_FILE));
            format!("{} has no effect on this build; exclude its folder here, and build that by itself", file.display())
        }));

        let units = expand(&project, files, options)?;
        check_outputs(&units, folder, real_output.is_some_and(|output| output == real))?;
        Ok(Self {
            folder: folder.to_owned(),
            output_dir,
            pipelines: pipelines(&project, &units)?,
            units,
            ignored,
            folders,
            links,
            takes_any_name: has_staged_group,
            doubts,
        })
    }

    pub fn source_path(&self, unit: &Unit) -> WirePath {
        join(&self.folder, &unit.source).into()
    }

    /// The `shaderd.toml` in force for `folder`, whether or not it can be read.
    pub fn project_file(folder: &Path) -> Option<PathBuf> {
        Project::locate(&folder.canonicalize().ok()?).map(|(_, path)| path)
    }

    /// The variants that `build` makes of one file. Their source is `file` itself.
    pub fn variants_of(file: &Path, options: PlanOptions) -> Result<Vec<Unit>, Error> {
        let (project, name) = project_of(file, options.working_dir)?;
        let units = expand(&project, vec![name], options)?;
        Ok(units.into_iter().map(|unit| Unit { source: file.to_owned(), ..unit }).collect())
    }

    /// One file as it is, with its project's options and what the flags alone ask to emit.
    pub fn single(file: &Path, options: PlanOptions) -> Result<Unit, Error> {
        let (project, name) = project_of(file, options.working_dir)?;
        let stack = project.stack(&project.groups_of(&name), options);
        let flags = Flags {
            emit: if options.flags.emit.is_empty() { vec![Emit::Spirv] } else { options.flags.emit.clone() },
            ..options.flags.clone()
        };
        let stack = stack.with_flags(&flags).map_err(|reason| Error::new(file, reason))?;
        Ok(Unit::new(file, &Variant::default(), stack))
    }
}

fn project_of(file: &Path, working_dir: &Path) -> Result<(Project, PathBuf), Error> {
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // A file that is not there gets its own error later.
    let project =
        if working_dir.join(folder).is_dir() { Project::find(working_dir, folder)? } else { Project::default() };
    Ok((project, file.file_name().unwrap_or_default().into()))
}

impl Project {
    fn takes(&self, path: &Path) -> bool {
        self.sources.as_ref().is_none_or(|sources| sources.is_match(self.prefix.join(path)))
    }

    fn unmatched_patterns(&self, files: &[PathBuf]) -> Vec<String> {
        // Part of a project need not match them all.
        let sets = self.sources.iter().chain([&self.group_sources]).filter(|_| self.prefix.as_os_str().is_empty());
        let unmatched = sets.flat_map(|patterns| patterns.unmatched(files));
        unmatched
            .map(|span| {
                self.document
                    .error(span, "this pattern of `sources` matches no shader, or only ones that are left out")
                    .to_string()
            })
            .collect()
    }

    fn groups_of(&self, path: &Path) -> Vec<usize> {
        self.group_sources.matching_lists(self.prefix.join(path))
    }

    fn stack(&self, groups: &[usize], options: PlanOptions) -> Stack {
        let mut stack = Stack::new(options.validate_by_default).with(&self.layer);
        stack.recipe.packages = self.packages.clone();
        groups.iter().fold(stack, |stack, &index| stack.with(&self.groups[index].layer))
    }
}

fn output_dir(
    folder: &Path,
    real: &Path,
    out: Option<&Path>,
    project: &Project,
    base: &Path,
) -> Result<PathBuf, Error> {
    if let Some(out) = out {
        return Ok(out.to_owned());
    }
    let named = project.output.as_deref().filter(|_| project.prefix.as_os_str().is_empty());
    let output = join(folder, named.unwrap_or(Path::new(DEFAULT_OUTPUT)));
    check_inside(&base.join(&output), real).map_err(|reason| Error::new(&output, reason))?;
    Ok(output)
}

/// For an output folder that the project chose, and not the user.
pub fn check_inside(output: &Path, project: &Path) -> Result<(), &'static str> {
    let real = |path: &Path| Path::new(".").join(path).ancestors().find_map(|path| path.canonicalize().ok());
    match real(output).zip(real(project)) {
        Some((output, project)) if output.starts_with(&project) => Ok(()),
        _ => Err("the output folder is a link that leads outside the project; pass it as --out if you trust it"),
    }
}

fn variant_count(group: &Group) -> u64 {
    group.matrix.as_ref().map_or(0, |matrix| matrix.size()).saturating_add(group.named.len() as u64)
}

fn expand(project: &Project, files: Vec<PathBuf>, options: PlanOptions) -> Result<Vec<Unit>, Error> {
    let files: Vec<_> = files.into_iter().map(|path| (project.groups_of(&path), path)).collect();
    let declared = |groups: &[usize]| {
        groups.iter().fold(0, |sum: u64, &index| sum.saturating_add(variant_count(&project.groups[index])))
    };
    let total = files.iter().fold(0, |sum: u64, (groups, _)| sum.saturating_add(declared(groups)));
    if total > options.max_variants {
        let more = if total == u64::MAX { " or more" } else { "" };
        let reason = format!("the groups declare {total}{more} variants, over the limit of {}", options.max_variants);
        return Err(
            Error::new(&project.document.path, reason).with_help("split the matrix, or raise SHADERD_MAX_VARIANTS")
        );
    }

    // Files in the same groups share their recipes.
    let mut shared: HashMap<Vec<usize>, Vec<Unit>> = HashMap::new();
    let mut units = Vec::new();
    for (groups, source) in files {
        if !shared.contains_key(&groups) {
            let base = project.stack(&groups, options);
            let members = || groups.iter().map(|&index| &project.groups[index]);
            let plain = (declared(&groups) == 0).then(Variant::default);
            let expanded: Vec<_> =
                members().flat_map(|group| &group.matrix).flat_map(|matrix| matrix.expand()).collect();
            let recipes =
                plain.iter().chain(&expanded).chain(members().flat_map(|group| &group.named)).map(|variant| {
                    if let Some(name) = variant.layer.also_set_by(options.flags) {
                        let reason = format!(
                            "`{name}` is set both by a flag and by the variant `{}`, whose name would mislead",
                            variant.name
                        );
                        return Err(
                            Error::new(&source, reason).with_help("leave the flag out, or use `shaderctl compile`")
                        );
                    }
                    let stack = base
                        .clone()
                        .with(&variant.layer)
                        .with_flags(options.flags)
                        .map_err(|reason| Error::new(&source, reason))?;
                    Ok(Unit::new(&source, variant, stack))
                });
            shared.insert(groups.clone(), recipes.collect::<Result<_, Error>>()?);
        }
        let language = language_or_glsl(&source);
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
    if units.iter().all(|unit| unit.variant.is_empty()) && units.windows(2).all(|pair| pair[0].source != pair[1].source)
    {
        return Ok(());
    }
    let mut writers = HashMap::new();
    for unit in units {
        for &kind in unit.emit.iter() {
            if let Some(other) = writers.insert(unit.output_name(kind, None), unit) {
                let describe = |unit: &Unit| format!("{} (variant `{}`)", unit.source.display(), unit.variant);
                let reason = format!(
                    "{} and {} would both write {}",
                    describe(other),
                    describe(unit),
                    unit.output_name(kind, None).display()
                );
                return Err(
                    Error::new(&join(folder, &unit.source), reason).with_help("give the variants different names")
                );
            }
        }
    }
    Ok(())
}
