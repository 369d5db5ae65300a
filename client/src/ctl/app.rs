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
    pub fn spec(&self, path: &Path, out: Option<PathBuf>, flags: CompileFlags) -> Result<BuildSpec> {
        let Client { settings, working_dir, .. } = &self.client;
        Ok(BuildSpec {
            path: path.into(),
            out: out.map(Into::into),
            flags: Flags { validate: settings.validate_by_environment, ..flags.try_into()? },
            working_dir: working_dir.into(),
            settings: settings.request.clone(),
        })
    }
}
