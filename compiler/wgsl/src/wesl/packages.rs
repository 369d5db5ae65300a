//! Finds the file of a module, by way of `wesl.toml` and the packages that the job names.

use crate::{problem::error_at, text::Place};
use serde::Deserialize;
use shaderd_model::{Diagnostic, FileId, Lookup, Search, SourceFile, Sources};
use std::collections::{BTreeMap, HashMap};

const MANIFEST: &str = "wesl.toml";

/// The keys of `wesl.toml` that bear on imports.
#[derive(Deserialize)]
struct Manifest {
    root: Option<String>,
    dependencies: Option<Dependencies>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`dependencies` must be \"auto\" or a table such as `name = { path = \"../name\" }`")]
enum Dependencies {
    Listed(BTreeMap<String, Dependency>),
    /// Left to a package manager, which here means to `shaderd.toml`.
    Auto(#[expect(dead_code)] String),
}

#[derive(Clone, Default, Deserialize)]
struct Dependency {
    path: Option<String>,
    package: Option<String>,
}

/// A folder, as [`Sources`] can be asked about it.
#[derive(Clone)]
pub struct Folder {
    from: FileId,
    search: Search,
    prefix: String,
}

#[derive(Clone)]
struct Package {
    /// Where its modules may be.
    roots: Vec<Folder>,
    /// The folder of each package that its `wesl.toml` names.
    dependencies: BTreeMap<String, Folder>,
}

pub enum Failure {
    /// With the places that were tried.
    Absent(String),
    Unusable(String),
    BadManifest(Diagnostic),
}

pub struct Packages<'a> {
    sources: &'a mut dyn Sources,
    /// By the chain of dependencies that leads to each, such as `ui/color`. The shader's own is the empty one.
    known: HashMap<String, Package>,
}

impl Folder {
    pub fn beside(file: FileId) -> Self {
        Self { from: file, search: Search::Beside, prefix: String::new() }
    }

    fn named(package: &str) -> Self {
        Self { from: FileId::MAIN, search: Search::Package(package.into()), prefix: String::new() }
    }

    pub fn join(&self, path: &str) -> Self {
        let path = path.trim_start_matches("./").trim_end_matches('/');
        let prefix = if matches!(path, "" | ".") { self.prefix.clone() } else { format!("{}{path}/", self.prefix) };
        Self { prefix, ..self.clone() }
    }
}

impl<'a> Packages<'a> {
    pub fn new(sources: &'a mut dyn Sources) -> Self {
        Self { sources, known: HashMap::new() }
    }

    pub fn module_of(&mut self, chain: &str, path: &[String]) -> Result<SourceFile, Failure> {
        let package = self.package(chain)?;
        self.module_in(&package.roots, path)
    }

    pub fn module_in(&mut self, folders: &[Folder], path: &[String]) -> Result<SourceFile, Failure> {
        let stems = if path.is_empty() { vec!["package".into(), "lib".into()] } else { vec![path.join("/")] };
        let mut tried = Vec::new();
        for folder in folders {
            for name in stems.iter().flat_map(|stem| [format!("{stem}.wesl"), format!("{stem}.wgsl")]) {
                match self.find(folder, &name)? {
                    Some(file) => return Ok(file),
                    None => tried.push(format!("`{}{name}`", folder.prefix)),
                }
            }
        }
        let place = match folders.first().map(|folder| (&folder.search, folder.from)) {
            Some((Search::Package(name), _)) if name == "package" => {
                "in the folder of shaderd.toml, or else the one being built, which for a single shader is its own; a wesl.toml can name another `root`".into()
            }
            Some((Search::Package(name), _)) => {
                format!("in the package `{name}`, which shaderd.toml or wesl.toml must name")
            }
            Some((_, FileId::MAIN)) => "from the shader's folder".into(),
            _ => "from the folder of wesl.toml".to_owned(),
        };
        Err(Failure::Absent(format!("looked for {} {place}", tried.join(", "))))
    }

    fn package(&mut self, chain: &str) -> Result<Package, Failure> {
        if let Some(package) = self.known.get(chain) {
            return Ok(package.clone());
        }
        let (folder, manifest) = if chain.is_empty() {
            let above = Folder { search: Search::Upward, ..Folder::beside(FileId::MAIN) };
            (Folder::named("package"), self.find(&above, MANIFEST)?)
        } else {
            let (user, name) = chain.rsplit_once('/').unwrap_or(("", chain));
            let folder = self.package(user)?.dependencies.remove(name).unwrap_or_else(|| Folder::named(name));
            let manifest = self.find(&folder, MANIFEST)?;
            (folder, manifest)
        };
        let package = match manifest {
            Some(manifest) => read_manifest(&manifest)?,
            None => Package { roots: vec![folder], dependencies: BTreeMap::new() },
        };
        self.known.insert(chain.into(), package.clone());
        Ok(package)
    }

    fn find(&mut self, folder: &Folder, name: &str) -> Result<Option<SourceFile>, Failure> {
        let lookup =
            Lookup { from: folder.from, name: format!("{}{name}", folder.prefix), search: folder.search.clone() };
        self.sources.find(lookup).map_err(Failure::Unusable)
    }
}

fn read_manifest(file: &SourceFile) -> Result<Package, Failure> {
    let manifest: Manifest = toml::from_str(&file.text).map_err(|error| {
        let place = Place { file: file.id, offset: error.span().map_or(0, |span| span.start) };
        let diagnostic = error_at(place, std::slice::from_ref(file), error.message());
        Failure::BadManifest(diagnostic.with_help("correct wesl.toml, which says where this shader's imports are"))
    })?;
    let here = Folder::beside(file.id);
    let roots = match manifest.root {
        Some(root) => vec![here.join(&root)],
        None => vec![here.join("shaders"), here.clone()],
    };
    let listed = if let Some(Dependencies::Listed(listed)) = manifest.dependencies { listed } else { BTreeMap::new() };
    let folder = |(name, dependency): (String, Dependency)| match dependency.path {
        Some(path) => (name, here.join(&path)),
        None => (name.clone(), Folder::named(&dependency.package.unwrap_or(name))),
    };
    Ok(Package { roots, dependencies: listed.into_iter().map(folder).collect() })
}
