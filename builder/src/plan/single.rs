//! The plan for one file.

use super::folder::expand;
use super::unit::Unit;
use shaderd_config::{Axis, Error, Layer, Project, Stack, Variant};
use shaderd_protocol::BuildSpec;
use shaderd_protocol::model::{Emit, Language};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const MAX_VARIANTS_NAMED: usize = 30;

/// The variants that `build` makes of the file, or the one with this name.
pub fn variant_units(spec: &BuildSpec, variant: Option<&str>) -> Result<Vec<Unit>, Error> {
    let (project, name) = project_of(spec)?;
    let mut units = expand(&project, vec![name.clone()], spec)?;
    if let Some(variant) = variant {
        choose(&project.variants(&project.groups_of(&name)), Some(variant), spec)?;
        units.retain(|unit| unit.variant.name == variant);
    }
    Ok(units.into_iter().map(|unit| Unit { source: spec.path.0.clone(), ..unit }).collect())
}

/// The file in the variant with this name, or else the one that the flags pick. It emits what the flags alone ask for.
pub fn single_unit(spec: &BuildSpec, variant: Option<&str>) -> Result<Unit, Error> {
    let (project, name) = project_of(spec)?;
    let groups = project.groups_of(&name);
    let is_built = match Language::of(&name) {
        // Most often an output, which a group's pattern matches by chance.
        Some(language) if language.is_module() => false,
        language => {
            let is_source = language.or(Language::of_opengl(&name)).is_some() || project.gives_stage(&name);
            is_source && project.lists(&name) && !project.excludes(&name)
        }
    };
    let mut chosen = Variant::default();
    if is_built || (variant.is_some() && Language::of(&name) != Some(Language::Binary)) {
        project.check_variant_count(groups.iter(), spec.settings.limits.variants)?;
        chosen = choose(&project.variants(&groups), variant, spec)?.clone();
    }
    let mut flags = spec.flags.clone();
    flags.emit.extend(flags.emit.is_empty().then_some(Emit::Spirv));
    Unit::new(&spec.path, chosen, project.stack(&groups, spec), &flags)
}

fn project_of(spec: &BuildSpec) -> Result<(Project, PathBuf), Error> {
    let folder = spec.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // A file that is not there gets its own error later.
    let is_there = spec.working_dir.join(folder).is_dir();
    let project = if is_there { Project::find(&spec.working_dir, folder)? } else { Project::default() };
    Ok((project, spec.path.file_name().unwrap_or_default().into()))
}

fn choose<'a>(variants: &'a [Variant], name: Option<&str>, spec: &BuildSpec) -> Result<&'a Variant, Error> {
    let named = |name: &str| variants.iter().find(|variant| variant.name == name);
    let (found, reason) = match name {
        Some(name) => (named(name), format!("this shader has no variant `{name}`")),
        None => (picked_by(variants, &(&spec.flags).into()).or(named("")), "this shader has variants".to_owned()),
    };
    found.ok_or_else(|| {
        let mut names: Vec<_> = variants.iter().take(MAX_VARIANTS_NAMED).map(|it| format!("'{}'", it.name)).collect();
        names.extend((variants.len() > names.len()).then(|| "and more, which `build --dry-run` lists".to_owned()));
        Error::new(&spec.path, reason).with_help(format!("pass --variant with one of: {}", names.join(", ")))
    })
}

/// The one variant that the flags agree with on all that the variants set.
fn picked_by<'a>(variants: &'a [Variant], flags: &Layer) -> Option<&'a Variant> {
    let axes: BTreeSet<Axis> = variants.iter().flat_map(|variant| variant.layer.axes()).collect();
    let values = |layer: &Layer| {
        let options = Stack::new(true).with(layer).recipe.options;
        // A bare `-DNAME` stands for `true`.
        let value =
            |axis: &Axis| axis.value(&options).map(|value| if value.is_empty() { "1" } else { value }.to_owned());
        axes.iter().map(value).collect::<Vec<_>>()
    };
    let given = Some(values(flags)).filter(|given| given.iter().any(Option::is_some))?;
    let mut agreeing = variants.iter().filter(|variant| values(&variant.layer) == given);
    agreeing.next().filter(|_| agreeing.next().is_none())
}
