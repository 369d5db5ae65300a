//! The compiler's identity: a hash of the sources below `compiler/`, their locked dependencies and the architecture.
//! It cannot go stale, and two people who build one commit share cache entries.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use toml::{Table, Value};

#[derive(serde::Deserialize)]
struct Lockfile {
    package: Vec<Package>,
}

#[derive(serde::Deserialize)]
struct Package {
    name: String,
    version: String,
    source: Option<String>,
    checksum: Option<String>,
    #[serde(default)]
    dependencies: Vec<String>,
}

impl Package {
    /// A dependency is a name, with a version where several are locked, and a source where those are equal too.
    fn is(&self, dependency: &str) -> bool {
        let source = self.source.as_deref().unwrap_or_default().split('#').next().unwrap();
        let parts = dependency.split(' ').map(|part| part.trim_matches(['(', ')']).split('#').next().unwrap());
        parts.zip([&self.name, &self.version, source]).all(|(wanted, own)| wanted == own)
    }

    fn fingerprint(&self) -> String {
        match &self.source {
            // A git source has no checksum, and ends in its revision.
            Some(source) => format!("{} {} {}\n", self.name, self.version, self.checksum.as_ref().unwrap_or(source)),
            // Our own crates are covered by their sources, and a release alone must not empty the cache.
            None => format!("{}\n", self.name),
        }
    }
}

/// By the name of one of our crates, the packages that it needs outside its tests, optional ones too.
type Needs = HashMap<String, BTreeSet<String>>;

pub fn identity(root: &Path, architecture: &str) -> String {
    let mut hasher = blake3::Hasher::new();
    hasher.update(architecture.as_bytes());
    let needs = hash_sources(root, &mut hasher);
    hash_dependencies(root, &needs, &mut hasher);
    hasher.finalize().to_hex()[..16].to_owned()
}

fn hash_sources(root: &Path, hasher: &mut blake3::Hasher) -> Needs {
    let workspace: Table = read_toml(&root.join("Cargo.toml"));
    let inherited = workspace.get("workspace").and_then(|table| table.get("dependencies"));
    let files = walkdir::WalkDir::new(root.join("compiler")).sort_by_file_name().into_iter().filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        name != "tests" && !name.starts_with('.') && !name.ends_with('~')
    });
    let mut needs = Needs::new();
    for file in files.map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
        let contents = if file.file_name() == "Cargo.toml" {
            let mut manifest: Table = read_toml(file.path());
            remove_dev_dependencies(&mut manifest);
            let name = manifest["package"]["name"].as_str().unwrap().to_owned();
            needs.insert(name, needed_packages(&manifest, inherited));
            format!("{manifest:?}").into_bytes()
        } else {
            std::fs::read(file.path()).unwrap()
        };
        hasher.update(file.path().strip_prefix(root).unwrap().as_os_str().as_encoded_bytes());
        hasher.update(blake3::hash(&contents).as_bytes());
    }
    needs
}

fn remove_dev_dependencies(section: &mut Table) {
    section.remove("dev-dependencies");
    if let Some(Value::Table(mut targets)) = section.remove("target") {
        targets.iter_mut().filter_map(|(_, target)| target.as_table_mut()).for_each(remove_dev_dependencies);
        targets.retain(|_, target| target.as_table().is_some_and(|target| !target.is_empty()));
        section.extend((!targets.is_empty()).then(|| ("target".to_owned(), targets.into())));
    }
}

fn needed_packages(manifest: &Table, inherited: Option<&Value>) -> BTreeSet<String> {
    let targets = manifest.get("target").and_then(Value::as_table).into_iter().flat_map(Table::values);
    let sections = targets.filter_map(Value::as_table).chain([manifest]);
    let lists = sections.flat_map(|section| ["dependencies", "build-dependencies"].map(|kind| section.get(kind)));
    let package = |(name, details): (&String, &Value)| {
        let details = if details.get("workspace").is_some() { &inherited.unwrap()[name] } else { details };
        details.get("package").and_then(Value::as_str).unwrap_or(name).to_owned()
    };
    lists.flatten().filter_map(Value::as_table).flatten().map(package).collect()
}

fn hash_dependencies(root: &Path, needs: &Needs, hasher: &mut blake3::Hasher) {
    let lockfile: Lockfile = read_toml(&root.join("Cargo.lock"));
    let find = |dependency: &str| lockfile.package.iter().find(|package| package.is(dependency)).unwrap();
    let mut reached = BTreeSet::new();
    let mut queue = vec![find("shaderd-compiler")];
    while let Some(package) = queue.pop() {
        if reached.insert(package.fingerprint()) {
            // The lockfile lists dev-dependencies among the others, but only for the workspace's own crates.
            let is_needed = |other: &&Package| needs.get(&package.name).is_none_or(|names| names.contains(&other.name));
            queue.extend(package.dependencies.iter().map(|dependency| find(dependency)).filter(is_needed));
        }
    }
    hasher.update(reached.into_iter().collect::<String>().as_bytes());
}

fn read_toml<T: serde::de::DeserializeOwned>(path: &Path) -> T {
    toml::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}
