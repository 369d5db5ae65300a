//! One walk of the syntax tree, which finds the type of each expression and the value of each constant
//! one, and lets every repair make its edits.
//!
//! The shader may be broken, or use types that no repair needs. What is not understood is `None`, and is left to naga.

mod calls;
mod constructors;
mod declarations;
mod evaluator;
mod expressions;
mod operators;
mod statements;

pub use constructors::Shape;
pub use evaluator::{Evaluator, Value, concrete};

use super::swizzle_assignment::Swizzle;
use crate::{problem::Problem, text::Edit};
use naga::{Handle, Type, front::SymbolTable};
use std::{
    collections::{BTreeSet, HashMap},
    ops::Range,
};
use wgsl_parse::syntax::{GlobalDeclaration, Span, TranslationUnit};

pub struct Rewriter<'a> {
    pub source: &'a str,
    pub evaluator: Evaluator,
    /// Of two for the same range, the earlier counts.
    pub edits: Vec<Edit>,
    /// Of the structs in which an `@align` sets it.
    pub alignments: HashMap<Handle<Type>, u32>,
    /// Whether WGSL wants a value before the shader runs, where the walk now is.
    pub needs_value: bool,
    /// The module's declarations that the walk has not reached.
    unread: HashMap<String, &'a GlobalDeclaration>,
    scope: SymbolTable<String, Meaning>,
    added: BTreeSet<String>,
    refusal: Option<Problem>,
}

/// What a name stands for.
#[derive(Clone)]
enum Meaning {
    Operand(Operand),
    /// With the address space dropped, for a pointer.
    Type(Option<Handle<Type>>, Form),
    Function(Option<Handle<Type>>),
}

#[derive(Clone, Default)]
struct Operand {
    /// For a reference or a pointer, what the memory holds.
    value: Option<Value>,
    form: Form,
}

#[derive(Clone, Default)]
pub enum Form {
    #[default]
    Value,
    Reference,
    Pointer,
    Swizzle(Swizzle),
}

impl<'a> Rewriter<'a> {
    pub fn edits(source: &'a str, unit: &'a TranslationUnit) -> Result<Vec<Edit>, Problem> {
        let mut rewriter = Self {
            source,
            evaluator: Evaluator::new(),
            edits: Vec::new(),
            alignments: HashMap::new(),
            needs_value: true,
            unread: HashMap::new(),
            scope: SymbolTable::default(),
            added: BTreeSet::new(),
            refusal: None,
        };
        rewriter.module(unit);
        let Self { mut edits, added, refusal, .. } = rewriter;
        edits.extend(added.iter().map(|declaration| Edit::insert(source.len(), format!("\n{declaration}"))));
        refusal.map_or(Ok(edits), Err)
    }

    pub fn replace(&mut self, range: Range<usize>, with: impl Into<String>) {
        self.edits.push(Edit::replace(range, with));
    }

    /// Replaces an expression with its value, if that is a constant number, vector or matrix.
    pub fn spell_out(&mut self, value: Value, span: Span) -> Option<Value> {
        let spelled = self.evaluator.spell(value)?;
        // The shader may have taken the constructor's name for something else.
        if spelled.split(['<', '(']).next().is_some_and(|name| self.meaning(name).is_none()) {
            self.replace(span.range(), spelled);
        }
        Some(value)
    }

    /// Leaves what is between open to other edits.
    pub fn surround(&mut self, span: Span, before: &str, after: &str) {
        self.edits.extend([Edit::insert(span.start, before), Edit::insert(span.end, after)]);
    }

    /// Adds a declaration to the module, once.
    pub fn declare(&mut self, declaration: String) {
        self.added.insert(declaration);
    }

    pub fn refuse(&mut self, problem: Problem, span: Span) {
        self.refusal.get_or_insert(problem.at(span.range().into()));
    }

    fn needing_value<T>(&mut self, needs_value: bool, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.needs_value, needs_value);
        let result = work(self);
        self.needs_value = outer;
        result
    }

    fn scoped(&mut self, work: impl FnOnce(&mut Self)) {
        self.scope.push_scope();
        work(self);
        self.scope.pop_scope();
    }
}
