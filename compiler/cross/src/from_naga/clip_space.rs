//! Rewrites the position that each vertex shader returns. naga can do so itself only for GLSL, and only both ways at once.

use crate::refusal::Refusal;
use naga::{
    Arena, BinaryOperator, Binding, Block, BuiltIn, Expression, FunctionResult, Handle, Module, ShaderStage, Span,
    Statement, Type, TypeInner, UnaryOperator, UniqueArena,
};

pub fn adjusted(module: &Module, flip_y: bool, remap_depth: bool) -> Result<Module, Refusal> {
    let mut module = module.clone();
    for entry in module.entry_points.iter_mut().filter(|_| flip_y || remap_depth) {
        let function = &mut entry.function;
        match (entry.stage, &function.result) {
            (ShaderStage::Vertex, Some(result)) => {
                let expressions = &mut function.expressions;
                Rewriter { types: &module.types, expressions, result, flip_y, remap_depth }.block(&mut function.body);
            }
            (ShaderStage::Mesh, _) => return Err(Refusal::lacks("flip-y or remap-depth on a WGSL mesh shader")),
            _ => {}
        }
    }
    Ok(module)
}

struct Rewriter<'a> {
    types: &'a UniqueArena<Type>,
    expressions: &'a mut Arena<Expression>,
    result: &'a FunctionResult,
    flip_y: bool,
    remap_depth: bool,
}

impl Rewriter<'_> {
    fn block(&mut self, block: &mut Block) {
        for (mut statement, span) in std::mem::take(block).span_into_iter() {
            match &mut statement {
                Statement::Return { value: Some(value) } => {
                    let first_new = self.expressions.len();
                    *value = self.output(*value, self.result.ty, self.result.binding.as_ref());
                    block.push(Statement::Emit(self.expressions.range_from(first_new)), span);
                }
                Statement::Block(inner) | Statement::Loop { body: inner, .. } => self.block(inner),
                Statement::If { accept, reject, .. } => [accept, reject].into_iter().for_each(|arm| self.block(arm)),
                Statement::Switch { cases, .. } => cases.iter_mut().for_each(|case| self.block(&mut case.body)),
                _ => {}
            }
            block.push(statement, span);
        }
    }

    fn output(&mut self, value: Handle<Expression>, ty: Handle<Type>, binding: Option<&Binding>) -> Handle<Expression> {
        let components = match (&self.types[ty].inner, binding) {
            (_, Some(Binding::BuiltIn(BuiltIn::Position { .. }))) => self.position(value).to_vec(),
            (TypeInner::Struct { members, .. }, _) => (0..)
                .zip(members)
                .map(|(index, member)| {
                    let part = self.add(Expression::AccessIndex { base: value, index });
                    self.output(part, member.ty, member.binding.as_ref())
                })
                .collect(),
            _ => return value,
        };
        self.add(Expression::Compose { ty, components })
    }

    fn position(&mut self, base: Handle<Expression>) -> [Handle<Expression>; 4] {
        let [x, mut y, mut z, w] = [0, 1, 2, 3].map(|index| self.add(Expression::AccessIndex { base, index }));
        if self.flip_y {
            y = self.add(Expression::Unary { op: UnaryOperator::Negate, expr: y });
        }
        if self.remap_depth {
            let doubled = self.add(Expression::Binary { op: BinaryOperator::Add, left: z, right: z });
            z = self.add(Expression::Binary { op: BinaryOperator::Subtract, left: doubled, right: w });
        }
        [x, y, z, w]
    }

    fn add(&mut self, expression: Expression) -> Handle<Expression> {
        self.expressions.append(expression, Span::UNDEFINED)
    }
}
