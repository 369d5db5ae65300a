//! `shaderd.toml`.
//!
//! Invariant: a cloned project is not trusted, so this file names no program, no shared store, no
//! credential, and no output outside its own folder.

use crate::document::{Document, Error};
use crate::layer::{Layer, Stack, join, table_with_layer};
use crate::quoting::may_quote;
use crate::variants::{Matrix, NamedVariant, Variant};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::Deserialize;
use shaderd_platform::files::is_planted;
use shaderd_protocol::{BuildSpec, WirePath};
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use toml::Spanned;

pub const PROJECT_FILE: &str = "shaderd.toml";
pub const DEFAULT_OUTPUT: &str = "shaders-out";
pub const STARTER_PROJECT: &str = include_str!("starter.toml");

type Globs = Vec<Spanned<String>>;

table_with_layer!(TopTable {
    version: u32,
    sources: Option<Globs>,
    exclude: Globs,
    output: Option<Spanned<PathBuf>>,
    packages: BTreeMap<String, PathBuf>,
    group: Vec<Spanned<GroupTable>>,
    pipeline: Vec<PipelineTable>,
});

table_with_layer!(GroupTable { sources: Globs, matrix: Option<Matrix>, variant: Vec<Spanned<NamedVariant>> });

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PipelineTable {
    #[serde(default)]
    pub name: String,
    pub shaders: Vec<Spanned<PathBuf>>,
}

#[derive(Default)]
struct Patterns {
    set: GlobSet,
    /// For each pattern, which is two globs of the set: the list that it is in, and where it stands.
    places: Vec<(usize, Range<usize>)>,
}

impl Patterns {
    /// Where the patterns stand that match none of `files`.
    fn unmatched(&self, files: &[PathBuf]) -> Vec<Range<usize>> {
        let mut left: BTreeMap<_, _> = self.places.iter().map(|(_, span)| span.clone()).enumerate().collect();
        for file in files {
            if left.is_empty() {
                break;
            }
            self.set.matches(file).into_iter().for_each(|glob| _ = left.remove(&(glob / 2)));
        }
        left.into_values().collect()
    }
}

struct Group {
    layer: Layer,
    matrix: Option<Matrix>,
    named: Vec<Variant>,
}

/// The settings in force for a folder. With no file, they are the defaults.
#[derive(Default)]
pub struct Project {
    pub document: Document,
    /// From the project's root down to the folder.
    pub prefix: PathBuf,
    /// As the user would spell it.
    root: PathBuf,
    sources: Option<Patterns>,
    exclude: Patterns,
    pub output: Option<PathBuf>,
    packages: BTreeMap<String, WirePath>,
    layer: Layer,
    groups: Vec<Group>,
    /// One list for each group.
    group_sources: Patterns,
    pub pipelines: Vec<PipelineTable>,
}

impl Project {
    /// The `shaderd.toml` in force for `folder`, whether or not it can be read.
    pub fn file_for(folder: &Path) -> Option<PathBuf> {
        Self::locate(&folder.canonicalize().ok()?).map(|(_, path)| path)
    }

    /// The `shaderd.toml` in `folder`, or else the nearest above it, and how many levels up it is.
    fn locate(folder: &Path) -> Option<(usize, PathBuf)> {
        let mut candidates = folder.ancestors().map(|ancestor| ancestor.join(PROJECT_FILE)).enumerate();
        // Anyone can leave a file in a shared folder such as /tmp.
        candidates.find(|(depth, path)| path.exists() && (*depth == 0 || !is_planted(path, folder)))
    }

    /// Relative paths start at `base`.
    pub fn find(base: &Path, folder: &Path) -> Result<Self, Error> {
        let real = base
            .join(folder)
            .canonicalize()
            .map_err(|error| Error::new(folder, format_args!("cannot be read: {error}")))?;
        if let Some((depth, path)) = Self::locate(&real)
            && let Some(mut document) = Document::read(&path)?
        {
            let real_root = path.parent().expect("a file has a folder");
            let root = spelled_ancestor(base, folder, depth, real_root);
            document.path = join(&root, Path::new(PROJECT_FILE));
            let prefix = real.strip_prefix(real_root).expect("an ancestor").to_owned();
            let (name, parsed) = (document.path.clone(), Self::parse(document, &root));
            let is_quotable =
                |target: PathBuf| target.ends_with(PROJECT_FILE) || may_quote(&target, &[real_root.into()]);
            if parsed.is_err() && !path.canonicalize().is_ok_and(is_quotable) {
                let error = Error::new(&name, "this link leads out of the project, to what is no valid project file");
                return Err(error.with_help("put a copy of that file here to see what is wrong with it"));
            }
            return Ok(Self { prefix, root, ..parsed? });
        }
        Ok(Self { root: folder.to_owned(), ..Self::default() })
    }

    fn parse(document: Document, root: &Path) -> Result<Self, Error> {
        let top: TopTable = document.parse()?;
        let layer = top.layer(root);
        if let Some(output) = &top.output
            && !output.get_ref().components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        {
            let error = document.error(output.span(), "`output` must be a folder inside the project");
            return Err(error.with_help("pass --out to write elsewhere"));
        }
        let group_sources = glob_set(top.group.iter().map(|table| &table.get_ref().sources), &document)?;
        let groups = top.group.into_iter().map(|table| {
            if table.get_ref().sources.is_empty() {
                return Err(document
                    .error(table.span(), "a group needs `sources`")
                    .with_help("add `sources = [\"**\"]` for all"));
            }
            let table = table.into_inner();
            table.matrix.as_ref().map(|matrix| matrix.check(&document)).transpose()?;
            let named = table.variant.iter().map(|variant| NamedVariant::variant(variant, root, &document));
            let named = named.collect::<Result<_, _>>()?;
            Ok(Group { layer: table.layer(root), named, matrix: table.matrix })
        });
        let packages = top.packages.iter().map(|(name, folder)| (name.clone(), join(root, folder).into()));
        Ok(Self {
            sources: top.sources.map(|globs| glob_set([&globs], &document)).transpose()?,
            exclude: glob_set([&top.exclude], &document)?,
            output: top.output.map(Spanned::into_inner),
            packages: packages.collect(),
            layer,
            groups: groups.collect::<Result<_, _>>()?,
            group_sources,
            pipelines: top.pipeline,
            document,
            ..Self::default()
        })
    }

    // The paths below are relative to the folder.

    pub fn excludes(&self, path: &Path) -> bool {
        self.exclude.set.is_match(self.prefix.join(path))
    }

    pub fn lists(&self, path: &Path) -> bool {
        self.sources.as_ref().is_none_or(|sources| sources.set.is_match(self.prefix.join(path)))
    }

    /// A group that names a stage makes shaders of the files that it lists, whatever their names.
    pub fn gives_stage(&self, path: &Path) -> bool {
        self.gives_any_stage() && self.groups_of(path).iter().any(|&group| self.groups[group].layer.stage.is_some())
    }

    pub fn gives_any_stage(&self) -> bool {
        self.groups.iter().any(|group| group.layer.stage.is_some())
    }

    pub fn groups_of(&self, path: &Path) -> Vec<usize> {
        let Patterns { set, places } = &self.group_sources;
        let mut groups: Vec<_> = set.matches(self.prefix.join(path)).iter().map(|glob| places[glob / 2].0).collect();
        groups.dedup();
        groups
    }

    /// A notice for each pattern that matches none of `files`.
    pub fn unmatched_patterns(&self, files: &[PathBuf]) -> Vec<String> {
        // Part of a project need not match them all.
        let sets = self.sources.iter().chain([&self.group_sources]).filter(|_| self.prefix.as_os_str().is_empty());
        let notice = "this pattern of `sources` matches no shader, or only ones that are left out";
        sets.flat_map(|set| set.unmatched(files)).map(|span| self.document.error(span, notice).to_string()).collect()
    }

    /// The options of a shader in these groups, before its variant's and the flags.
    pub fn stack(&self, groups: &[usize], spec: &BuildSpec) -> Stack {
        let mut stack = Stack::new(!spec.settings.skips_validation).with(&self.layer);
        let root = WirePath::from(&self.root);
        stack.recipe.quotable = spec.flags.include.iter().chain([&root]).cloned().collect();
        stack.recipe.project = root.clone();
        stack.recipe.packages = [("package".to_owned(), root)].into_iter().chain(self.packages.clone()).collect();
        groups.iter().fold(stack, |stack, &group| stack.with(&self.groups[group].layer))
    }

    /// Refuses more variants than `limit` among all `groups`, without making any.
    pub fn check_variant_count<'a>(&self, groups: impl Iterator<Item = &'a usize>, limit: u64) -> Result<(), Error> {
        let count =
            |group: &Group| group.matrix.as_ref().map_or(0, Matrix::size).saturating_add(group.named.len() as u64);
        let total = groups.map(|&group| count(&self.groups[group])).fold(0, u64::saturating_add);
        if total <= limit {
            return Ok(());
        }
        let more = if total == u64::MAX { " or more" } else { "" };
        let reason = format!("the groups declare {total}{more} variants, over the limit of {limit}");
        Err(Error::new(&self.document.path, reason).with_help("split the matrix, or raise SHADERD_MAX_VARIANTS"))
    }

    /// Those of a shader in these groups. Where they declare none, the shader as it is.
    pub fn variants(&self, groups: &[usize]) -> Vec<Variant> {
        let groups = || groups.iter().map(|&group| &self.groups[group]);
        if groups().all(|group| group.matrix.is_none() && group.named.is_empty()) {
            return vec![Variant::default()];
        }
        let named = groups().flat_map(|group| group.named.clone());
        groups().flat_map(|group| &group.matrix).flat_map(Matrix::expand).chain(named).collect()
    }
}

/// The ancestor `depth` levels above `folder`, in the user's own spelling where that reaches it.
fn spelled_ancestor(base: &Path, folder: &Path, depth: usize, real: &Path) -> PathBuf {
    let shortened =
        folder.ancestors().nth(depth).map(|path| if path.as_os_str().is_empty() { Path::new(".") } else { path });
    match shortened.filter(|path| base.join(path).canonicalize().is_ok_and(|found| found == real)) {
        Some(path) => path.to_owned(),
        None => join(folder, &std::iter::repeat_n("..", depth).collect::<PathBuf>()),
    }
}

/// A pattern that names a folder covers all below it.
fn glob_set<'a>(lists: impl IntoIterator<Item = &'a Globs>, document: &Document) -> Result<Patterns, Error> {
    let (mut set, mut places) = (GlobSetBuilder::new(), Vec::new());
    for (list, pattern) in lists.into_iter().enumerate().flat_map(|(list, all)| all.iter().map(move |one| (list, one)))
    {
        places.push((list, pattern.span()));
        let text = pattern.get_ref().trim_start_matches("./").trim_end_matches('/');
        if text.starts_with('/') || text.split('/').any(|part| part == "..") {
            let error = document.error(pattern.span(), "a pattern cannot reach outside the project");
            return Err(error.with_help("write it relative to this file's folder, or link the folder in"));
        }
        let text = if text.is_empty() || text == "." { "**" } else { text };
        for text in [text, &format!("{text}/**")] {
            let glob = GlobBuilder::new(text).literal_separator(true).build();
            set.add(glob.map_err(|error| document.error(pattern.span(), error.kind()))?);
        }
    }
    let set = set.build().map_err(|error| Error::new(&document.path, error))?;
    Ok(Patterns { set, places })
}
