//! Finds a module, by way of `wesl.toml`, the packages that the job names, and then Cargo's and npm's.

use super::{
    cargo,
    folder::{Failure, Folder},
    npm,
};
use crate::text::Text;
use serde::Deserialize;
use shaderd_model::{FileId, Search, SourceFile, Sources};
use std::collections::{BTreeMap, HashMap};

const MANIFEST: &str = "wesl.toml";

/// Where a crate or an npm package with no `wesl.toml` keeps its shaders.
const USUAL_ROOTS: [&str; 4] = ["shaders", "src/shaders", "src", "."];

/// The keys of `wesl.toml` that bear on imports.
#[derive(Deserialize)]
struct Manifest {
    #[serde(default)]
    package: PackageTable,
    /// Where the `wesl` crate has it.
    root: Option<String>,
    dependencies: Option<Dependencies>,
}

#[derive(Default, Deserialize)]
struct PackageTable {
    root: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`dependencies` must be \"auto\" or a table such as `name = { path = \"../name\" }`")]
enum Dependencies {
    Listed(BTreeMap<String, Dependency>),
    // These two leave each package to be found by its name.
    Auto(#[expect(dead_code)] String),
    Names(#[expect(dead_code)] Vec<String>),
}

#[derive(Clone, Default, Deserialize)]
struct Dependency {
    path: Option<String>,
    package: Option<String>,
}

#[derive(Clone)]
struct Package {
    /// Where its modules may be.
    roots: Vec<Folder>,
    /// Its folder in `node_modules`, which may hold its modules in bundles.
    npm_folder: Option<Folder>,
    /// A file in it, from which its own dependencies are found.
    anchor: FileId,
    dependencies: BTreeMap<String, Dependency>,
    /// The name to ask Cargo and npm about, once a module is not in `roots`. The shader's own is empty.
    unasked: Option<String>,
}

/// A module's text, which is all of its file unless that is a bundle.
pub struct Found {
    pub file: SourceFile,
    pub text: Text,
}

impl From<SourceFile> for Found {
    fn from(file: SourceFile) -> Self {
        Self { text: Text::of(&file), file }
    }
}

pub struct Packages<'a> {
    pub sources: &'a mut dyn Sources,
    /// By the chain of dependencies that leads to each, such as `ui/color`. The shader's own is the empty one.
    known: HashMap<String, Package>,
    crates: cargo::Crates,
}

impl Package {
    fn at(roots: Vec<Folder>, anchor: FileId) -> Self {
        Self { roots, npm_folder: None, anchor, dependencies: BTreeMap::new(), unasked: None }
    }
}

impl<'a> Packages<'a> {
    pub fn new(sources: &'a mut dyn Sources) -> Self {
        Self { sources, known: HashMap::new(), crates: cargo::Crates::default() }
    }

    pub fn module_of(&mut self, chain: &str, path: &[String]) -> Result<Found, Failure> {
        let found = self.known_module_of(chain, path);
        let (Err(Failure::Absent(_)), Some(name)) = (&found, self.known.get(chain).and_then(|it| it.unasked.clone()))
        else {
            return found;
        };
        let Some(mut installed) = self.installed(chain, &name)? else { return found };
        installed.roots.splice(..0, self.package(chain)?.roots);
        self.known.insert(chain.into(), installed);
        self.known_module_of(chain, path)
    }

    /// Without asking Cargo or npm.
    pub fn known_module_of(&mut self, chain: &str, path: &[String]) -> Result<Found, Failure> {
        let package = self.package(chain)?;
        if let Some(folder) = &package.npm_folder
            && let Some(found) = npm::bundled_module(folder, path, self.sources)?
        {
            return Ok(found);
        }
        self.module_in(&package.roots, path)
    }

    pub fn module_in(&mut self, folders: &[Folder], path: &[String]) -> Result<Found, Failure> {
        let mut tried = Vec::new();
        for folder in folders {
            for name in file_names(path) {
                match folder.find(&name, self.sources)? {
                    Some(file) => return Ok(file.into()),
                    None => tried.push(format!("`{}{name}`", folder.prefix)),
                }
            }
        }
        let place = match folders.last().map(|folder| (&folder.search, folder.from)) {
            Some((Search::Package(name), _)) if name == "package" => {
                "in the folder of shaderd.toml, or else the one being built, which for a single shader is its own; a wesl.toml can name another `root`".into()
            }
            Some((Search::Package(name), _)) => format!(
                "in the package `{name}`, which shaderd.toml or wesl.toml must name unless `cargo fetch` or `npm install` has put it on disk"
            ),
            Some((_, FileId::MAIN)) => "from the shader's folder".into(),
            _ => "from the folder of its package's wesl.toml, Cargo.toml or package.json".to_owned(),
        };
        Err(Failure::Absent(format!("looked for {} {place}", tried.join(", "))))
    }

    fn package(&mut self, chain: &str) -> Result<Package, Failure> {
        if let Some(package) = self.known.get(chain) {
            return Ok(package.clone());
        }
        let named = |name: &str| Folder::of(Search::Package(name.into()));
        let (folder, unasked) = if chain.is_empty() {
            (named("package"), Some(String::new()))
        } else {
            let (user, name) = split(chain);
            let mut user = self.package(user)?;
            match user.dependencies.remove(name).unwrap_or_default() {
                Dependency { path: Some(path), .. } => (Folder::beside(user.anchor).join(&path), None),
                Dependency { package, .. } => {
                    (named(package.as_deref().unwrap_or(name)), package.or(Some(name.into())))
                }
            }
        };
        let manifest_folder = if chain.is_empty() { Folder::above(FileId::MAIN) } else { folder.clone() };
        let declared = self.read_manifest(&manifest_folder)?;
        let package = declared.unwrap_or(Package { unasked, ..Package::at(vec![folder], FileId::MAIN) });
        self.known.insert(chain.into(), package.clone());
        Ok(package)
    }

    /// The crate or npm package of this name. With no name, the one that the shader is in.
    fn installed(&mut self, chain: &str, name: &str) -> Result<Option<Package>, Failure> {
        let user = self.package(split(chain).0)?.anchor;
        let (in_cargo, in_npm) = if name.is_empty() {
            let above = Folder::above(FileId::MAIN);
            let mut find = |name| above.find(name, self.sources).map(|file| file.map(|file| file.id));
            (find("Cargo.toml")?, find("package.json")?)
        } else if let Some(manifest) = self.crates.find(name, user, self.sources)? {
            (Some(manifest), None)
        } else {
            (None, npm::find(name, user, self.sources)?)
        };
        let Some(anchor) = in_cargo.or(in_npm) else { return Ok(None) };
        let roots =
            in_cargo.into_iter().chain(in_npm).flat_map(|it| USUAL_ROOTS.map(|root| Folder::beside(it).join(root)));
        let package = self.read_manifest(&Folder::beside(anchor))?.unwrap_or(Package::at(roots.collect(), anchor));
        Ok(Some(Package { npm_folder: in_npm.filter(|_| !name.is_empty()).map(Folder::beside), ..package }))
    }

    fn read_manifest(&mut self, folder: &Folder) -> Result<Option<Package>, Failure> {
        let Some((file, manifest)) = folder.read_toml::<Manifest>(MANIFEST, self.sources)? else { return Ok(None) };
        let here = Folder::beside(file);
        let roots = match manifest.package.root.or(manifest.root) {
            Some(root) => vec![here.join(&root)],
            None => vec![here.join("shaders"), here],
        };
        let mut package = Package::at(roots, file);
        if let Some(Dependencies::Listed(listed)) = manifest.dependencies {
            package.dependencies = listed;
        }
        Ok(Some(package))
    }
}

/// The files that may hold a module, from its package's root.
pub fn file_names(path: &[String]) -> Vec<String> {
    let stems = if path.is_empty() { vec!["package".into(), "lib".into()] } else { vec![path.join("/")] };
    stems.iter().flat_map(|stem| [format!("{stem}.wesl"), format!("{stem}.wgsl")]).collect()
}

/// The chain of the package that uses the last one, and the name that it uses.
fn split(chain: &str) -> (&str, &str) {
    chain.rsplit_once('/').unwrap_or(("", chain))
}
