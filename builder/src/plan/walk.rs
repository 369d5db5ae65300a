//! Lists the files below a folder that could be shaders.
//!
//! The `ignore` crate matches the patterns. Its own walker neither counts what it leaves out nor
//! names the folders that it entered, and it looks for each kind of ignore file in every folder.

use super::folder::PassedOver;
use crate::manifest::{MANIFEST_NAME, Manifest};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use shaderd_config::{DEFAULT_OUTPUT, Error, PROJECT_FILE, Project};
use shaderd_protocol::model::Language;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::FileType;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// Later ones win.
pub const IGNORE_FILES: [&str; 2] = [".gitignore", ".ignore"];

/// Links that lead to links can double the paths at each level.
const MAX_LINKED_FOLDERS: usize = 10_000;

#[derive(Default)]
pub struct Listing {
    /// Relative to the walked folder, in a fixed order.
    pub files: Vec<PathBuf>,
    /// Those entered, relative to the walked folder, itself included.
    pub folders: Vec<PathBuf>,
    /// Links, whether or not they lead anywhere yet.
    pub links: Vec<PathBuf>,
    /// The insides of a folder among these are not looked at.
    pub passed_over: Vec<PassedOver>,
    /// Folders below the walked one that have a `shaderd.toml`.
    pub inner_projects: Vec<PathBuf>,
}

struct Walker<'a> {
    root: &'a Path,
    output: Option<&'a Path>,
    project: &'a Project,
    rules: Vec<Gitignore>,
    /// What builds with other output folders wrote.
    generated: HashSet<PathBuf>,
    linked_folders: usize,
    listing: Listing,
}

/// `root` and `output` have no links in them.
pub fn walk(root: &Path, output: Option<&Path>, project: &Project) -> Result<Listing, Error> {
    let mut rules = Vec::new();
    if let Some(depth) = root.ancestors().position(|folder| folder.join(".git").exists()) {
        rules.extend(root.ancestors().take(depth + 1).skip(1).map(rules_in));
        rules.reverse();
    }
    let (generated, linked_folders, listing) = Default::default();
    let mut walker = Walker { root, output, project, rules, generated, linked_folders, listing };
    walker.enter(Path::new(""), &[root])?;
    Ok(walker.listing)
}

fn rules_in(folder: &Path) -> Gitignore {
    let mut builder = GitignoreBuilder::new(folder);
    for path in IGNORE_FILES.map(|name| folder.join(name)).iter().filter(|path| path.is_file()) {
        // As git does, go on past a line that makes no sense.
        builder.add(path);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

impl Walker<'_> {
    /// `real_chain` holds where each folder on the way here really is, this one last.
    fn enter(&mut self, folder: &Path, real_chain: &[&Path]) -> Result<(), Error> {
        let path = self.root.join(folder);
        let entries = path.read_dir().and_then(|entries| {
            entries.map(|entry| entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?)))).collect()
        });
        let is_gone = |error: &std::io::Error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory);
        if real_chain.len() > 1 && entries.as_ref().is_err_and(is_gone) {
            return Ok(());
        }
        let mut entries: Vec<_> = entries.map_err(|error| {
            let help = "name a folder that you can read, or exclude this one in shaderd.toml or .gitignore";
            Error::new(&path, format_args!("cannot be listed: {error}")).with_help(help)
        })?;
        let has = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
        if has(MANIFEST_NAME) && real_chain.len() > 1 {
            self.generated.extend(Manifest::load(&path).files().map(|name| folder.join(name.0)));
        }
        if has(PROJECT_FILE) && real_chain.len() > 1 {
            self.listing.inner_projects.push(folder.to_owned());
        }
        let rule_count = self.rules.len();
        if IGNORE_FILES.into_iter().any(has) {
            self.rules.push(rules_in(&path));
        }
        self.listing.folders.push(folder.to_owned());
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        for (name, kind) in entries {
            self.visit(folder, &name, kind, real_chain)?;
        }
        self.rules.truncate(rule_count);
        Ok(())
    }

    fn visit(&mut self, folder: &Path, name: &OsStr, mut kind: FileType, real_chain: &[&Path]) -> Result<(), Error> {
        // Editors keep their locks and swap files under names that begin with a dot.
        if name.as_encoded_bytes().starts_with(b".") {
            return Ok(());
        }
        let (relative, mut target) = (folder.join(name), None);
        let entry = || real_chain[real_chain.len() - 1].join(name);
        if kind.is_symlink() {
            self.listing.links.push(relative.clone());
            let Ok((real, found)) = entry().canonicalize().and_then(|real| Ok((real, entry().metadata()?))) else {
                return Ok(());
            };
            (kind, target) = (found.file_type(), Some(real));
            self.linked_folders += usize::from(kind.is_dir());
        }
        if self.linked_folders > MAX_LINKED_FOLDERS {
            let reason = format_args!("more than {MAX_LINKED_FOLDERS} paths here lead through links to folders");
            return Err(Error::new(self.root, reason)
                .with_help(format!("list links such as {} in .ignore", relative.display())));
        }
        if kind.is_dir() {
            let real = target.unwrap_or_else(entry);
            let loops = real_chain.iter().any(|entered| entered.starts_with(&real));
            if !loops && name != DEFAULT_OUTPUT && self.output != Some(&real) && !self.passes_over(&relative, true) {
                self.enter(&relative, &[real_chain, &[&real]].concat())?;
            }
            return Ok(());
        }
        let could_be_source = match Language::of(&relative).or_else(|| Language::of_opengl(&relative)) {
            Some(language) => language != Language::Binary,
            None => self.project.gives_stage(&relative),
        };
        let foreign = if could_be_source { None } else { reason_not_to_read(&relative) };
        if (could_be_source || foreign.is_some())
            && !self.generated.contains(&relative)
            && !self.passes_over(&relative, false)
        {
            match foreign {
                Some(reason) => self.listing.passed_over.push(PassedOver::new(relative, reason)),
                None => self.listing.files.push(relative),
            }
        }
        Ok(())
    }

    fn passes_over(&mut self, relative: &Path, is_folder: bool) -> bool {
        let mut verdicts = self.rules.iter().rev().map(|rules| rules.matched(self.root.join(relative), is_folder));
        let reason = if self.project.excludes(relative) {
            "shaderd.toml excludes it"
        } else if verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore()) {
            "a .gitignore or .ignore file leaves it out"
        } else {
            return false;
        };
        self.listing.passed_over.push(PassedOver::new(relative.to_owned(), reason));
        true
    }
}

/// For a file that is named like a shader, but not like one of ours.
fn reason_not_to_read(path: &Path) -> Option<&'static str> {
    match &*path.extension()?.to_str()?.to_ascii_lowercase() {
        "hlsl" | "fx" | "usf" | "slang" | "metal" | "msl" | "cg" | "cgfx" | "shader" | "compute" | "gdshader"
        | "osl" => Some("shaderd reads GLSL, WGSL and SPIR-V, and its name is that of another language"),
        "glslv" | "glslf" | "essl" | "vp" | "fp" | "gp" | "gsh" | "csh" | "psh" | "vshader" | "fshader" | "vertex"
        | "fragment" | "geo" | "frg" => {
            Some("its name gives no stage; if it is GLSL, list it in a group that has a `stage`")
        }
        _ => None,
    }
}
