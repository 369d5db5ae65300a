use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

/// A folder of shaders, and how to compile them. Its `shaderd.toml` applies, if it has one.
#[derive(Clone, Debug)]
pub struct Shaders {
    folder: PathBuf,
    flags: Vec<OsString>,
    program: PathBuf,
}

impl Shaders {
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), flags: Vec::new(), program: "shaderctl".into() }
    }

    /// Adds compile flags as `shaderctl` takes them, such as `["-O", "-DSHADOWS"]`.
    pub fn flags(mut self, flags: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.flags.extend(flags.into_iter().map(Into::into));
        self
    }

    /// Uses this `shaderctl`, and not the one on `PATH`.
    pub fn program(self, path: impl Into<PathBuf>) -> Self {
        Self { program: path.into(), ..self }
    }

    pub(crate) fn command(&self, verb: &[OsString]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(verb).arg("--json").args(&self.flags).arg("--").arg(&self.folder);
        command
    }

    pub(crate) fn cannot_start(&self, error: &std::io::Error) -> String {
        format!("cannot run {}: {error}; install shaderd, and put it on PATH", self.program.display())
    }
}
