//! `shaderd.toml`.
//!
//! Invariant: a cloned project is not trusted, so this file names no program, no shared store, no
//! credential, and no output outside its own folder.

use crate::document::{Document, Error};
use crate::layer::{Layer, join, table_with_layer};
use crate::variants::{Matrix, NamedVariant, Variant};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::Deserialize;
use shaderd_protocol::WirePath;
use std::collections::BTreeMap;
use std::fs::Metadata;
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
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
pub struct Patterns {
    set: GlobSet,
    /// For each pattern, which is two globs of the set: the list that it is in, and where it stands.
    places: Vec<(usize, Range<usize>)>,
}

impl Patterns {
    pub fn is_match(&self, path: impl AsRef<Path>) -> bool {
        self.set.is_match(path)
    }

    /// The lists that have a match, in order.
    pub fn matching_lists(&self, path: impl AsRef<Path>) -> Vec<usize> {
        let mut lists: Vec<_> = self.set.matches(path).into_iter().map(|glob| self.places[glob / 2].0).collect();
        lists.dedup();
        lists
    }

    /// Where the patterns stand that match none of `files`.
    pub fn unmatched(&self, files: &[PathBuf]) -> Vec<Range<usize>> {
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

pub struct Group {
    pub layer: Layer,
    pub matrix: Option<Matrix>,
    pub named: Vec<Variant>,
}

/// The settings in force for a folder. With no file, they are the defaults.
#[derive(Default)]
pub struct Project {
    pub document: Document,
    /// From the project's root down to the folder.
    pub prefix: PathBuf,
    pub sources: Option<Patterns>,
    pub exclude: Patterns,
    pub output: Option<PathBuf>,
    pub packages: BTreeMap<String, WirePath>,
    pub layer: Layer,
    pub groups: Vec<Group>,
    /// One list for each group.
    pub group_sources: Patterns,
    pub pipelines: Vec<PipelineTable>,
}

impl Project {
    /// The `shaderd.toml` in `folder`, or else the nearest above it, and how many levels up it is.
    pub fn locate(folder: &Path) -> Option<(usize, PathBuf)> {
        // Anyone can leave a file in a shared folder such as /tmp.
        let is_planted = |path: &Path, file: Metadata| {
            let is_shared = path.with_file_name("").metadata().is_ok_and(|holder| holder.mode() & 0o002 != 0);
            is_shared && folder.metadata().is_ok_and(|folder| folder.uid() != file.uid())
        };
        let mut candidates = folder.ancestors().map(|ancestor| ancestor.join(PROJECT_FILE)).enumerate();
        candidates.find(|(depth, path)| path.metadata().is_ok_and(|file| *depth == 0 || !is_planted(path, file)))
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
            return Ok(Self { prefix, ..Self::parse(document, &root)? });
        }
        Ok(Self { packages: [("package".to_owned(), folder.into())].into(), ..Self::default() })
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
            packages: [("package".to_owned(), root.into())].into_iter().chain(packages).collect(),
            layer,
            groups: groups.collect::<Result<_, _>>()?,
            group_sources,
            pipelines: top.pipeline,
            document,
            ..Self::default()
        })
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
