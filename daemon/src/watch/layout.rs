//! Which shaders a watched folder holds, and which changes can alter that.

use super::folders::Folders;
use super::links::Resolver;
use shaderd_builder::{IGNORE_FILES, MANIFEST_NAME, Plan};
use shaderd_config::{Error, PROJECT_FILE};
use shaderd_protocol::BuildSpec;
use shaderd_protocol::model::Language;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

/// Folders that appear during the last round announce themselves, since their parents are watched.
const MAX_ROUNDS: usize = 8;

#[derive(Default)]
pub struct Layout {
    output_dir: PathBuf,
    takes_any_name: bool,
    // These paths have no links in them.
    root: PathBuf,
    listed: HashSet<PathBuf>,
    sources: HashSet<PathBuf>,
    /// Project files, links and their targets: any change to one calls for a new plan.
    plan_inputs: BTreeSet<PathBuf>,
}

impl Layout {
    /// Lists the shaders and watches the folders.
    pub fn plan(&mut self, spec: &BuildSpec, folders: &mut Folders, resolver: &mut Resolver) -> Result<Plan, Error> {
        let mut plan = self.survey(spec, resolver);
        for _ in 0..MAX_ROUNDS {
            // What was written into a folder before its watch was set gave no event, so look again after.
            if self.needed_folders().filter(|folder| folders.watch(folder)).count() == 0 {
                break;
            }
            plan = self.survey(spec, resolver);
        }
        plan
    }

    fn survey(&mut self, spec: &BuildSpec, resolver: &mut Resolver) -> Result<Plan, Error> {
        resolver.clear();
        let base = spec.working_dir.join(&*spec.path);
        self.root = resolver.real(&base);
        // A project file or an ignore file may appear in any folder above, and any of those may be renamed.
        let folders = [base.as_path()].into_iter().chain(self.root.ancestors().skip(1));
        let files = folders.flat_map(|folder| IGNORE_FILES.iter().chain([&PROJECT_FILE]).map(|name| folder.join(name)));
        self.plan_inputs = files.flat_map(|path| resolver.entries(&path)).collect();
        self.plan_inputs
            .extend(spec.commands.iter().flat_map(|file| resolver.entries(&spec.working_dir.join(&**file))));
        self.listed.retain(|folder| folder.is_dir());
        if !base.is_dir() {
            self.sources.clear();
            return Ok(Plan { output_dir: self.output_dir.clone(), ..Plan::default() });
        }

        let plan = Plan::new(spec)?;
        self.plan_inputs.extend(plan.links.iter().flat_map(|link| resolver.entries(&base.join(link))));
        self.listed = plan.folders.iter().map(|folder| resolver.real(&base.join(folder))).collect();
        let entry = |path: PathBuf| Some(resolver.real(path.parent()?).join(path.file_name()?));
        self.sources = plan.units.iter().map(|unit| base.join(&unit.source)).filter_map(entry).collect();
        (self.output_dir, self.takes_any_name) = (plan.output_dir.clone(), plan.takes_any_name);
        Ok(plan)
    }

    pub fn needed_folders(&self) -> impl Iterator<Item = &Path> {
        self.listed
            .iter()
            .map(PathBuf::as_path)
            .chain(self.plan_inputs.iter().map(PathBuf::as_path).flat_map(folders_above))
    }

    fn is_plan_input(&self, path: &Path) -> bool {
        // The manifest of another build says which files beside it are no sources.
        let is_other_manifest = path.ends_with(MANIFEST_NAME) && path.parent() != Some(&self.root);
        let is_rule_file = is_other_manifest || IGNORE_FILES.iter().any(|name| path.ends_with(name));
        self.plan_inputs.contains(path) || (is_rule_file && self.is_listed_entry(path))
    }

    fn is_listed_entry(&self, path: &Path) -> bool {
        path.parent().is_some_and(|folder| self.listed.contains(folder))
    }

    /// Whether the plan is out of date because of what is at `path` now.
    pub fn has_changed_at(&self, path: &Path) -> bool {
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        if self.is_plan_input(path) {
            return true;
        }
        if is_hidden || !self.is_listed_entry(path) {
            return false;
        }
        let could_be_source = self.takes_any_name
            || Language::of(path).or(Language::of_opengl(path)).is_some_and(|language| language != Language::Binary);
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() || found.is_symlink() => true,
            found => could_be_source && found.is_ok() != self.sources.contains(path),
        }
    }
}

/// The folders to watch for an entry: its own, and those whose renaming would move it.
pub fn folders_above(entry: &Path) -> impl Iterator<Item = &Path> {
    entry.ancestors().skip(1)
}
