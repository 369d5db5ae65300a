//! Uses of locals that the IR no longer shows, since naga puts a constant's value in its place.

use crate::{
    declarations::{Declaration, extent, group_length},
    lexer::Token,
    problem::Problem,
    scopes,
};
use std::ops::Range;

/// A part of a function, in bytes, and the locals that it must not use.
enum Restriction {
    Constant { part: Range<usize>, what: &'static str },
    Continuing { part: Range<usize>, first_continue: usize },
}

pub fn check(function: Declaration, problems: &mut Vec<Problem>) {
    let tokens = function.body;
    let mut restrictions = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let rest = &tokens[at + 1..];
        match token.text {
            "case" => {
                let part = extent(&rest[..block_start(rest)]);
                restrictions.push(Restriction::Constant { part, what: "a case selector" });
            }
            "subgroupBroadcast" | "quadBroadcast" if tokens[at.saturating_sub(1)].text != "fn" => {
                if let [.., comma, lane, _] = &rest[..group_length(rest)]
                    && comma.text == ","
                {
                    restrictions
                        .push(Restriction::Constant { part: lane.range(), what: "the invocation to broadcast" });
                }
            }
            "loop" => restrictions.extend(continuing_of(&rest[block_start(rest)..])),
            _ => {}
        }
    }
    if restrictions.is_empty() {
        return;
    }
    restrictions.sort_by_key(|restriction| restriction.part().start);
    let (mut waiting, mut open) = (restrictions.iter().peekable(), Vec::new());
    scopes::visit_uses(tokens, |name, locals| {
        open.extend(std::iter::from_fn(|| waiting.next_if(|next| next.part().start <= name.start)));
        open.retain(|restriction| restriction.part().contains(&name.start));
        for restriction in &open {
            problems.extend(scopes::find(locals, name.text).and_then(|local| restriction.broken_by(name, local)));
        }
    });
}

impl Restriction {
    fn part(&self) -> &Range<usize> {
        let (Self::Constant { part, .. } | Self::Continuing { part, .. }) = self;
        part
    }

    fn broken_by(&self, usage: Token, local: scopes::Local) -> Option<Problem> {
        let name = usage.text;
        match *self {
            Self::Constant { what, .. } => (!local.is_const).then(|| {
                Problem::new(format!("{what} must be a constant, and `{name}` is not"))
                    .at(usage.range().into())
                    .with_help("declare it with `const`")
            }),
            Self::Continuing { ref part, first_continue } => {
                (first_continue..part.start).contains(&local.name.start).then(|| {
                    Problem::new(format!("this `continue` skips the declaration of `{name}`, which `continuing` uses"))
                        .at((first_continue..first_continue + "continue".len()).into())
                        .with_help(format!("declare `{name}` before the `continue`"))
                })
            }
        }
    }
}

/// For the loop whose block these tokens begin with, if it has both a `continue` and a `continuing`.
fn continuing_of(tokens: &[Token]) -> Option<Restriction> {
    let block = &tokens[..group_length(tokens)];
    let (mut at, mut first_continue) = (0, None);
    loop {
        match block.get(at)?.text {
            "loop" | "for" | "while" => {
                at += block_start(&block[at..]);
                at += group_length(&block[at..]);
                continue;
            }
            "continue" => first_continue = first_continue.or(Some(block[at].start)),
            "continuing" => {
                return Some(Restriction::Continuing { part: extent(&block[at..]), first_continue: first_continue? });
            }
            _ => {}
        }
        at += 1;
    }
}

fn block_start(tokens: &[Token]) -> usize {
    tokens.iter().position(|token| token.text == "{").unwrap_or(tokens.len())
}
