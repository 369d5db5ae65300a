//! A program, in a form that serves both languages.

use crate::layout::Rules;
use crate::operations::Operation;
use crate::types::{Leaf, Struct, Type};
use crate::{Language, Widths};
use std::rc::Rc;

/// Where a name's value lives, and so what a program may do with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Const,
    /// In GLSL, a specialisation constant.
    Override,
    /// A `let`, a parameter or a loop's counter.
    Fixed,
    Function,
    Private,
    Workgroup,
    /// An integer in workgroup memory that only atomic functions change.
    Atomic,
    Uniform,
    Storage,
}

impl Home {
    pub fn is_constant(self) -> bool {
        matches!(self, Self::Const | Self::Override)
    }

    pub fn is_writable(self) -> bool {
        matches!(self, Self::Function | Self::Private | Self::Workgroup | Self::Storage)
    }
}

#[derive(Debug)]
pub struct Variable {
    pub id: usize,
    pub name: String,
    pub ty: Type,
    pub home: Home,
    /// It stands for another variable's memory. In GLSL, it is an `inout` parameter.
    pub is_pointer: bool,
}

#[derive(Clone)]
pub struct Expression {
    pub ty: Type,
    pub form: Form,
    pub operands: Vec<Expression>,
}

#[derive(Clone)]
pub enum Form {
    Literal(Leaf),
    /// The integer that binding 1 holds at this index, which is the index. No compiler knows it.
    /// Just past the end, it is the length of that array.
    Input(usize),
    Variable(Rc<Variable>),
    /// Of no operands for zero, of one scalar for a splat, or else of all the leaves in order.
    Construct,
    /// Of a vector or scalar, to another scalar type.
    Convert,
    /// Of a struct.
    Member(usize),
    Swizzle(Vec<usize>),
    /// Of a composite and an index.
    Index,
    Operation(&'static Operation),
    /// `&&` for false, which ends it early, and `||` for true.
    ShortCircuit(bool),
    /// GLSL's `?:`.
    Conditional,
    Call(Rc<Function>),
    /// Of a place and a value, which the operation combines with the old one. In WGSL it is only ever a statement.
    Assign(Option<&'static Operation>),
    /// Of an atomic and a value, which the operation combines with the old one. The text ends the function's name.
    Atomic(&'static str, Option<&'static Operation>),
    /// `++` or `--` after a place.
    Step(Leaf),
    /// In WGSL, its operand is spelled with abstract numbers and inferred types, for the context to convert.
    Abstract,
}

impl Form {
    pub fn of(self, ty: &Type, operands: impl Into<Vec<Expression>>) -> Expression {
        Expression { ty: ty.clone(), form: self, operands: operands.into() }
    }
}

impl Expression {
    pub fn variable(variable: &Rc<Variable>) -> Self {
        Form::Variable(variable.clone()).of(&variable.ty, [])
    }

    /// Whether the compiler evaluates it.
    pub fn is_constant(&self) -> bool {
        match &self.form {
            Form::Variable(variable) => variable.home.is_constant(),
            Form::Input(_) | Form::Call(_) | Form::Assign(_) | Form::Atomic(..) | Form::Step(_) => false,
            _ => self.operands.iter().all(Self::is_constant),
        }
    }
}

pub type Block = Vec<Statement>;

#[derive(Clone)]
pub enum Statement {
    /// A variable with no value starts at zero.
    Declare(Rc<Variable>, Option<Expression>),
    Evaluate(Expression),
    /// Folds a scalar into a checksum, which the program writes last. A driver is slow to compile many writes.
    Observe(Expression),
    If(Expression, Block, Block),
    Switch(Expression, Vec<Clause>),
    Loop(Loop),
    Break,
    Continue,
    Return(Expression),
}

#[derive(Clone)]
pub struct Clause {
    /// `None` is the default.
    pub labels: Vec<Option<Expression>>,
    pub body: Block,
    pub falls_through: bool,
}

#[derive(Clone)]
pub enum Loop {
    For {
        start: Box<Statement>,
        condition: Expression,
        step: Expression,
        body: Block,
    },
    While {
        condition: Expression,
        body: Block,
    },
    /// WGSL's `loop` with `break if`. In GLSL it is `do`, and has nothing in `continuing`.
    Until {
        body: Block,
        continuing: Block,
        condition: Expression,
    },
}

pub struct Function {
    pub name: String,
    pub parameters: Vec<Rc<Variable>>,
    pub result: Type,
}

/// In WGSL it is one variable, and in GLSL a block of several.
#[derive(Clone)]
pub struct Buffer {
    pub variables: Vec<Rc<Variable>>,
    /// Has a member for each variable.
    pub whole: Rc<Struct>,
    pub rules: Rules,
}

#[derive(Clone)]
pub struct Module {
    pub language: Language,
    pub widths: Widths,
    pub structs: Vec<Rc<Struct>>,
    pub buffers: Vec<Buffer>,
    pub globals: Block,
    pub functions: Vec<(Rc<Function>, Block)>,
    pub main: Block,
}
