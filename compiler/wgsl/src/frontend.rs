//! From WGSL to a valid naga module, repairing what naga trips over on the way.

use crate::{conformance, problem::Problem, repair, text::Text, validation, without_panic};
use naga::{Module, valid::ModuleInfo};

pub struct Analysis {
    pub module: Module,
    pub info: ModuleInfo,
    /// What naga let pass against the specification, as far as its IR shows.
    pub violations: Vec<Problem>,
}

/// Leaves `text` as naga last saw it, which is what the spans of the module or the problem point into.
pub fn analyze(text: &mut Text) -> Result<Analysis, Problem> {
    let may_mislead = repair::source::may_mislead_naga(text.as_str());
    if !may_mislead && let Ok(Ok(valid)) = without_panic("naga", || parse_and_validate(text.as_str())) {
        return Ok(valid);
    }
    let syntax_error = repair::source::apply(text)?;
    // Without a tree there were no repairs, so naga may be wrong, or have stopped early at something that is sound.
    match (parse_and_validate(text.as_str()), syntax_error) {
        (Ok(_), Some(error)) if may_mislead => Err(error),
        (Err(problem), Some(error)) if ends_a_statement_before(&problem, &error, text.as_str()) => Err(error),
        (outcome, _) => outcome.map_err(Problem::with_fair_blame),
    }
}

fn parse_and_validate(source: &str) -> Result<Analysis, Problem> {
    let mut module = naga::front::wgsl::parse_str(source)?;
    let violations = conformance::check_module(&module, source);
    repair::ir::apply(&mut module, source)?;
    let info = validation::validate(&mut module, source).or_else(|_| {
        repair::ir::let_operands::apply(&mut module);
        validation::validate(&mut module, source)
    })?;
    Ok(Analysis { module, info, violations })
}

fn ends_a_statement_before(first: &Problem, second: &Problem, source: &str) -> bool {
    let bounds = first.span.to_range().zip(second.span.to_range());
    bounds.and_then(|(first, second)| source.get(first.end..second.start)).is_some_and(|between| between.contains(';'))
}
