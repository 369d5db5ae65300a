//! Which shaders a watched folder holds, and which changes can alter that.

use super::folders::Folders;
use super::links::Resolver;
use shaderd_config::{IGNORE_FILES, MANIFEST_NAME, PROJECT_FILE, Plan, PlanOptions, Unit, language_of};
use shaderd_protocol::Message;
use shaderd_protocol::model::Language;
use shaderd_protocol::watch::{self, Event, Failed, Subscription};
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

/// Folders that appear during the last round announce themselves, since their parents are watched.
const MAX_ROUNDS: usize = 8;

pub struct Layout {
    pub working_dir: PathBuf,
    pub folder: PathBuf,
    pub output_dir: PathBuf,
    subscription: Subscription,
    error: Option<Message>,
    takes_any_name: bool,
    // These paths have no links in them.
    root: PathBuf,
    listed: HashSet<PathBuf>,
    sources: HashSet<PathBuf>,
    /// Project files, links and their targets: any change to one calls for a new plan.
    landmarks: BTreeSet<PathBuf>,
}

impl Layout {
    pub fn new(subscription: Subscription) -> Self {
        let (output_dir, root, listed, sources, landmarks) = Default::default();
        let working_dir = subscription.working_dir.as_deref().unwrap_or(Path::new("/")).to_owned();
        let folder = subscription.watch.0.clone();
        Self {
            working_dir,
            folder,
            output_dir,
            subscription,
            error: None,
            takes_any_name: false,
            root,
            listed,
            sources,
            landmarks,
        }
    }

    /// Lists the shaders and watches the folders. `None` if the project is in error, which leaves the shaders as they were.
    pub fn plan(
        &mut self,
        folders: &mut Folders,
        resolver: &mut Resolver,
        repeat_error: bool,
        events: &mut Vec<Event>,
    ) -> Option<Vec<Unit>> {
        let mut units = self.survey(resolver);
        for _ in 0..MAX_ROUNDS {
            // What was written into a folder before its watch was set gave no event, so look again after.
            if self.needed_folders().filter(|folder| folders.watch(folder)).count() == 0 {
                break;
            }
            units = self.survey(resolver);
        }
        let error = units.as_ref().err().cloned();
        let source = PROJECT_FILE.into();
        match &error {
            Some(error) if repeat_error || Some(error) != self.error.as_ref() => {
                events.push(Event::Failed(Failed { source, variant: String::new(), diagnostics: vec![error.clone()] }));
            }
            None if self.error.is_some() => {
                events.push(Event::Recovered(watch::Shader { source, variant: String::new() }))
            }
            _ => {}
        }
        self.error = error;
        units.ok()
    }

    #[expect(clippy::result_large_err, reason = "once for each plan")]
    fn survey(&mut self, resolver: &mut Resolver) -> Result<Vec<Unit>, Message> {
        resolver.clear();
        let base = self.working_dir.join(&self.folder);
        self.root = resolver.real(&base);
        // A project file or an ignore file may appear in any folder above, and any of those may be renamed.
        let folders = [base.as_path()].into_iter().chain(self.root.ancestors().skip(1));
        let files = folders.flat_map(|folder| IGNORE_FILES.iter().chain([&PROJECT_FILE]).map(|name| folder.join(name)));
        self.landmarks = files.flat_map(|path| resolver.entries(&path)).collect();
        self.listed.retain(|folder| folder.is_dir());
        if !base.is_dir() {
            self.sources.clear();
            return Ok(Vec::new());
        }

        let Subscription { flags, limits, out, .. } = &self.subscription;
        let options = PlanOptions {
            working_dir: &self.working_dir,
            flags,
            validate_by_default: true,
            max_variants: limits.variants,
        };
        let plan = Plan::for_folder(&self.folder, out.as_deref(), options).map_err(|error| *error.0)?;
        self.landmarks.extend(plan.links.iter().flat_map(|link| resolver.entries(&base.join(link))));
        self.listed = plan.folders.iter().map(|folder| resolver.real(&base.join(folder))).collect();
        let entry = |path: PathBuf| Some(resolver.real(path.parent()?).join(path.file_name()?));
        self.sources = plan.units.iter().map(|unit| base.join(&unit.source)).filter_map(entry).collect();
        (self.output_dir, self.takes_any_name) = (plan.output_dir, plan.takes_any_name);
        Ok(plan.units)
    }

    pub fn needed_folders(&self) -> impl Iterator<Item = &Path> {
        self.listed
            .iter()
            .map(PathBuf::as_path)
            .chain(self.landmarks.iter().map(PathBuf::as_path).flat_map(folders_above))
    }

    fn is_landmark(&self, path: &Path) -> bool {
        // The manifest of another build says which files beside it are no sources.
        let is_other_manifest = path.ends_with(MANIFEST_NAME) && path.parent() != Some(&self.root);
        let is_rule_file = is_other_manifest || IGNORE_FILES.iter().any(|name| path.ends_with(name));
        self.landmarks.contains(path) || (is_rule_file && self.is_listed_entry(path))
    }

    fn is_listed_entry(&self, path: &Path) -> bool {
        path.parent().is_some_and(|folder| self.listed.contains(folder))
    }

    /// Whether the plan is out of date because of what is at `path` now.
    pub fn has_changed_at(&self, path: &Path) -> bool {
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        if self.is_landmark(path) {
            return true;
        }
        if is_hidden || !self.is_listed_entry(path) {
            return false;
        }
        let could_be_source =
            self.takes_any_name || language_of(path).is_some_and(|language| language != Language::Binary);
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
