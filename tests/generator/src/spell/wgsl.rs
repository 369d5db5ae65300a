//! WGSL's own words.

use super::{Speller, braces, bracketed, decimal, list};
use crate::buffers::WORDS;
use crate::tree::{Clause, Expression, Form, Function, Home, Loop, Module, Statement, Variable};
use crate::types::{Kind, Leaf, Member, ONE, Scalar, Type};
use crate::{Language, Widths};

struct Wgsl;

pub fn module(module: &Module) -> String {
    let mut items = Vec::from_iter((module.widths == Widths::All).then(|| "enable f16;".to_owned()));
    items.push("@group(0) @binding(0) var<storage, read_write> o: array<i32>;".into());
    items.push("@group(0) @binding(1) var<storage> n: array<i32>;".into());
    items.push("var<private> sum = 0;".into());
    items.extend(
        module.structs.iter().map(|one| format!("struct {} {}", one.name, braces(one.members.iter().map(member)))),
    );
    for Variable { name, ty, home, .. } in module.buffers.iter().map(|buffer| &*buffer.variables[0]) {
        let (binding, space) = if *home == Home::Uniform { (2, "uniform") } else { (3, "storage, read_write") };
        items.push(format!("@group(0) @binding({binding}) var<{space}> {name}: {};", Wgsl::ty(ty)));
    }
    items.extend(module.globals.iter().map(Wgsl::statement));
    items.extend(module.functions.iter().map(|(one, body)| function(one, body)));
    let main = module.main.iter().map(Wgsl::statement).chain(["o[0] = sum;".into()]);
    items.push(format!("@compute @workgroup_size(1)\nfn main() {}\n", braces(main)));
    items.join("\n")
}

fn member(member: &Member) -> String {
    let attribute = |name, bytes: Option<usize>| bytes.map(|bytes| format!("@{name}({bytes}) ")).unwrap_or_default();
    format!(
        "{}{}{}: {},",
        attribute("align", member.align),
        attribute("size", member.size),
        member.name,
        Wgsl::ty(&member.ty)
    )
}

fn function(function: &Function, body: &[Statement]) -> String {
    let parameters = function.parameters.iter().map(|parameter| {
        let (name, ty) = (&parameter.name, Wgsl::ty(&parameter.ty));
        match parameter.home {
            Home::Fixed => format!("{name}: {ty}"),
            Home::Storage => format!("{name}: ptr<storage, {ty}, read_write>"),
            home => format!("{name}: ptr<{}, {ty}>", format!("{home:?}").to_lowercase()),
        }
    });
    format!("fn {}({}) -> {} {}", function.name, list(parameters), Wgsl::ty(&function.result), Wgsl::block(body))
}

impl Speller for Wgsl {
    const LANGUAGE: Language = Language::Wgsl;

    fn ty(ty: &Type) -> String {
        match ty {
            Type::Vector(Scalar { kind: Kind::Bool, .. }, 1) => "bool".into(),
            Type::Vector(scalar, 1) => format!("{}{}", letter(scalar.kind), scalar.bits),
            Type::Vector(scalar, width) => format!("vec{width}<{}>", Self::ty(&scalar.times(1))),
            Type::Matrix { columns, rows } => format!("mat{columns}x{rows}f"),
            Type::Array(element, length) => format!("array<{}, {length}>", Self::ty(element)),
            Type::Struct(declared) => declared.name.clone(),
        }
    }

    fn expression(expression: &Expression) -> String {
        match &expression.form {
            Form::Literal(leaf) => literal(expression.ty.scalar(), *leaf),
            Form::Abstract => inferred(&expression.operands[0]),
            Form::Variable(variable) if variable.is_pointer => format!("(*{})", variable.name),
            Form::Variable(variable) if variable.home == Home::Atomic => format!("atomicLoad(&{})", variable.name),
            Form::Variable(variable) if stays_abstract(variable) => {
                format!("{}({})", Self::ty(&variable.ty), variable.name)
            }
            Form::Input(WORDS) => "i32(arrayLength(&n))".into(),
            Form::Atomic(name, _) => {
                let [atomic, value] = &expression.operands[..] else { unreachable!() };
                format!("atomic{name}(&{}, {})", Self::common_expression(atomic), Self::expression(value))
            }
            // A pointer to a composite needs no `*`.
            Form::Index
                if let Form::Variable(whole) = &expression.operands[0].form
                    && whole.is_pointer
                    && whole.id % 2 == 1 =>
            {
                format!("{}[{}]", whole.name, Self::expression(&expression.operands[1]))
            }
            Form::Call(function) => {
                let arguments =
                    function.parameters.iter().zip(&expression.operands).map(|(to, value)| passed(to, value));
                format!("{}({})", function.name, list(arguments))
            }
            _ => Self::common_expression(expression),
        }
    }

    fn statement(statement: &Statement) -> String {
        match statement {
            Statement::Declare(variable, value) => declaration(variable, value.as_ref()),
            Statement::Observe(value) => match (value.ty.scalar().kind, Self::expression(value)) {
                (Kind::Float, value) => format!("sum = sum * 31 + i32(f32({value}) * {ONE});"),
                (Kind::Signed, value) => format!("sum = sum * 31 + {value};"),
                (_, value) => format!("sum = sum * 31 + i32({value});"),
            },
            Statement::Switch(selector, clauses) => {
                let clause = |Clause { labels, body, .. }: &Clause| {
                    let labels = labels.iter().map(|label| label.as_ref().map_or("default".into(), inferred));
                    format!("case {} {}", list(labels), Self::block(body))
                };
                format!("switch {} {}", Self::expression(selector), braces(clauses.iter().map(clause)))
            }
            Statement::Loop(Loop::Until { body, continuing, condition }) => {
                let exit = format!("break if {};", Self::expression(condition));
                let continuing = format!("continuing {}", braces(continuing.iter().map(Self::statement).chain([exit])));
                format!("loop {}", braces(body.iter().map(Self::statement).chain([continuing])))
            }
            _ => Self::common_statement(statement),
        }
    }
}

fn declaration(variable: &Variable, value: Option<&Expression>) -> String {
    let keyword = match variable.home {
        _ if variable.is_pointer => "let",
        Home::Const => "const",
        Home::Override => "override",
        Home::Fixed => "let",
        Home::Private => "var<private>",
        Home::Atomic => return format!("var<workgroup> {}: atomic<{}>;", variable.name, Wgsl::ty(&variable.ty)),
        Home::Workgroup => "var<workgroup>",
        _ => "var",
    };
    let needs_type = !stays_abstract(variable) && value.is_none_or(|value| matches!(value.form, Form::Abstract));
    let ty = if needs_type { format!(": {}", Wgsl::ty(&variable.ty)) } else { String::new() };
    let value = value.map(|value| format!(" = {}", passed(variable, value))).unwrap_or_default();
    format!("{keyword} {}{ty}{value};", variable.name)
}

/// Such a constant has no type of its own, and is converted at each use.
fn stays_abstract(variable: &Variable) -> bool {
    variable.home == Home::Const
        && matches!(variable.ty, Type::Vector(..) | Type::Matrix { .. })
        && variable.id % 2 == 1
}

fn passed(to: &Variable, value: &Expression) -> String {
    format!("{}{}", if to.is_pointer { "&" } else { "" }, Wgsl::expression(value))
}

fn letter(kind: Kind) -> char {
    match kind {
        Kind::Signed => 'i',
        Kind::Unsigned => 'u',
        Kind::Bool | Kind::Float => 'f',
    }
}

fn literal(scalar: Scalar, leaf: Leaf) -> String {
    match scalar.kind {
        Kind::Bool => (leaf == 1).to_string(),
        Kind::Float => bracketed(decimal(leaf) + if scalar.bits == 16 { "h" } else { "f" }),
        Kind::Signed if leaf == scalar.least() => format!("i32({leaf})"),
        kind => bracketed(format!("{leaf}{}", letter(kind))),
    }
}

/// With no suffixes and no template arguments, as far down as that keeps the value.
fn inferred(expression: &Expression) -> String {
    let Expression { ty, form, operands } = expression;
    let all = || operands.iter().map(inferred);
    // Abstract integers do not wrap.
    let is_small = |operand: &Expression| matches!(operand.form, Form::Literal(-1000..1000));
    match (form, ty) {
        (Form::Literal(_), _) if ty.scalar().kind == Kind::Bool => Wgsl::expression(expression),
        (Form::Literal(leaf), _) if leaf % ty.scalar().one() == 0 => bracketed((leaf / ty.scalar().one()).to_string()),
        (Form::Literal(leaf), _) => bracketed(decimal(*leaf)),
        (Form::Operation(operation), _) if operands.iter().all(is_small) => {
            match operation.spelling(Language::Wgsl, ty) {
                symbol @ ("+" | "*") => format!("({})", all().collect::<Vec<_>>().join(&format!(" {symbol} "))),
                name @ ("min" | "max" | "abs" | "clamp") => format!("{name}({})", list(all())),
                _ => Wgsl::expression(expression),
            }
        }
        (Form::Construct, Type::Vector(scalar, width @ 2..)) if scalar.kind != Kind::Bool => {
            format!("vec{width}({})", list(all()))
        }
        (Form::Construct, _) if operands.is_empty() => Wgsl::expression(expression),
        (Form::Construct, Type::Matrix { columns, rows }) => format!("mat{columns}x{rows}({})", list(all())),
        (Form::Construct, Type::Array(..)) => format!("array({})", list(all())),
        _ => Wgsl::expression(expression),
    }
}
