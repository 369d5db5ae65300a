//! Asks naga for the type or the value of an expression, by having it parse a shader made for the question.

use super::{code::Code, scope};
use naga::{Expression, Literal, front::wgsl::parse_str};
use std::{collections::HashSet, fmt, ops::Range};

/// In the order of WGSL's automatic conversions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scalar {
    AbstractInt,
    AbstractFloat,
    I32,
    U32,
    F32,
    F16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Scalar,
    Vector(usize),
    Matrix { columns: usize, rows: usize },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub scalar: Scalar,
    pub shape: Shape,
}

#[derive(Clone, Debug)]
pub struct Value {
    pub ty: Type,
    /// Column by column. An `f64` holds every concrete value exactly.
    pub components: Vec<f64>,
}

/// The type of an expression where it stands. All that naga reads before it must be sound.
pub fn type_in_place(code: &Code, expression: Range<usize>) -> Option<Type> {
    let (before, after) = (code.text(0..expression.start), code.text(expression.end..code.tokens.len()));
    refused_negation(&format!("{before} !({}) {after}", code.text(expression)))
}

/// The value of a constant expression, or `None` for any other.
pub fn constant(code: &Code, expression: Range<usize>) -> Option<Value> {
    let shader = surroundings(code, expression.clone())?;
    let text = code.text(expression);
    let ty = refused_negation(&shader(&format!("_ = !({text});")))?;
    let components: Vec<_> =
        ty.shape.subscripts().iter().map(|subscript| format!("f64(({text}){subscript})")).collect();
    let module = parse_str(&shader(&format!("let shaderd_value = array({});", components.join(", ")))).ok()?;
    let (_, function) = module.functions.iter().next()?;
    let (&list, _) = function.named_expressions.first()?;
    let Expression::Compose { components, .. } = &function.expressions[list] else { return None };
    let number = |&component| match function.expressions[component] {
        Expression::Literal(Literal::F64(number)) => Some(number),
        _ => None,
    };
    Some(Value { ty, components: components.iter().map(number).collect::<Option<_>>()? })
}

/// The type that a type expression names.
pub fn named_type(code: &Code, name: Range<usize>) -> Option<Type> {
    refused_negation(&surroundings(code, name.clone())?(&format!("_ = !({}());", code.text(name))))
}

/// `!` takes no numbers, and naga's refusal names the operand's type.
fn refused_negation(shader: &str) -> Option<Type> {
    let error = parse_str(shader).err()?;
    Type::parse(
        error.message().strip_prefix("unary operator `!` is not defined for operand type `")?.strip_suffix('`')?,
    )
}

/// Puts a statement in a shader that holds only what an expression depends on. All of that must be constant.
fn surroundings(code: &Code, expression: Range<usize>) -> Option<impl Fn(&str) -> String> {
    let visible = scope::visible_at(code, expression.start);
    let (mut needed, mut unread) = (HashSet::new(), vec![(expression, visible.len())]);
    let global_count = visible.iter().filter(|declaration| declaration.depth == 0).count();
    while let Some((tokens, in_scope)) = unread.pop() {
        for at in tokens.filter(|&at| code.word_before(at) != "." && code.word(at + 1) != ":") {
            let Some(index) = visible[..in_scope].iter().rposition(|seen| seen.name == code.word(at)) else { continue };
            let declaration = &visible[index];
            if !matches!(declaration.keyword, "const" | "alias" | "struct") {
                return None;
            }
            if needed.insert(index) {
                unread.push((declaration.tokens.start + 2..declaration.tokens.end, index.max(global_count)));
            }
        }
    }
    let texts = |indices: Range<usize>| {
        indices.filter(|index| needed.contains(index)).map(|index| code.text(visible[index].tokens.clone()))
    };
    let globals: String = texts(0..global_count).collect();
    // A block for each, since one may shadow another.
    let locals: String = texts(global_count..visible.len()).map(|local| format!("{local} {{")).collect();
    let ends = "}".repeat(texts(global_count..visible.len()).count());
    Some(move |statement: &str| {
        format!("enable f16, wgpu_f64; {globals} fn shaderd_question() {{ {locals} {statement} {ends} }}")
    })
}

impl Scalar {
    const NAMES: [(Self, &str); 6] = [
        (Self::AbstractInt, "{AbstractInt}"),
        (Self::AbstractFloat, "{AbstractFloat}"),
        (Self::I32, "i32"),
        (Self::U32, "u32"),
        (Self::F32, "f32"),
        (Self::F16, "f16"),
    ];

    pub fn is_abstract(self) -> bool {
        self <= Self::AbstractFloat
    }
}

impl Shape {
    fn subscripts(self) -> Vec<String> {
        match self {
            Self::Scalar => vec![String::new()],
            Self::Vector(size) => (0..size).map(|at| format!("[{at}]")).collect(),
            Self::Matrix { columns, rows } => {
                (0..columns * rows).map(|at| format!("[{}][{}]", at / rows, at % rows)).collect()
            }
        }
    }
}

impl Type {
    pub fn concrete(self) -> Self {
        let scalar = match self.scalar {
            Scalar::AbstractInt => Scalar::I32,
            Scalar::AbstractFloat => Scalar::F32,
            concrete => concrete,
        };
        Self { scalar, ..self }
    }

    pub fn converts_to(self, other: Self) -> bool {
        let widens = match self.scalar {
            Scalar::AbstractInt => true,
            Scalar::AbstractFloat => other.scalar >= Scalar::F32,
            _ => false,
        };
        self.shape == other.shape && (self.scalar == other.scalar || widens)
    }

    fn parse(text: &str) -> Option<Self> {
        let (generator, scalar) = text.trim_end_matches('>').split_once('<').unwrap_or(("", text));
        let size = |digit: u8| usize::from(digit - b'0');
        let shape = match *generator.as_bytes() {
            [] => Shape::Scalar,
            [b'v', b'e', b'c', digit] => Shape::Vector(size(digit)),
            [b'm', b'a', b't', columns, b'x', rows] => Shape::Matrix { columns: size(columns), rows: size(rows) },
            _ => return None,
        };
        Scalar::NAMES.iter().find(|known| known.1 == scalar).map(|&(scalar, _)| Self { scalar, shape })
    }
}

/// The name of the type or, where that is abstract, of its constructor.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scalar = Scalar::NAMES[self.scalar as usize].1;
        match self.shape {
            Shape::Scalar if self.scalar.is_abstract() => return Ok(()),
            Shape::Scalar => return f.write_str(scalar),
            Shape::Vector(size) => write!(f, "vec{size}")?,
            Shape::Matrix { columns, rows } => write!(f, "mat{columns}x{rows}")?,
        }
        if self.scalar.is_abstract() { Ok(()) } else { write!(f, "<{scalar}>") }
    }
}

/// A constant expression with this type and value.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let literal = |&number: &f64| match self.ty.scalar {
            Scalar::AbstractInt | Scalar::I32 | Scalar::U32 => (number as i64).to_string(),
            _ => format!("{number:?}"),
        };
        write!(f, "{}({})", self.ty, self.components.iter().map(literal).collect::<Vec<_>>().join(", "))
    }
}
