//! Resolves the look-ups of one job.
//!
//! Invariant: each path is read once, and the hasher and the compiler share those bytes, so a save
//! during a compile cannot file new SPIR-V under an old key. Look-ups that found nothing are
//! recorded too: a new file may change which header wins.

use super::scope::{Content, Scope};
use serde::{Deserialize, Serialize};
use shaderd_compiler::{name_as_bytes, name_as_text};
use shaderd_platform::files::os_str;
use shaderd_protocol::model::{DebugInfo, FileId, Language, Lookup, Search};
use shaderd_protocol::{Hash, Job, Recipe, step_from};
use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

pub struct Input {
    /// As spelled, from the working folder.
    pub path: PathBuf,
    pub content: Arc<Content>,
    pub includer: Option<FileId>,
}

/// A look-up and what it found, in terms that hold in any checkout.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    pub lookup: Lookup,
    found: Option<Found>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Found {
    id: FileId,
    hash: Hash,
    /// Only where the output holds it.
    name: Option<String>,
}

pub struct Inputs {
    /// By [`FileId`].
    pub files: Vec<Input>,
    pub observations: Vec<Observation>,
    /// Paths tried that gave no input.
    pub absent: BTreeSet<PathBuf>,
    /// Other paths that led to one of `files`.
    pub aliases: Vec<PathBuf>,
    /// False once a file could not be used, which no observation can express.
    pub repeatable: bool,
    ids: HashMap<OsString, FileId>,
    /// One copy of a header, in however many ways its path is spelled.
    contents: HashMap<Hash, Arc<Content>>,
    /// WGSL takes each file once, however it is reached. GLSL names a file as each `#include` spells it.
    merges_spellings: bool,
    pub scope: Arc<Scope>,
    pub recipe: Arc<Recipe>,
}

impl Inputs {
    pub fn new(job: &Job, content: Arc<Content>, scope: Arc<Scope>) -> Self {
        let (recipe, merges_spellings) = (job.recipe.clone(), job.language == Language::Wgsl);
        let files = vec![Input { path: job.source.0.clone(), content, includer: None }];
        let (observations, absent, aliases, ids, contents) = Default::default();
        Self { files, observations, absent, aliases, repeatable: true, ids, contents, merges_spellings, scope, recipe }
    }

    pub fn main(&self) -> &Input {
        &self.files[0]
    }

    /// Forgets all but the main file.
    pub fn reset(&mut self) {
        self.files.truncate(1);
        self.observations.clear();
        self.absent.clear();
        self.aliases.clear();
        self.ids.clear();
        self.contents.clear();
        self.repeatable = true;
    }

    /// What the compiler calls a file.
    pub fn name(&self, id: FileId) -> String {
        self.real_name(id).unwrap_or_else(|| id.stand_in())
    }

    /// What the output calls a file, if it names any.
    pub fn real_name(&self, id: FileId) -> Option<String> {
        let (options, bases, spelled) =
            (&self.recipe.options, &self.scope.settings.base_dirs, &self.files[id.index()].path);
        let text = |path: &Path| name_as_text(path.as_os_str().as_encoded_bytes());
        if bases.is_empty() || options.debug == DebugInfo::None || options.glsl.preprocess_only {
            return options.output_names_files().then(|| text(spelled));
        }
        // A path outside the base is made absolute, or it could be taken for one inside.
        let whole = step_from(&self.scope.working_dir, &self.recipe.locate(spelled));
        let below = bases.iter().find_map(|base| whole.strip_prefix(&**base).ok());
        Some(text(below.unwrap_or(&whole)))
    }

    /// Whether an earlier compile's look-ups all find the same again. If so, they are now this job's.
    pub fn replay(&mut self, earlier: &[Observation]) -> bool {
        self.reset();
        earlier
            .iter()
            .all(|observation| self.find(&observation.lookup).is_ok() && self.observations.last() == Some(observation))
    }

    pub fn find(&mut self, lookup: &Lookup) -> Result<Option<FileId>, String> {
        let id = self.search(lookup).inspect_err(|_| self.repeatable = false)?;
        let found = id.map(|id| Found { id, hash: self.files[id.index()].content.hash, name: self.real_name(id) });
        self.observations.push(Observation { lookup: lookup.clone(), found });
        Ok(id)
    }

    fn search(&mut self, lookup: &Lookup) -> Result<Option<FileId>, String> {
        for path in self.candidates(lookup).ok_or("The includer is unknown.")? {
            if path.as_os_str() == self.main().path.as_os_str() {
                return Ok(Some(FileId::MAIN));
            }
            if let Some(&id) = self.ids.get(path.as_os_str()) {
                return Ok(Some(id));
            }
            if self.absent.contains(&path) && self.repeatable {
                continue;
            }
            let reading = self.scope.read_include(&self.recipe.locate(&path));
            if let Ok(Some(content)) = reading {
                if let Some(id) = self.same_file(&path, &content) {
                    self.ids.insert(path.clone().into(), id);
                    self.aliases.push(path);
                    return Ok(Some(id));
                }
                let content = self.contents.entry(content.hash).or_insert(content).clone();
                let id = FileId(self.files.len() as u32);
                self.ids.insert(path.clone().into(), id);
                self.files.push(Input { path, content, includer: Some(lookup.from) });
                return Ok(Some(id));
            }
            self.absent.insert(path);
            reading?;
        }
        Ok(None)
    }

    fn same_file(&self, path: &Path, content: &Content) -> Option<FileId> {
        if !self.merges_spellings {
            return None;
        }
        // A link to a file in another folder has other neighbours, and so is another file.
        let real_folder = |path: &Path| self.scope.real_path(&self.recipe.locate(path).with_file_name("."));
        let is_same = |known: &Input| {
            known.content.hash == content.hash
                && known.path.file_name() == path.file_name()
                && real_folder(path).is_some_and(|folder| real_folder(&known.path) == Some(folder))
        };
        self.files.iter().position(is_same).map(|index| FileId(index as u32))
    }

    /// One for each registry that Cargo has used.
    fn crate_folders(&self) -> BTreeSet<PathBuf> {
        let registries = self.scope.settings.cargo_home.iter().flat_map(|home| home.join("registry/src").read_dir());
        registries.flatten().flatten().map(|entry| entry.path()).collect()
    }

    fn candidates(&self, lookup: &Lookup) -> Option<Vec<PathBuf>> {
        let beside = self.files.get(lookup.from.index())?.path.parent().unwrap_or(Path::new(""));
        let include_dirs = self.recipe.include_dirs.iter().map(|folder| &**folder);
        let name = name_as_bytes(&lookup.name);
        let within = |folder: &Path| folder.join(os_str(&name));
        Some(match &lookup.search {
            _ if lookup.name.starts_with('/') => vec![os_str(&name).into()],
            Search::Quoted => [beside].into_iter().chain(include_dirs).map(within).collect(),
            Search::Angled => include_dirs.map(within).collect(),
            Search::Beside => vec![within(beside)],
            Search::Upward => {
                // Spelled from the includer's folder, so that what is found is named as the user would name it.
                let depth = without_dots(&self.scope.working_dir.join(beside)).ancestors().count();
                std::iter::successors(Some(beside.to_owned()), |folder| Some(without_dots(&folder.join(".."))))
                    .take(depth)
                    .map(|folder| within(&folder))
                    .collect()
            }
            Search::Package(name) => self.recipe.packages.get(name).map(|folder| within(folder)).into_iter().collect(),
            Search::Project => vec![within(&self.recipe.project)],
            Search::CargoRegistry => self.crate_folders().iter().map(|folder| within(folder)).collect(),
        })
    }
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        if part == Component::ParentDir && plain.file_name().is_some() {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}
