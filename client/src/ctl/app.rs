use super::arguments::Folder;
use super::flags::CompileFlags;
use super::report::Reporter;
use crate::socket::Client;
use shaderd_builder::Result;
use shaderd_protocol::{BuildSpec, Flags};
use std::path::{Path, PathBuf};

/// What a verb works with.
pub struct App {
    pub client: Client,
    pub report: Reporter,
}

/// False when a shader failed or, for `diff`, when the two differ.
pub type Success = bool;

impl App {
    /// For a folder or a recording.
    pub fn folder_spec(&self, Folder { path, commands, flags }: Folder, out: Option<PathBuf>) -> Result<BuildSpec> {
        let path = path.as_deref().or(commands.as_deref().and_then(Path::parent));
        let spec = self.spec(path.filter(|path| !path.as_os_str().is_empty()).unwrap_or(".".as_ref()), out, flags)?;
        Ok(BuildSpec { commands: commands.map(Into::into), ..spec })
    }

    pub fn spec(&self, path: &Path, out: Option<PathBuf>, flags: CompileFlags) -> Result<BuildSpec> {
        let Client { settings, working_dir, .. } = &self.client;
        Ok(BuildSpec {
            path: path.into(),
            commands: None,
            out: out.map(Into::into),
            flags: Flags { validate: settings.validate_by_environment, ..flags.try_into()? },
            working_dir: working_dir.into(),
            settings: settings.request.clone(),
        })
    }
}
