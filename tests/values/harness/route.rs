//! The ways from a source to something that runs.

use crate::support::{Running, SHADERCTL, Sandbox};
use std::{collections::HashMap, fmt, path::PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    Spirv,
    Glsl,
    Essl,
    Hlsl,
    /// Only read, by clang.
    Msl,
    Wgsl,
}

impl Target {
    /// As `--emit` spells it.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Optimiser {
    /// `PATH` is empty.
    Bundled,
    /// The one on the `PATH` of whoever runs the tests.
    Current,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Route {
    pub target: Target,
    pub level: &'static str,
    pub optimiser: Optimiser,
}

/// A source's output file, or the errors that refused it.
pub type Built = Result<PathBuf, String>;

impl Route {
    pub const SPIRV: [Self; 5] = [
        Self::plain(Target::Spirv),
        Self { target: Target::Spirv, level: "-O", optimiser: Optimiser::Bundled },
        Self { target: Target::Spirv, level: "-Os", optimiser: Optimiser::Bundled },
        Self { target: Target::Spirv, level: "-O", optimiser: Optimiser::Current },
        Self { target: Target::Spirv, level: "-Os", optimiser: Optimiser::Current },
    ];

    pub const fn plain(target: Target) -> Self {
        Self { target, level: "-O0", optimiser: Optimiser::Bundled }
    }

    /// Builds `sources` to `out` in this folder of the sandbox, and gives the results by file name.
    pub fn build(self, sandbox: &Sandbox, folder: &str) -> HashMap<String, Built> {
        let mut command = match self.optimiser {
            Optimiser::Bundled => sandbox.command(SHADERCTL),
            Optimiser::Current => {
                sandbox.tool("spirv-opt").arg("--version").ran().ok();
                sandbox.tool(SHADERCTL)
            }
        };
        let folder = sandbox.path(folder);
        let ran = command
            .current_dir(&folder)
            .args(["build", "sources", "--out", "out", "--json", self.level, "--emit"])
            .arg(self.target.name())
            .ran();
        assert!(ran.code <= 1, "{ran:?}");
        let results = ran.events().into_iter().filter_map(|event| {
            let built = match event["event"].as_str()? {
                "built" => Ok(folder.join(event["output"].as_str()?)),
                "failed" => {
                    let errors = event["diagnostics"].as_array()?.iter().filter(|found| found["severity"] == "error");
                    Err(errors
                        .map(|error| format!("{} (line {}) ", error["message"].as_str().unwrap(), error["line"]))
                        .collect())
                }
                _ => return None,
            };
            Some((event["source"].as_str()?.rsplit('/').next()?.to_owned(), built))
        });
        results.collect()
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let optimiser = if self.optimiser == Optimiser::Current { " with current tools" } else { "" };
        write!(f, "{} {}{optimiser}", self.target.name(), self.level)
    }
}
