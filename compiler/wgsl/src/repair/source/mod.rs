//! Rewrites of the source into WGSL that means the same and that naga can compile.
//!
//! Most wait for naga's complaint, so a shader that needs none pays nothing. Each rewrite removes
//! what it reacts to, so trying again comes to an end.

mod assertion_brackets;
mod code;
mod constant_builtins;
mod continuing_discard;
mod diagnostic_attributes;
mod double_minus;
mod f16_frexp;
mod f16_hex_literals;
mod language_extensions;
mod let_operands;
mod oracle;
mod scope;
mod subgroups;
mod swizzle_assignment;

use crate::{
    problem::Problem,
    text::{Edit, Text},
};
use code::Code;

type Unprompted = fn(&Code) -> Vec<Edit>;

/// Repairs for faults that naga does not report, each with words that any shader in need of it holds.
const UNREPORTED: [([&str; 2], Unprompted); 2] =
    [(["continuing", "discard"], continuing_discard::edits), (["frexp", "f16"], f16_frexp::edits)];

/// Each returns no edits for a problem that is not its own.
const REPORTED: [fn(&Code, &Problem) -> Vec<Edit>; 9] = [
    subgroups::edits,
    diagnostic_attributes::edits,
    let_operands::edits,
    language_extensions::edits,
    swizzle_assignment::edits,
    assertion_brackets::edits,
    double_minus::edits,
    f16_hex_literals::edits,
    constant_builtins::edits,
];

/// Whether a repair changed the text, to spare naga a fault that it would not report.
pub fn forestall(text: &mut Text) -> bool {
    let source = text.as_str();
    let likely = UNREPORTED.iter().filter(|(signs, _)| signs.iter().all(|sign| source.contains(sign)));
    let edits = likely.map(|(_, repair)| repair(&Code::new(source))).find(|edits| !edits.is_empty());
    edits.map(|edits| *text = text.edited(edits)).is_some()
}

/// Whether a repair answered the problem.
pub fn mend(text: &mut Text, problem: &Problem) -> bool {
    let code = Code::new(text.as_str());
    let edits = REPORTED.iter().map(|repair| repair(&code, problem)).find(|edits| !edits.is_empty());
    edits.map(|edits| *text = text.edited(edits)).is_some()
}

/// The error to give for a problem that no repair answered. naga's own may blame the wrong side.
pub fn verdict(text: &Text, problem: Problem) -> Problem {
    let code = Code::new(text.as_str());
    let better = constant_builtins::verdict(&code, &problem).or_else(|| swizzle_assignment::verdict(&code, &problem));
    better.unwrap_or_else(|| problem.with_fair_blame())
}
