//! The guard on an output folder, through which every file there is read, written and removed.
//!
//! Invariant: a clone can bring links, a `shaderd.toml`, a recording and a manifest. Whatever they say, no path
//! leaves the folder or enters a version-control folder, and what a person wrote is not replaced.

use shaderd_config::DEFAULT_OUTPUT;
use shaderd_platform::Draft;
use shaderd_platform::files::read_regular;
use shaderd_protocol::model::Language;
use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

const VERSION_CONTROL: [&str; 10] =
    [".git", ".hg", ".svn", ".jj", ".sl", ".bzr", ".pijul", ".plastic", "_darcs", "CVS"];

#[derive(Default)]
pub struct OutputFolder {
    pub root: PathBuf,
    /// The folder being built.
    sources: PathBuf,
    /// With `--out`.
    is_users_choice: bool,
    /// Whether the root is a recording's checkout, in which most files are no outputs.
    pub is_checkout: bool,
    /// A folder that the user named, where a recording may write too. Names in it are absolute.
    granted: Option<PathBuf>,
    /// Folders below the root that are known to be real ones.
    checked: HashSet<PathBuf>,
    /// Those that were cleared of abandoned drafts.
    swept: HashSet<PathBuf>,
}

/// Whether a path only goes down, and into no version-control folder.
fn is_plain(path: &Path) -> bool {
    let is_ordinary =
        |name: &std::ffi::OsStr| !VERSION_CONTROL.iter().any(|control| name.eq_ignore_ascii_case(control));
    path.components().all(|part| matches!(part, Component::Normal(name) if is_ordinary(name)))
}

/// Where a path leads, or will once its folders are made.
pub fn real(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    let resolve = |above: &Path| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?));
    path.ancestors().find_map(resolve).unwrap_or(path)
}

/// For an output folder that the project chose, and not the user.
pub fn check_project_choice(output: &Path, project: &Path) -> Result<(), &'static str> {
    match real(output).strip_prefix(real(project)) {
        Ok(below) if is_plain(below) => Ok(()),
        Ok(_) => Err("the output folder lies in a version-control folder; pass it as --out if you trust it"),
        Err(_) => Err("the output folder is a link that leads outside the project; pass it as --out if you trust it"),
    }
}

impl OutputFolder {
    pub fn new(root: PathBuf, sources: PathBuf, is_users_choice: bool) -> Self {
        Self { root, sources, is_users_choice, ..Self::default() }
    }

    pub fn checkout(root: PathBuf, granted: Option<&Path>) -> Self {
        Self { is_checkout: true, granted: granted.map(real), ..Self::new(root.clone(), root, true) }
    }

    pub fn moved_to(&self, root: PathBuf) -> Self {
        Self::new(root, self.sources.clone(), self.is_users_choice)
    }

    fn path(&self, name: &Path) -> io::Result<PathBuf> {
        let reason = match self.is_checkout {
            true => {
                "it would lie outside the checkout, or in a version-control folder; pass its folder as --out if you trust it"
            }
            false => "it would lie outside the output folder, or in a version-control folder",
        };
        let below_granted = self.granted.as_ref().and_then(|granted| name.strip_prefix(granted).ok());
        let below = below_granted.unwrap_or(name);
        (is_plain(below) && below.file_name().is_some())
            .then(|| self.root.join(name))
            .ok_or_else(|| io::Error::new(io::ErrorKind::InvalidFilename, reason))
    }

    pub fn read(&self, name: &Path) -> io::Result<Vec<u8>> {
        read_regular(&self.path(name)?)
    }

    /// Whether the file is still the one that was written.
    pub fn holds(&self, name: &Path, hash: &str) -> bool {
        self.read(name).is_ok_and(|bytes| *blake3::hash(&bytes).to_hex() == *hash)
    }

    /// Whether a person's own file could stand here: in a folder that the project chose, or among the sources.
    pub fn is_shared_with_user(&self, name: &Path) -> bool {
        if self.is_checkout {
            return true;
        }
        let (outputs, sources) = (real(&self.root), real(&self.sources));
        let could_be_source = Language::of(name).is_some() && outputs.starts_with(&sources);
        !outputs.ends_with(DEFAULT_OUTPUT)
            && (!self.is_users_choice || could_be_source || sources.starts_with(&outputs))
    }

    pub fn write(&mut self, name: &Path, bytes: &[u8], over_regular_file: bool) -> io::Result<()> {
        let path = self.path(name)?;
        self.prepare(name.parent().unwrap_or(name))?;
        let mut draft = Draft::beside(&path)?;
        draft.file.write_all(bytes)?;
        draft.place_at(&path, over_regular_file)
    }

    /// Leaves a file that someone has changed since, which is no longer ours. Removes the folders that it empties.
    pub fn remove(&mut self, name: &Path, hash: &str) -> io::Result<()> {
        if self.holds(name, hash) {
            self.prepare(name.parent().unwrap_or(name))?;
            std::fs::remove_file(self.path(name)?)?;
            let folders = name.ancestors().skip(1).take_while(|folder| !folder.as_os_str().is_empty());
            let _ = folders.map(|folder| self.root.join(folder)).try_for_each(std::fs::remove_dir);
            self.forget();
        }
        Ok(())
    }

    /// For when time has passed, in which folders may have gone.
    pub fn forget(&mut self) {
        self.checked.clear();
    }

    fn prepare(&mut self, folder: &Path) -> io::Result<()> {
        if self.checked.contains(folder) {
            return Ok(());
        }
        let path = self.root.join(folder);
        if let Some(parent) = folder.parent().filter(|_| self.granted.as_deref() != Some(folder)) {
            self.prepare(parent)?;
            match std::fs::create_dir(&path) {
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
                Err(_) if !path.symlink_metadata()?.is_dir() => {
                    let reason = format!("{} is a link or a file, not a folder; remove it", path.display());
                    return Err(io::Error::other(reason));
                }
                _ => {}
            }
        } else {
            if !self.is_users_choice {
                check_project_choice(&self.root, &self.sources).map_err(io::Error::other)?;
            }
            std::fs::create_dir_all(&path)?;
        }
        if self.swept.insert(folder.to_owned()) {
            Draft::remove_abandoned(&path);
        }
        self.checked.insert(folder.to_owned());
        Ok(())
    }
}
