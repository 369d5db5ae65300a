//! Optimiser passes that a user names.
//!
//! Invariant: a cloned `shaderd.toml` can name them, and they end up as a program's arguments. So
//! there is a fixed list, which has no flag that reads or writes a file. Nor has it a pass that
//! moves a binding or changes a layout, which reflection and the translations would not follow.

use serde::{Deserialize, Serialize};
use std::str::FromStr;

const PLAIN: &str = "amd-ext-to-khr canonicalize-ids ccp cfg-cleanup code-sink combine-access-chains compact-ids \
    convert-local-access-chains convert-relaxed-to-half copy-propagate-arrays eliminate-dead-branches \
    eliminate-dead-code-aggressive eliminate-dead-const eliminate-dead-functions eliminate-dead-inserts \
    eliminate-dead-variables eliminate-insert-extract eliminate-local-multi-store eliminate-local-single-block \
    eliminate-local-single-store fix-func-call-param fix-storage-class flatten-decorations \
    fold-spec-const-op-composite graphics-robust-access if-conversion inline-entry-points-exhaustive \
    inline-entry-points-opaque local-redundancy-elimination loop-invariant-code-motion loop-peeling loop-unroll \
    loop-unswitch merge-blocks merge-return private-to-local reduce-load-size redundancy-elimination \
    relax-float-ops remove-duplicates remove-unused-interface-variables replace-desc-array-access-using-var-index \
    replace-invalid-opcode scalar-replacement simplify-instructions spread-volatile-semantics ssa-rewrite \
    strength-reduction strip-debug strip-nonsemantic strip-reflect trim-capabilities unify-const \
    upgrade-memory-model vector-dce workaround-1209 wrap-opkill";
const WITH_NUMBER: &str = "loop-fission loop-fusion loop-unroll-partial reduce-load-size scalar-replacement";

/// A flag of `spirv-opt` that runs one pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Pass(String);

impl Pass {
    /// With its dashes.
    pub fn flag(&self) -> &str {
        &self.0
    }
}

impl FromStr for Pass {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let pass = text.strip_prefix("--").unwrap_or(text);
        let is_in = |list: &str, name: &str| list.split(' ').any(|known| known == name);
        let is_number =
            |value: &str| value.parse::<f32>().is_ok() && value.chars().all(|c| matches!(c, '0'..='9' | '.'));
        match pass.split_once('=') {
            None if is_in(PLAIN, pass) => {}
            Some((name, value)) if is_in(WITH_NUMBER, name) && is_number(value) => {}
            _ => {
                let (plain, numbered) = (PLAIN.split(' ').map(str::to_owned), WITH_NUMBER.split(' '));
                let names: Vec<_> = plain.chain(numbered.map(|name| format!("{name}=N"))).collect();
                return Err(crate::options::unknown(text, names.iter().map(String::as_str)));
            }
        }
        Ok(Self(format!("--{pass}")))
    }
}

impl TryFrom<String> for Pass {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
