//! WGSL and WESL, which `compiler/wgsl` compiles.

use super::{FrontEnd, decode};
use crate::backend::{self, Module};
use crate::pipeline::{Run, Stop};
use crate::{Artifacts, Checkpoint};
use shaderd_model::Options;

pub struct Wgsl;

impl FrontEnd for Wgsl {
    fn is_standalone(&self, source: &[u8], _: &Options) -> bool {
        shaderd_wgsl::mentions_entry_point(&decode(source))
    }

    fn compile(&self, run: &mut Run) -> Result<Artifacts, Stop> {
        let options = run.options;
        let linked = shaderd_wgsl::link(&run.main_file(), options, run.host)?;
        if !linked.has_entry_point() && run.request.skip_libraries {
            return Err(Stop::NoEntryPoint);
        }
        if !options.output_names_files() {
            run.checkpoint(Checkpoint::Tokens, "wgsl", linked.tokens().as_ref())?;
        }
        let compiled = linked.compile(options)?;
        run.diagnostics = compiled.warnings;
        let module = Module::new(compiled.spirv, options.target(None).0, options);
        if options.emit.iter().any(|kind| kind.is_translation()) {
            // naga translates from its own IR, which the SPIR-V does not determine.
            let ir = shaderd_cross::Input::Naga { module: &compiled.module, info: &compiled.info };
            return Ok(backend::finish(module, Some(ir), options, run.host)?);
        }
        run.finish(module)
    }
}
