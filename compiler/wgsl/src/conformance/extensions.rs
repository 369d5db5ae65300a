//! Features that need an `enable` which naga does not ask for, and features that only wgpu has.

use crate::{declarations::Declaration, lexer::Token, problem::Problem};
use std::{cell::LazyCell, collections::HashSet};

pub const FOR_WGPU: &str = "if the shader is for wgpu alone, begin it with `diagnostic(off, shaderd.conformance);`";

/// Whether the shader turns these checks off, or names an extension of wgpu's.
pub fn is_for_wgpu(declarations: &[Declaration]) -> bool {
    declarations.iter().any(|declaration| {
        let mut words = declaration.body.iter().map(|token| token.text);
        match declaration.keyword() {
            "enable" => words.any(|name| name.starts_with("wgpu_") || name == "draw_index"),
            "diagnostic" => words.skip(2).take(5).eq(["off", ",", "shaderd", ".", "conformance"]),
            "var" => declaration.attributes().any(|attribute| matches!(attribute.name(), "coherent" | "volatile")),
            _ => false,
        }
    })
}

pub fn check(tokens: &[Token], declarations: &[Declaration], problems: &mut Vec<Problem>) {
    let enables = declarations.iter().take_while(|first| first.is_directive()).flat_map(|directive| directive.body);
    let mut knows_subgroups = enables.into_iter().any(|token| token.text == "subgroups");
    let word = |at: usize| tokens.get(at).map_or("", |token| token.text);
    let (mut seen, declared) = (HashSet::new(), LazyCell::new(|| declared_names(tokens)));
    for (at, token) in tokens.iter().enumerate().skip(2).filter(|(_, token)| token.text.len() > 2) {
        let (name, before, after) = (token.text, [word(at - 2), word(at - 1)], word(at + 1));
        let is_built_in_value = before == ["builtin", "("];
        let is_wgpus = match name {
            "i64" | "u64" | "r64uint" | "subgroupBarrier" => before[1] != "." && after != ":",
            "subgroupBallot" => after == "(" && word(at + 2) == ")",
            "barycentric" | "barycentric_no_perspective" | "view_index" => is_built_in_value,
            "early_depth_test" => before[1] == "@",
            "atomic" => after == "<" && word(at + 2) == "f32" || before[1] == "," && after == ">",
            _ if token.is_number() => name.ends_with("li") || name.ends_with("lu"),
            _ => name.starts_with("RAY_FLAG_") || name.starts_with("RAY_QUERY_INTERSECTION_"),
        };
        let needs_subgroups = !knows_subgroups
            && (is_built_in_value && name.contains("subgroup")
                || after == "(" && (name.starts_with("subgroup") || name.starts_with("quad")));
        if !(is_wgpus || needs_subgroups) || !is_built_in_value && declared.contains(name) || !seen.insert(name) {
            continue;
        }
        let problem = if is_wgpus {
            Problem::new(format!("`{name}` as used here is not WGSL: only wgpu has it"))
                .with_help(format!("do without it, or {FOR_WGPU}"))
        } else {
            knows_subgroups = true;
            Problem::new(format!("`{name}` needs the extension `subgroups`"))
                .with_help(format!("begin the shader with `enable subgroups;`, or {FOR_WGPU}"))
        };
        problems.push(problem.at(token.range().into()));
    }
}

/// The names to which the shader gives a meaning of its own, anywhere.
fn declared_names<'a>(tokens: &[Token<'a>]) -> HashSet<&'a str> {
    let declares = |around: &&[Token]| {
        matches!(around[0].text, "alias" | "const" | "fn" | "let" | "override" | "struct" | "var" | ">")
            || around[2].text == ":"
    };
    tokens.windows(3).filter(declares).map(|around| around[1].text).collect()
}
