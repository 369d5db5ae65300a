//! In WGSL a discarded fragment runs on as a helper, so that its neighbours' derivatives stay right.
//! naga ends it, which leaves them undefined, and SPIR-V's own way to keep it needs a device feature.
//!
//! So `discard` only sets a flag, and the invocation ends before its next effect: a write, or its result.
//! A `discard` that a loop reaches stays as it is, since it may be the only way out.

use super::walk;
use naga::{
    AddressSpace, Arena, Block, Expression, GatherMode, GlobalVariable, Handle, Literal, Module, Range, SampleLevel,
    Scalar, Span, Statement, Type, TypeInner, UniqueArena,
    valid::{FunctionInfo, ModuleInfo},
};

type Flag = Handle<GlobalVariable>;

/// What running some code may do.
#[derive(Clone, Copy, Default)]
struct Effects {
    writes: bool,
    needs_neighbours: bool,
    /// Where that can be put off.
    discards: bool,
    needs_discarded_neighbours: bool,
}

impl Effects {
    fn then(self, next: Self) -> Self {
        Self {
            writes: self.writes | next.writes,
            needs_neighbours: self.needs_neighbours | next.needs_neighbours,
            discards: self.discards | next.discards,
            needs_discarded_neighbours: self.needs_discarded_neighbours
                | next.needs_discarded_neighbours
                | (self.discards & next.needs_neighbours),
        }
    }

    fn in_loop(self) -> Self {
        Self { discards: false, needs_discarded_neighbours: false, ..self }
    }
}

/// Whether it changed the module, which must then be validated again.
pub fn apply(module: &mut Module, info: &ModuleInfo) -> bool {
    let infos = walk::infos(module, info);
    if !infos.iter().any(|info| info.may_kill) {
        return false;
    }
    let (first_entry, types, is_in_loop) = (module.functions.len(), module.types.clone(), called_in_loops(module));

    // A function comes after those that it calls.
    let mut effects = Vec::new();
    for (index, function) in walk::functions(module).enumerate() {
        let scope =
            Scope { expressions: &mut function.expressions, info: infos[index], types: &types, callees: &effects };
        let found = scope.of_block(&mut function.body);
        effects.push(if is_in_loop[index] { found.in_loop() } else { found });
    }
    if !effects.iter().any(|effects| effects.needs_discarded_neighbours) {
        return false;
    }

    let flag = declare_flag(module);
    for (index, function) in walk::functions(module).enumerate().filter(|(index, _)| effects[*index].discards) {
        let mut body = std::mem::take(&mut function.body);
        if ends_in_discard(&mut body) {
            let zero = function.result.as_ref().map(|result| Expression::ZeroValue(result.ty));
            let value = zero.map(|zero| function.expressions.append(zero, Span::UNDEFINED));
            body.push(Statement::Return { value }, Span::UNDEFINED);
        }
        let mut scope =
            Scope { expressions: &mut function.expressions, info: infos[index], types: &types, callees: &effects };
        function.body = scope.put_off(body, flag);
        if index >= first_entry {
            scope.end_before_returns(&mut function.body, flag);
        }
    }
    true
}

/// By place in [`walk::functions`].
fn called_in_loops(module: &mut Module) -> Vec<bool> {
    let functions: Vec<_> = walk::functions(module).collect();
    let mut is_in_loop = vec![false; functions.len()];
    for (index, function) in functions.into_iter().enumerate().rev() {
        let is_all_in_loop = is_in_loop[index];
        let mut mark = |statement: &mut Statement| {
            if let Statement::Call { function, .. } = statement {
                is_in_loop[function.index()] = true;
            }
        };
        walk::statements(&mut function.body, &mut |statement| match statement {
            _ if is_all_in_loop => mark(statement),
            Statement::Loop { body, continuing, .. } => {
                [body, continuing].into_iter().for_each(|block| walk::statements(block, &mut mark))
            }
            _ => {}
        });
    }
    is_in_loop
}

/// naga puts no `return` there.
fn ends_in_discard(block: &mut Block) -> bool {
    block
        .last_mut()
        .is_some_and(|last| matches!(last, Statement::Kill) || walk::blocks(last).into_iter().any(ends_in_discard))
}

fn declare_flag(module: &mut Module) -> Flag {
    let flag = GlobalVariable {
        name: Some("discarded".to_owned()),
        space: AddressSpace::Private,
        binding: None,
        ty: module.types.insert(Type { name: None, inner: TypeInner::Scalar(Scalar::BOOL) }, Span::UNDEFINED),
        init: None,
        memory_decorations: Default::default(),
    };
    module.global_variables.append(flag, Span::UNDEFINED)
}

/// One function.
struct Scope<'a> {
    expressions: &'a mut Arena<Expression>,
    info: &'a FunctionInfo,
    types: &'a UniqueArena<Type>,
    callees: &'a [Effects],
}

impl Scope<'_> {
    fn of_block(&self, block: &mut Block) -> Effects {
        block.iter_mut().fold(Effects::default(), |effects, statement| effects.then(self.of(statement)))
    }

    fn of(&self, statement: &mut Statement) -> Effects {
        let inner =
            walk::blocks(statement).into_iter().fold(Effects::default(), |all, block| all.then(self.of_block(block)));
        match statement {
            Statement::Loop { .. } => inner.in_loop(),
            Statement::Call { function, .. } => self.callees[function.index()],
            Statement::Kill => Effects { discards: true, ..inner },
            Statement::Emit(range) => {
                let needs_neighbours = range.clone().any(|handle| takes_derivative(&self.expressions[handle]));
                Effects { needs_neighbours, ..inner }
            }
            Statement::SubgroupGather { mode: GatherMode::QuadBroadcast(_) | GatherMode::QuadSwap(_), .. } => {
                Effects { needs_neighbours: true, ..inner }
            }
            Statement::Store { pointer, .. } => {
                let space = self.info[*pointer].ty.inner_with(self.types).pointer_space();
                Effects { writes: matches!(space, Some(AddressSpace::Storage { .. })), ..inner }
            }
            Statement::ImageStore { .. } | Statement::ImageAtomic { .. } | Statement::Atomic { .. } => {
                Effects { writes: true, ..inner }
            }
            _ => inner,
        }
    }

    fn put_off(&mut self, block: Block, flag: Flag) -> Block {
        let mut result = Block::new();
        for (mut statement, span) in block.span_into_iter() {
            match &mut statement {
                Statement::Kill => {
                    let [pointer, value] = [Expression::GlobalVariable(flag), Expression::Literal(Literal::Bool(true))]
                        .map(|expression| self.expressions.append(expression, span));
                    statement = Statement::Store { pointer, value };
                }
                Statement::Block(_) | Statement::If { .. } | Statement::Switch { .. } => {
                    for inner in walk::blocks(&mut statement) {
                        *inner = self.put_off(std::mem::take(inner), flag);
                    }
                }
                // A function that discards looks at the flag itself.
                other => {
                    if let Effects { writes: true, discards: false, .. } = self.of(other) {
                        result.extend_block(self.end_if(flag, span));
                    }
                }
            }
            result.push(statement, span);
        }
        result
    }

    fn end_before_returns(&mut self, block: &mut Block, flag: Flag) {
        for (mut statement, span) in std::mem::take(block).span_into_iter() {
            walk::blocks(&mut statement).into_iter().for_each(|inner| self.end_before_returns(inner, flag));
            if let Statement::Return { .. } = statement {
                block.extend_block(self.end_if(flag, span));
            }
            block.push(statement, span);
        }
    }

    fn end_if(&mut self, flag: Flag, span: Span) -> Block {
        let pointer = self.expressions.append(Expression::GlobalVariable(flag), span);
        let condition = self.expressions.append(Expression::Load { pointer }, span);
        Block::from_vec(vec![
            Statement::Emit(Range::new_from_bounds(condition, condition)),
            Statement::If { condition, accept: Block::from_vec(vec![Statement::Kill]), reject: Block::new() },
        ])
    }
}

fn takes_derivative(expression: &Expression) -> bool {
    matches!(
        expression,
        Expression::Derivative { .. } | Expression::ImageSample { level: SampleLevel::Auto | SampleLevel::Bias(_), .. }
    )
}
