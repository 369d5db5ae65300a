use crate::{Event, Shaders};
use serde::Deserialize;
use std::fmt;
use std::path::PathBuf;

/// Its `Debug` is its message, so that `fn main() -> Result<(), BuildError>` reads well.
#[derive(thiserror::Error)]
#[error("{0}")]
pub struct BuildError(String);

impl fmt::Debug for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Deserialize)]
struct Inputs {
    inputs: Vec<PathBuf>,
}

impl Shaders {
    /// Builds every shader into `$OUT_DIR/shaders`, and gives the lines for the script to print:
    /// a `rerun-if-changed` for every input, and the warnings.
    ///
    /// ```no_run
    /// fn main() -> Result<(), shaderd_client::BuildError> {
    ///     print!("{}", shaderd_client::Shaders::new("shaders").flags(["-O"]).build()?);
    ///     Ok(())
    /// }
    /// ```
    pub fn build(&self) -> Result<String, BuildError> {
        let out = std::env::var_os("OUT_DIR")
            .ok_or_else(|| BuildError("OUT_DIR is not set; call this from build.rs".to_owned()))?;
        let verb = ["build".into(), "--list-inputs".into(), "--out".into(), PathBuf::from(out).join("shaders").into()];
        let output = self.command(&verb).output().map_err(|error| BuildError(self.cannot_start(&error)))?;

        let (mut directives, mut errors) = (String::new(), String::from_utf8_lossy(&output.stderr).into_owned());
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            match Event::parse(line) {
                Ok(Some(Event::Built(built))) => {
                    directives.extend(built.diagnostics.iter().map(|warning| directive("warning", &warning.one_line())))
                }
                Ok(Some(Event::Failed(failed))) => {
                    errors.extend(failed.diagnostics.iter().map(|error| format!("\n{}", error.one_line())))
                }
                _ => {
                    let inputs = serde_json::from_str::<Inputs>(line).into_iter().flat_map(|event| event.inputs);
                    directives.extend(inputs.map(|input| directive("rerun-if-changed", &input.to_string_lossy())));
                }
            }
        }
        if output.status.success() {
            Ok(directives)
        } else {
            Err(BuildError(format!("the shaders did not build: {errors}")))
        }
    }
}

/// A line break in `value` would start a directive of its own.
fn directive(name: &str, value: &str) -> String {
    format!("cargo::{name}={}\n", value.replace(['\n', '\r'], " "))
}
