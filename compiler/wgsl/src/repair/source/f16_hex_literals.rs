//! naga cannot read a hexadecimal `f16` literal such as `0x1p-2h`. It can convert the abstract one.

use super::code::Code;
use crate::{problem::Problem, text::Edit};

pub fn edits(code: &Code, problem: &Problem) -> Vec<Edit> {
    if !problem.message.starts_with("numeric literal not representable") {
        return Vec::new();
    }
    let rewrite = |token: &crate::lexer::Token| {
        let digits = token.text.strip_suffix('h').filter(|digits| token.is_number() && digits.contains(['p', 'P']))?;
        Some(Edit::replace(token.range(), format!("f16({digits})")))
    };
    code.tokens.iter().filter_map(rewrite).collect()
}
