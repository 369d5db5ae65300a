//! GLSL's own words.

use super::{Speller, braces, bracketed, decimal, list};
use crate::buffers::WORDS;
use crate::tree::{Buffer, Clause, Expression, Form, Function, Home, Loop, Module, Statement, Variable};
use crate::types::{Kind, Leaf, Member, ONE, Scalar, Type};
use crate::{Language, Widths};

struct Glsl;

pub fn module(module: &Module) -> String {
    let mut items = vec!["#version 450".to_owned()];
    items.extend(
        (module.widths == Widths::All).then(|| "#extension GL_EXT_shader_explicit_arithmetic_types : require".into()),
    );
    items.push("layout(local_size_x = 1) in;".into());
    items.push("layout(binding = 0) buffer Results { int o[]; };".into());
    items.push("layout(binding = 1) readonly buffer Integers { int n[]; };".into());
    items.push("int sum = 0;".into());
    items.extend(
        module.structs.iter().map(|one| format!("struct {} {};", one.name, braces(one.members.iter().map(member)))),
    );
    items.extend(module.buffers.iter().map(buffer));
    items.extend(module.globals.iter().map(Glsl::statement));
    items.extend(module.functions.iter().map(|(one, body)| function(one, body)));
    // A shared variable can have no initialiser.
    let zeroed = module.globals.iter().filter_map(|global| match global {
        Statement::Declare(one, _) if matches!(one.home, Home::Workgroup | Home::Atomic) => {
            Some(format!("{} = {};", one.name, zero(&one.ty)))
        }
        _ => None,
    });
    let main = zeroed.chain(module.main.iter().map(Glsl::statement)).chain(["o[0] = sum;".into()]);
    items.push(format!("void main() {}\n", braces(main)));
    items.join("\n")
}

fn member(member: &Member) -> String {
    let align = member.align.map(|bytes| format!("layout(align = {bytes}) ")).unwrap_or_default();
    format!("{align}{} {};", Glsl::ty(&member.ty), member.name)
}

fn buffer(Buffer { variables, whole, rules }: &Buffer) -> String {
    let (binding, keyword) = if variables[0].home == Home::Uniform { (2, "uniform") } else { (3, "buffer") };
    let packing = if rules.std140 { "std140" } else { "std430" };
    let order = if rules.row_major { ", row_major" } else { "" };
    format!(
        "layout({packing}{order}, binding = {binding}) {keyword} {} {};",
        whole.name,
        braces(whole.members.iter().map(member))
    )
}

fn function(function: &Function, body: &[Statement]) -> String {
    let parameters = function.parameters.iter().map(|parameter| {
        format!("{}{} {}", if parameter.is_pointer { "inout " } else { "" }, Glsl::ty(&parameter.ty), parameter.name)
    });
    format!("{} {}({}) {}", Glsl::ty(&function.result), function.name, list(parameters), Glsl::block(body))
}

impl Speller for Glsl {
    const LANGUAGE: Language = Language::Glsl;

    fn ty(ty: &Type) -> String {
        match ty {
            &Type::Vector(Scalar { kind, bits }, width) => {
                let name = ["bool", "int", "uint", "float"][kind as usize];
                match (bits, width) {
                    (32, 1) => name.into(),
                    (32, _) if kind == Kind::Float => format!("vec{width}"),
                    (32, _) => format!("{}vec{width}", &name[..1]),
                    (_, 1) => format!("{name}{bits}_t"),
                    _ => format!("{}{bits}vec{width}", &name[..1]),
                }
            }
            Type::Matrix { columns, rows } => format!("mat{columns}x{rows}"),
            Type::Array(element, length) => {
                // The outermost length comes first.
                let mut text = Self::ty(element);
                text.insert_str(text.find('[').unwrap_or(text.len()), &format!("[{length}]"));
                text
            }
            Type::Struct(declared) => declared.name.clone(),
        }
    }

    fn expression(expression: &Expression) -> String {
        match expression.form {
            Form::Literal(leaf) => literal(expression.ty.scalar(), leaf),
            Form::Construct if expression.operands.is_empty() => zero(&expression.ty),
            Form::Input(WORDS) => "n.length()".into(),
            Form::Atomic(name, _) => {
                format!("atomic{name}({})", list(expression.operands.iter().map(Self::expression)))
            }
            Form::Assign(_) | Form::Step(_) => format!("({})", Self::common_expression(expression)),
            _ => Self::common_expression(expression),
        }
    }

    fn statement(statement: &Statement) -> String {
        match statement {
            Statement::Declare(variable, value) => declaration(variable, value.as_ref()),
            Statement::Observe(value) => match (value.ty.scalar(), Self::expression(value)) {
                (Scalar { kind: Kind::Float, .. }, value) => format!("sum = sum * 31 + int(float({value}) * {ONE}.0);"),
                (Scalar { bits: 64, .. }, value) => {
                    format!("{{ uint64_t w = uint64_t({value}); sum = sum * 31 + int(w ^ (w >> 32)); }}")
                }
                (_, value) => format!("sum = sum * 31 + int({value});"),
            },
            Statement::Switch(selector, clauses) => {
                format!("switch {} {}", Self::expression(selector), braces(clauses.iter().map(clause)))
            }
            Statement::Loop(Loop::Until { body, condition, .. }) => {
                format!("do {} while (!{});", Self::block(body), Self::expression(condition))
            }
            _ => Self::common_statement(statement),
        }
    }
}

fn declaration(variable: &Variable, value: Option<&Expression>) -> String {
    let declared = format!("{} {}", Glsl::ty(&variable.ty), variable.name);
    let value = value.map_or_else(|| zero(&variable.ty), Glsl::expression);
    match variable.home {
        Home::Workgroup | Home::Atomic => format!("shared {declared};"),
        Home::Const => format!("const {declared} = {value};"),
        Home::Override => format!("layout(constant_id = {}) const {declared} = {value};", variable.id),
        _ => format!("{declared} = {value};"),
    }
}

fn clause(Clause { labels, body, falls_through }: &Clause) -> String {
    let label = |label: &Option<_>| {
        label.as_ref().map_or("default: ".into(), |value| format!("case {}: ", Glsl::expression(value)))
    };
    format!(
        "{}{}{}",
        labels.iter().map(label).collect::<String>(),
        Glsl::block(body),
        if *falls_through { "" } else { " break;" }
    )
}

fn zero(ty: &Type) -> String {
    let arguments =
        if matches!(ty, Type::Array(..) | Type::Struct(_)) { list(ty.parts().iter().map(zero)) } else { "0".into() };
    format!("{}({arguments})", Glsl::ty(ty))
}

fn literal(scalar: Scalar, leaf: Leaf) -> String {
    let unsigned = if scalar.kind == Kind::Unsigned { "u" } else { "" };
    match (scalar.kind, scalar.bits) {
        (Kind::Bool, _) => (leaf == 1).to_string(),
        (Kind::Float, 16) => bracketed(decimal(leaf) + "hf"),
        (Kind::Float, 64) => bracketed(decimal(leaf) + "lf"),
        (Kind::Float, _) => bracketed(decimal(leaf)),
        (_, 8 | 16) => format!("{}({leaf})", Glsl::ty(&scalar.times(1))),
        (Kind::Signed, _) if leaf == scalar.least() => format!("({} - 1)", literal(scalar, leaf + 1)),
        (_, 64) => bracketed(format!("{leaf}{unsigned}l")),
        _ => bracketed(format!("{leaf}{unsigned}")),
    }
}
