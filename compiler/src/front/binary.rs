//! A SPIR-V module as a source.

use super::FrontEnd;
use crate::Artifacts;
use crate::backend::{self, Module};
use crate::pipeline::{Run, Stop};
use shaderd_model::Diagnostic;

pub struct Binary;

impl FrontEnd for Binary {
    fn compile(&self, run: &mut Run) -> Result<Artifacts, Stop> {
        let words = shaderd_spirv::words(&run.request.source).map_err(|error| {
            Diagnostic::error(error.to_string()).with_help(
                "build the module again; if this is a source with an unusual name, pass --stage or --language",
            )
        })?;
        let module = Module::new(words, run.options.target(None).0, run.options).oriented(run.options)?;
        // The third key would only repeat the first.
        Ok(backend::finish(module, None, run.options, run.host)?)
    }
}
