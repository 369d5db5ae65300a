//! From WGSL to a valid naga module, mending what naga trips over on the way.

use crate::{conformance, problem::Problem, repair, text::Text, validation};
use naga::{Module, valid::ModuleInfo};

pub struct Analysis {
    pub module: Module,
    pub info: ModuleInfo,
    /// What naga let pass against the specification, as far as its IR shows.
    pub violations: Vec<Problem>,
}

/// Leaves `text` as naga last saw it, which is what the spans of the module or the problem point into.
pub fn analyze(text: &mut Text) -> Result<Analysis, Problem> {
    loop {
        while repair::source::forestall(text) {}
        match parse_and_validate(text.as_str()) {
            Ok(valid) => return Ok(valid),
            Err(problem) if repair::source::mend(text, &problem) => {}
            Err(problem) => return Err(repair::source::verdict(text, problem)),
        }
    }
}

fn parse_and_validate(source: &str) -> Result<Analysis, Problem> {
    let mut module = naga::front::wgsl::parse_str(source)?;
    let violations = conformance::check_module(&module);
    repair::ir::apply(&mut module, source)?;
    let info = validation::validate(&mut module, source)?;
    Ok(Analysis { module, info, violations })
}
