//! For an `f16`, naga gives the exponent from `frexp` 16 bits, where WGSL and SPIR-V want an `i32`.
//! Every `f16` is also an `f32`, so a function does the work there.

use super::{
    code::Code,
    constant_builtins::{fold, result_struct},
    oracle::{self, Scalar, Type},
};
use crate::text::Edit;

/// Mends one call, since naga may stumble over its result before it reaches the next.
pub fn edits(code: &Code) -> Vec<Edit> {
    let found = code.builtin_calls("frexp").into_iter().find_map(|call| {
        let [argument] = &call.arguments[..] else { return None };
        let ty = oracle::type_in_place(code, argument.clone()).filter(|ty| ty.scalar == Scalar::F16)?;
        Some((call, ty))
    });
    let Some((call, half)) = found else { return Vec::new() };
    // A constant may be needed as one, which the result of a function is not.
    if let Some(folded) = fold(code, &call) {
        return folded;
    }
    let at = call.whole.start;
    let (wide, exponent) = (Type { scalar: Scalar::F32, ..half }, Type { scalar: Scalar::I32, ..half });
    let (result, declaration) = result_struct([("fract", half), ("exp", exponent)]);
    let name = format!("{result}_of");
    let function = format!(
        "fn {name}(x: {half}) -> {result} {{ let parts = frexp({wide}(x)); return {result}({half}(parts.fract), parts.exp); }}"
    );
    let missing = [(&result, declaration), (&name, function)].into_iter().filter(|(name, _)| !code.declares(name));
    missing.map(|(_, declaration)| code.declare(&declaration)).chain([code.replace(at..at + 1, &name)]).collect()
}
