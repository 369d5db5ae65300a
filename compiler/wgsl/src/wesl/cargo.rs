//! Finds a crate that is already on disk, from the manifests and `Cargo.lock`. Cargo itself is never run.

use super::folder::{Failure, Folder};
use serde::Deserialize;
use shaderd_model::{FileId, Search, Sources};
use std::{collections::HashMap, rc::Rc};
use toml::{Table, Value};

const MANIFEST: &str = "Cargo.toml";

struct Manifest {
    file: FileId,
    table: Table,
}

#[derive(Deserialize)]
struct Lock {
    #[serde(default)]
    package: Vec<Locked>,
}

#[derive(Deserialize)]
struct Locked {
    name: String,
    version: String,
    source: Option<String>,
    /// `name version` where the name alone would fit several.
    #[serde(default)]
    dependencies: Vec<String>,
}

#[derive(Default)]
pub struct Crates {
    /// The nearest manifest above a file, with its workspace's.
    nearest: HashMap<FileId, Option<Rc<Crate>>>,
}

struct Crate {
    own: Rc<Manifest>,
    workspace: Rc<Manifest>,
}

impl Crates {
    /// The manifest of the crate that code beside `user` means by `name`.
    pub fn find(&mut self, name: &str, user: FileId, sources: &mut dyn Sources) -> Result<Option<FileId>, Failure> {
        let Some(project) = self.around(FileId::MAIN, sources)? else { return Ok(None) };
        let user = self.around(user, sources)?.unwrap_or(project.clone());
        if user.own.is_named(name) {
            return Ok(Some(user.own.file));
        }
        let declared = user.declaration(name);
        let name = declared.and_then(|(_, entry)| entry.get("package")?.as_str()).unwrap_or(name);
        let by_path = [declared, project.declaration(name), project.workspace.patch(name)].into_iter().flatten();
        for (manifest, path) in by_path.filter_map(|(manifest, entry)| Some((manifest, entry.get("path")?.as_str()?))) {
            if let Some(file) = Folder::beside(manifest.file).join(path).find(MANIFEST, sources)? {
                return Ok(Some(file.id));
            }
        }
        for folder in project.workspace.member_folders(name) {
            if let Some(member) = Manifest::read(&folder, sources)?.filter(|member| member.is_named(name)) {
                return Ok(Some(member.file));
            }
        }
        downloaded(name, &user.own, &project.workspace, sources)
    }

    fn around(&mut self, file: FileId, sources: &mut dyn Sources) -> Result<Option<Rc<Crate>>, Failure> {
        if let Some(known) = self.nearest.get(&file) {
            return Ok(known.clone());
        }
        let own = Manifest::read(&Folder::above(file), sources)?;
        let found = own.map(|own| Ok(Rc::new(Crate { workspace: workspace_of(&own, sources)?, own }))).transpose()?;
        self.nearest.insert(file, found.clone());
        Ok(found)
    }
}

impl Crate {
    /// A dependency's entry, and the manifest that has it.
    fn declaration(&self, name: &str) -> Option<(&Manifest, &Value)> {
        let targets = self.own.table.get("target").and_then(Value::as_table).into_iter().flat_map(Table::values);
        let tables = [&self.own.table].into_iter().chain(targets.filter_map(Value::as_table));
        let kinds = ["dependencies", "build-dependencies", "dev-dependencies"];
        let mut lists = tables.flat_map(|table| kinds.map(|kind| table.get(kind))).flatten();
        match lists.find_map(|list| entry(list, name)) {
            Some(own) if own.get("workspace").is_none() => Some((&self.own, own)),
            _ => Some((&self.workspace, entry(self.workspace.table.get("workspace")?.get("dependencies")?, name)?)),
        }
    }
}

impl Manifest {
    fn read(folder: &Folder, sources: &mut dyn Sources) -> Result<Option<Rc<Self>>, Failure> {
        Ok(folder.read_toml(MANIFEST, sources)?.map(|(file, table)| Rc::new(Self { file, table })))
    }

    fn field(&self, key: &str) -> Option<&str> {
        self.table.get("package")?.get(key)?.as_str()
    }

    fn is_named(&self, name: &str) -> bool {
        self.field("name").is_some_and(|own| is_same_name(own, name))
    }

    fn patch(&self, name: &str) -> Option<(&Self, &Value)> {
        Some((self, self.table.get("patch")?.as_table()?.values().find_map(|list| entry(list, name))?))
    }

    /// Where a member would be whose folder has its name.
    fn member_folders(&self, name: &str) -> Vec<Folder> {
        let members = self.table.get("workspace").and_then(|workspace| workspace.get("members")?.as_array());
        let mut paths = Vec::new();
        for member in members.into_iter().flatten().filter_map(Value::as_str) {
            match member.trim_end_matches('/').rsplit('/').next() {
                Some("*") => paths.extend([name, &name.replace('_', "-")].map(|name| member.replace('*', name))),
                Some(last) if is_same_name(last, name) => paths.push(member.to_owned()),
                _ => {}
            }
        }
        paths.dedup();
        paths.iter().map(|path| Folder::beside(self.file).join(path)).collect()
    }
}

/// The nearest manifest with a `[workspace]`, or else the crate's own.
fn workspace_of(own: &Rc<Manifest>, sources: &mut dyn Sources) -> Result<Rc<Manifest>, Failure> {
    let (mut nearest, mut seen) = (own.clone(), Vec::new());
    while !nearest.table.contains_key("workspace") {
        seen.push(nearest.file);
        match Manifest::read(&Folder::above(nearest.file).join(".."), sources)? {
            Some(outer) if !seen.contains(&outer.file) => nearest = outer,
            _ => return Ok(own.clone()),
        }
    }
    Ok(nearest)
}

/// The locked version, in the project's `vendor` folder or among Cargo's downloads.
fn downloaded(
    name: &str,
    user: &Manifest,
    workspace: &Manifest,
    sources: &mut dyn Sources,
) -> Result<Option<FileId>, Failure> {
    let root = Folder::beside(workspace.file);
    let Some((_, lock)) = root.read_toml::<Lock>("Cargo.lock", sources)? else { return Ok(None) };
    let is_user = |it: &&Locked| user.is_named(&it.name) && user.field("version").is_none_or(|own| own == it.version);
    let wanted = lock.package.iter().find(is_user).map_or(&[][..], |user| &user.dependencies);
    let mut versions: Vec<_> = lock.package.iter().filter(|locked| is_same_name(&locked.name, name)).collect();
    if versions.len() > 1 {
        versions.retain(|it| wanted.iter().any(|wanted| wanted.split(' ').take(2).eq([&it.name, &it.version])));
        if versions.len() != 1 {
            return Err(Failure::Unusable(format!(
                "Cargo.lock has several versions of `{name}`: add the one that you mean to your Cargo.toml"
            )));
        }
    }
    let Some(Locked { name, version, source: Some(source), .. }) = versions.pop() else { return Ok(None) };
    let versioned = format!("{name}-{version}");
    let vendored = [&versioned, name].map(|folder| root.join("vendor").join(folder));
    let in_registry = (!source.starts_with("git+")).then(|| Folder::of(Search::CargoRegistry).join(&versioned));
    for folder in vendored.into_iter().chain(in_registry) {
        if let Some(found) = Manifest::read(&folder, sources)?.filter(|it| it.field("version") == Some(version)) {
            return Ok(Some(found.file));
        }
    }
    Ok(None)
}

fn entry<'a>(list: &'a Value, name: &str) -> Option<&'a Value> {
    list.as_table()?.iter().find_map(|(key, entry)| is_same_name(key, name).then_some(entry))
}

fn is_same_name(one: &str, other: &str) -> bool {
    one.replace('-', "_") == other.replace('-', "_")
}
