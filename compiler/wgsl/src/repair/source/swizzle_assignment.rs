//! naga cannot assign to a swizzle. `a[i].zy += e;` becomes
//! `{ let v = &a[i]; var part = v.zy; part += e; v.z = part[0]; v.y = part[1]; }`, which finds the vector once.

use super::tree::{Form, Rewriter};
use crate::lexer;
use wgsl_parse::syntax::{ExpressionNode, ForStatement, Span};

/// Several components of a vector in memory, or one of those.
#[derive(Clone)]
pub struct Swizzle {
    /// The expression that names the vector.
    vector: Span,
    is_pointer: bool,
    components: Vec<usize>,
    /// The expression that picks among the components.
    index: Option<Span>,
}

impl Swizzle {
    /// What `.letters` or `[index]` makes of a form, where it is not a struct. `None` unless that is part of a swizzle.
    pub fn of(form: &Form, vector: Span, letters: &str) -> Option<Self> {
        let picked = components(letters)?;
        let is_distinct = (1..picked.len()).all(|at| !picked[..at].contains(&picked[at]));
        match form {
            Form::Reference | Form::Pointer if picked.len() > 1 && is_distinct => {
                Some(Self { vector, is_pointer: matches!(form, Form::Pointer), components: picked, index: None })
            }
            Form::Swizzle(outer @ Self { index: None, .. }) if outer.components.len() > 1 && is_distinct => {
                let components = picked.iter().map(|&at| outer.components.get(at).copied()).collect::<Option<_>>()?;
                Some(Self { components, ..outer.clone() })
            }
            _ => None,
        }
    }

    pub fn at(&self, index: Span) -> Option<Self> {
        (self.index.is_none() && self.components.len() > 1).then(|| Self { index: Some(index), ..self.clone() })
    }
}

/// The place of each letter's component.
pub fn components(letters: &str) -> Option<Vec<usize>> {
    let among = |all: &str| letters.chars().map(|letter| all.find(letter)).collect::<Option<Vec<_>>>();
    among("xyzw").or_else(|| among("rgba")).filter(|components| components.len() <= 4)
}

impl Rewriter<'_> {
    /// `end` is where the statement ends, before its semicolon. Returns whether it has become a block.
    pub fn assign_to_swizzle(&mut self, target: &ExpressionNode, swizzle: &Swizzle, end: usize) -> bool {
        let Swizzle { vector, is_pointer, components, index } = swizzle;
        let (before, after) = (target.span().start..vector.start, vector.end..target.span().end);
        let letters: String = components.iter().map(|&at| char::from(b"xyzw"[at])).collect();
        if let Some(index) = index {
            let components: Vec<_> = components.iter().map(usize::to_string).collect();
            self.replace(before, "");
            self.replace(after.start..index.start, format!("[array({})[", components.join(", ")));
            self.replace(index.end..after.end, "]]");
        } else if components.len() == 1 {
            self.replace(before, "");
            self.replace(after, format!(".{letters}"));
        } else {
            let stores =
                letters.chars().enumerate().map(|(at, it)| format!("shaderd_vector.{it} = shaderd_part[{at}]; "));
            self.replace(before, format!("{{ let shaderd_vector = {}", if *is_pointer { "" } else { "&" }));
            self.replace(after, format!("; var shaderd_part = shaderd_vector.{letters}; shaderd_part"));
            self.replace(end..end, format!("; {}}}", stores.collect::<String>()));
        }
        index.is_none() && components.len() > 1
    }

    /// The header of a `for` has no room for a block. It becomes a `loop` that takes turns at the body and the update,
    /// which leaves each part where it is in the text.
    pub fn unfold_for(&mut self, repeat: &ForStatement, whole: Span) -> Option<()> {
        let (mut done, mut text) = (whole.start, "{ ".to_owned());
        let parts = [
            (repeat.initializer.as_ref().map(|it| it.span()), "", ";", " var shaderd_updates = false; loop { "),
            (
                repeat.condition.as_ref().map(|it| it.span()),
                "if !shaderd_updates && !(",
                ") { break; }",
                " shaderd_updates = !shaderd_updates; if !shaderd_updates { ",
            ),
            (repeat.update.as_ref().map(|it| it.span()), "", ";", " continue; } "),
        ];
        for (span, before, after, next) in parts {
            if let Some(span) = span {
                self.replace(done..span.start, text + before);
                (done, text) = (span.end, after.to_owned());
            }
            text += next;
        }
        let close = lexer::tokens(&self.source[done..]).find(|token| token.text == ")")?;
        self.replace(done..done + close.end(), text);
        self.replace(whole.end..whole.end, " } }");
        Some(())
    }
}
