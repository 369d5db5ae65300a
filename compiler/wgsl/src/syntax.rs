//! The syntax tree of a linked text, from `wgsl-parse`. It costs more than naga's whole front end, so few shaders get one.

use crate::{
    conformance,
    lexer::{self, Token},
    problem::Problem,
};
use wgsl_parse::syntax::{
    AddressSpace, BuiltinValue, Expression, ExpressionNode, InterpolationType, Span, TranslationUnit,
};

/// Above naga's own limit, and low enough for a walk of the tree to fit the stack.
const MOST_NESTING: usize = 1000;

/// Spans are offsets into `source`, from which to read hexadecimal floats and binary operators: the tree's are false.
pub fn parse(source: &str) -> Result<TranslationUnit, Problem> {
    let tokens: Vec<_> = lexer::tokens(source).collect();
    refuse_deep_nesting(&tokens)?;
    let mut disguised = source.to_owned();
    for (token, stand_in) in (0..tokens.len()).filter_map(|at| disguise(&tokens[at..])) {
        disguised.replace_range(token.range(), &stand_in);
    }
    // naga lets operators mix without the parentheses that the parser wants.
    let strict = disguised.clone();
    for operator in conformance::binary_operators(source, &tokens) {
        disguised.replace_range(operator.clone(), &"+ "[..operator.len()]);
    }
    // A variable named like a type, as in `ptr < 8 && i > 0`, can make that go wrong.
    let parsed = wgsl_parse::parse_str(&disguised).or_else(|error| wgsl_parse::parse_str(&strict).map_err(|_| error));
    parsed.map_err(|error| {
        // The parser's own words would quote the disguises.
        let span = error.span.start..error.span.end.min(source.len());
        let found = source.get(span.clone()).filter(|found| !found.is_empty());
        Problem::new(found.map_or("the file ends too soon".into(), |found| format!("`{found}` cannot stand here")))
            .at(span.into())
    })
}

/// A token that naga knows and the parser does not, and what the parser is shown in its place.
fn disguise<'a>(tokens: &[Token<'a>]) -> Option<(Token<'a>, String)> {
    let word = |at: usize| tokens.get(at).map_or("", |token| token.text);
    let capital = || Some((tokens[1], word(1).to_ascii_uppercase()));
    let length = tokens[0].text.len();
    match [word(0), word(1), word(2)] {
        ["@", "builtin", "("] if word(3).parse::<BuiltinValue>().is_err() => capital(),
        ["@", "interpolate", "("] if word(3).parse::<InterpolationType>().is_err() => capital(),
        ["@", "early_depth_test", "("] => capital(),
        ["var", "<", space] if space.len() >= "private".len() && space.parse::<AddressSpace>().is_err() => {
            Some((tokens[2], format!("private{}", " ".repeat(space.len() - "private".len()))))
        }
        [first, ..] if tokens[0].is_hex_float() || first.starts_with('"') && length > 1 => {
            Some((tokens[0], format!(".{}", "0".repeat(length - 1))))
        }
        _ => None,
    }
}

/// The true span of what a `.name` or an `[index]` follows. The tree gives it the span of the whole access.
pub fn base_span(source: &str, base: &ExpressionNode) -> Span {
    let start = base.span().start;
    let closed_after = |offset: usize| {
        let mut rest = lexer::tokens(&source[offset..]);
        rest.find(|token| token.text == ")").map_or(base.span().end, |close| offset + close.end())
    };
    let end = match base.node() {
        Expression::NamedComponent(member) => member.base.span().end,
        Expression::Indexing(indexing) => indexing.base.span().end,
        Expression::Parenthesized(inner) => closed_after(inner.expression.span().end),
        Expression::FunctionCall(call) => {
            let template = call.ty.template_args.iter().flatten().map(|argument| &argument.expression);
            closed_after(template.chain(&call.arguments).last().map_or(start, |last| last.span().end))
        }
        _ => start + lexer::tokens(&source[start..]).next().map_or(0, |token| token.end()),
    };
    Span { start, end }
}

fn refuse_deep_nesting(tokens: &[Token]) -> Result<(), Problem> {
    let (mut brackets, mut prefixes) = (0_usize, 0);
    for token in tokens {
        prefixes = if matches!(token.text, "-" | "!" | "~" | "*" | "&") { prefixes + 1 } else { 0 };
        match token.text {
            "(" | "[" | "{" => brackets += 1,
            ")" | "]" | "}" => brackets = brackets.saturating_sub(1),
            _ => {}
        }
        if brackets + prefixes > MOST_NESTING {
            return Err(Problem::our_limit("this is nested too deeply").at(token.range().into()));
        }
    }
    Ok(())
}
