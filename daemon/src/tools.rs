//! Finds the newest SPIRV-Tools that a request has at hand.
//!
//! A tool is an input: a result holds the identity of each one that it asked for, or that there was none.

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use shaderd_cache::{Key, KeyBuilder};
use shaderd_compiler::{Release, Tool};
use shaderd_platform::files::{FileStamp, file_stamp, has_trusted_owner};
use shaderd_platform::process::OWN_PROGRAM;
use shaderd_protocol::{Pin, RequestSettings, WirePath};
use std::collections::HashMap;
use std::env::consts::{ARCH, DLL_EXTENSION};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use wait_timeout::ChildExt;

const PATIENCE: Duration = Duration::from_secs(5);
/// What keeps a tool from starting may pass, but asking on every request would cost too much.
const RETRY_AFTER: Duration = Duration::from_secs(60);

/// It has the optimiser, and brings the other tools along from [`CORE_LIBRARY`].
const LIBRARY: &str = "libSPIRV-Tools-opt";
const CORE_LIBRARY: &str = "libSPIRV-Tools";
/// A library is looked for beside these.
const NEIGHBOURS: [&str; 3] = ["shaderd", "spirv-opt", "glslc"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Installed {
    pub path: WirePath,
    pub is_library: bool,
    pub release: Release,
    /// Of its version and its bytes, so that machines with the same tool share entries.
    pub identity: Key,
}

/// `Err` says why the pinned one cannot be had.
pub type Choice = Result<Option<Installed>, String>;

enum Verdict {
    Works(Release, Key),
    Failed(Instant),
}

#[derive(Default)]
pub struct ToolFinder {
    verdicts: Mutex<HashMap<Vec<FileStamp>, Verdict>>,
}

impl ToolFinder {
    pub fn choose(&self, tool: Tool, settings: &RequestSettings) -> Choice {
        let pin = settings.tools.pin.as_ref();
        let paths = match pin {
            Some(Pin::Bundled) => return Ok(None),
            Some(Pin::Path(path)) => pinned_places(path, tool),
            Some(Pin::Release(_)) | None => usual_places(settings, tool),
        };
        let wanted = if let Some(Pin::Release(release)) = pin { release.parse::<Release>().ok() } else { None };
        if wanted == Some(Release::bundled()) {
            return Ok(None);
        }
        let is_fit = |found: &Installed| match pin {
            Some(Pin::Release(_)) => Some(found.release) == wanted,
            Some(_) => true,
            // The others are asked only about what the bundled ones could not do.
            None => tool != Tool::Optimizer || found.release > Release::bundled(),
        };
        let fit = paths.into_iter().filter_map(|path| self.examine(path)).filter(is_fit);
        // The first of the newest, and a library before a program.
        match (fit.min_by_key(|found| std::cmp::Reverse((found.release, found.is_library))), pin) {
            (None, Some(pin)) if tool == Tool::Optimizer => Err(format!(
                "SHADERD_SPIRV_TOOLS asks for `{pin}`, and no such SPIRV-Tools works here; install it, or change the setting"
            )),
            (found, _) => Ok(found),
        }
    }

    fn examine(&self, path: PathBuf) -> Option<Installed> {
        let is_library = path.file_name()?.as_encoded_bytes().starts_with(LIBRARY.as_bytes());
        let core = is_library.then(|| path.with_file_name(CORE_LIBRARY).with_extension(DLL_EXTENSION));
        let mut stamps = vec![file_stamp(&path)?];
        stamps.extend(core.as_deref().and_then(file_stamp));

        // Held throughout, so that the first jobs of a build ask once between them.
        let mut verdicts = self.verdicts.lock();
        let is_due = |verdict: &Verdict| matches!(verdict, Verdict::Failed(at) if at.elapsed() > RETRY_AFTER);
        if verdicts.get(&stamps).is_none_or(is_due) {
            let verdict = match ask_version(&path, is_library).ok()? {
                Some(version) => identify(&version, [&path].into_iter().chain(&core)),
                None => Verdict::Failed(Instant::now()),
            };
            verdicts.insert(stamps.clone(), verdict);
        }
        let Verdict::Works(release, identity) = verdicts[&stamps] else { return None };
        Some(Installed { path: path.into(), is_library, release, identity })
    }
}

pub fn describe(choice: &Choice) -> String {
    match choice {
        Ok(Some(Installed { path, release, .. })) => format!("SPIRV-Tools {release}, {}", path.display()),
        Ok(None) => format!("SPIRV-Tools {}, bundled", Release::bundled()),
        Err(reason) => format!("none: {reason}"),
    }
}

fn usual_places(settings: &RequestSettings, tool: Tool) -> Vec<PathBuf> {
    let own = std::env::current_exe().ok().and_then(|program| Some(program.parent()?.to_owned()));
    let installations = settings.tools.installations.iter().map(|folder| folder.to_path_buf()).chain(own);
    // A relative entry would let a cloned project supply the tool.
    let installations: Vec<_> = installations.filter(|folder| folder.is_absolute()).collect();
    let on_path: Vec<_> =
        std::env::split_paths(settings.search_path.as_os_str()).filter(|folder| folder.is_absolute()).collect();

    let mut folders = installations.clone();
    for program in on_path.iter().flat_map(|folder| NEIGHBOURS.map(|name| folder.join(name))) {
        match program.symlink_metadata() {
            Ok(file) if file.is_symlink() => {
                folders.extend(program.canonicalize().ok().and_then(|real| Some(real.parent()?.to_owned())))
            }
            Ok(_) => folders.extend(program.parent().map(Path::to_owned)),
            Err(_) => {}
        }
    }
    folders.dedup();
    let programs = installations.iter().chain(&on_path).map(|folder| folder.join(tool.program()));
    folders.iter().flat_map(|folder| libraries_beside(folder)).chain(programs).collect()
}

/// The path names a library, a program, the folder that holds one, or the folder above `bin` and `lib`.
fn pinned_places(path: &Path, tool: Tool) -> Vec<PathBuf> {
    if !path.is_dir() {
        let is_program = path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(LIBRARY.as_bytes()));
        return vec![if is_program && tool != Tool::Optimizer {
            path.with_file_name(tool.program())
        } else {
            path.to_owned()
        }];
    }
    let within = |folder: PathBuf| libraries_beside(&folder).into_iter().chain([folder.join(tool.program())]);
    [path.to_owned(), path.join("bin")].into_iter().flat_map(within).collect()
}

/// Those in a folder of programs, and in the `lib` that goes with a `bin`.
fn libraries_beside(programs: &Path) -> Vec<PathBuf> {
    let prefix = programs.parent().filter(|_| programs.ends_with("bin"));
    let below_prefix = ["lib/shaderd", "lib", "lib64", &format!("lib/{ARCH}-linux-gnu")];
    let folders = prefix.into_iter().flat_map(|prefix| below_prefix.map(|below| prefix.join(below)));
    let libraries = [programs.to_owned()]
        .into_iter()
        .chain(folders)
        .map(|folder| folder.join(LIBRARY).with_extension(DLL_EXTENSION));
    // With /tmp/bin on PATH, anyone could make a /tmp/lib.
    libraries.filter(|library| has_trusted_owner(library, programs)).collect()
}

/// `Ok(None)` if it fails or hangs. A library is tried in a process of its own, since loading it runs its code.
fn ask_version(path: &Path, is_library: bool) -> std::io::Result<Option<String>> {
    let mut command = Command::new(if is_library { OWN_PROGRAM.as_ref() } else { path });
    match is_library {
        true => command.arg("--library-version").arg(path),
        false => command.arg("--version"),
    };
    let mut child = command.env_clear().stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    if child.wait_timeout(PATIENCE)?.is_none() {
        child.kill()?;
        return child.wait().map(|_| None);
    }
    let output = child.wait_with_output()?;
    Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned()))
}

/// Builds of different commits can give one version, so the bytes count too.
fn identify<'a>(version: &str, files: impl Iterator<Item = &'a PathBuf>) -> Verdict {
    let mut contents = blake3::Hasher::new();
    for file in files.filter_map(|path| File::open(path).ok()) {
        if contents.update_reader(file).is_err() {
            return Verdict::Failed(Instant::now());
        }
    }
    let identity =
        KeyBuilder::new("shaderd tool v1").field(version.as_bytes()).field(contents.finalize().as_bytes()).finish();
    Verdict::Works(Release::in_text(version), identity)
}
