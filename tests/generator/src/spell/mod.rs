//! Writes a tree as text. This file has what both languages spell alike.

mod glsl;
mod wgsl;

use crate::Language;
use crate::tree::{Expression, Form, Module, Statement};
use crate::types::{Leaf, ONE, Type};

pub fn module(module: &Module) -> String {
    match module.language {
        Language::Wgsl => wgsl::module(module),
        Language::Glsl => glsl::module(module),
    }
}

trait Speller {
    const LANGUAGE: Language;

    fn ty(ty: &Type) -> String;
    /// Leaves the forms that need no words of the language's own to `common_expression`.
    fn expression(expression: &Expression) -> String;
    /// Likewise, to `common_statement`.
    fn statement(statement: &Statement) -> String;

    fn common_expression(expression: &Expression) -> String {
        let Expression { ty, form, operands } = expression;
        let texts: Vec<_> = operands.iter().map(Self::expression).collect();
        match form {
            Form::Input(index) => format!("n[{index}]"),
            Form::Variable(variable) => variable.name.clone(),
            Form::Construct | Form::Convert => format!("{}({})", Self::ty(ty), texts.join(", ")),
            Form::Member(index) => {
                let Type::Struct(declared) = &operands[0].ty else { unreachable!("only a struct has members") };
                format!("{}.{}", texts[0], declared.members[*index].name)
            }
            Form::Swizzle(lanes) => {
                format!("{}.{}", texts[0], lanes.iter().map(|&lane| &"xyzw"[lane..=lane]).collect::<String>())
            }
            Form::Index => format!("{}[{}]", texts[0], texts[1]),
            Form::Operation(operation) => match operation.spelling(Self::LANGUAGE, &operands[0].ty) {
                pattern if pattern.contains('$') => {
                    let fill =
                        |text: String, (index, operand): (usize, &String)| text.replace(&format!("${index}"), operand);
                    texts.iter().enumerate().fold(pattern.replace("$T", &Self::ty(ty)), fill)
                }
                name if name.starts_with(char::is_alphabetic) => format!("{name}({})", texts.join(", ")),
                symbol if texts.len() == 1 => format!("({symbol}{})", texts[0]),
                symbol => format!("({} {symbol} {})", texts[0], texts[1]),
            },
            Form::ShortCircuit(ends_at) => {
                format!("({} {} {})", texts[0], if *ends_at { "||" } else { "&&" }, texts[1])
            }
            Form::Conditional => format!("({} ? {} : {})", texts[0], texts[1], texts[2]),
            Form::Call(function) => format!("{}({})", function.name, texts.join(", ")),
            Form::Assign(operation) => {
                let symbol = operation.map_or("", |operation| operation.spelling(Self::LANGUAGE, ty));
                format!("{} {symbol}= {}", texts[0], texts[1])
            }
            Form::Step(step) => format!("{}{}", texts[0], if *step > 0 { "++" } else { "--" }),
            Form::Literal(_) | Form::Atomic(..) | Form::Abstract => unreachable!("each language has its own"),
        }
    }

    fn common_statement(statement: &Statement) -> String {
        use crate::tree::Loop::{For, While};
        match statement {
            Statement::Evaluate(expression) => format!("{};", Self::common_expression(expression)),
            Statement::If(condition, then, otherwise) => {
                let otherwise =
                    if otherwise.is_empty() { String::new() } else { format!(" else {}", Self::block(otherwise)) };
                format!("if ({}) {}{otherwise}", Self::expression(condition), Self::block(then))
            }
            Statement::Loop(For { start, condition, step, body }) => {
                let [condition, step] = [condition, step].map(Self::common_expression);
                format!("for ({} {condition}; {step}) {}", Self::statement(start), Self::block(body))
            }
            Statement::Loop(While { condition, body }) => {
                format!("while {} {}", Self::expression(condition), Self::block(body))
            }
            Statement::Break => "break;".into(),
            Statement::Continue => "continue;".into(),
            Statement::Return(value) => format!("return {};", Self::expression(value)),
            _ => unreachable!("each language has its own"),
        }
    }

    fn block(block: &[Statement]) -> String {
        braces(block.iter().map(Self::statement))
    }
}

fn braces(items: impl IntoIterator<Item = String>) -> String {
    let lines: String = items.into_iter().map(|item| format!("  {}\n", item.replace('\n', "\n  "))).collect();
    format!("{{\n{lines}}}")
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

fn decimal(leaf: Leaf) -> String {
    format!("{:?}", leaf as f64 / ONE as f64)
}

/// A negative number is a negation, which must not run into another operator.
fn bracketed(number: String) -> String {
    if number.starts_with('-') { format!("({number})") } else { number }
}
