//! In WGSL a discarded fragment runs on as a helper, so that its neighbours' derivatives stay right.
//! naga ends it, which leaves them undefined, and SPIR-V's own way to keep it needs a device feature.
//!
//! So while a derivative may still follow, `discard` only sets a flag, under which nothing is written.
//! The fragment ends once none can. SPIR-V also lets nothing end in a `continuing` block, so that waits too.

mod effects;
mod helper_writes;

use super::walk;
use effects::Effects;
use naga::{
    AddressSpace, Arena, Block, Expression, GlobalVariable, Handle, Literal, Module, Range, Scalar, Span, Statement,
    Type, TypeInner, valid::ModuleInfo,
};

type Flag = Handle<GlobalVariable>;

/// Whether it changed the module.
pub fn apply(module: &mut Module, info: &ModuleInfo) -> bool {
    if !walk::infos(module, info).iter().any(|info| info.may_kill) {
        return false;
    }
    let effects = Effects::of_functions(module);
    if !effects.iter().any(|effects| effects.must_put_off) {
        return false;
    }
    let (flag, first_entry) = (declare_flag(module), module.functions.len());
    helper_writes::apply(module, info, flag);

    // A function comes after those that it calls, so its callers are done first.
    let mut stays_after = vec![false; effects.len()];
    let functions: Vec<_> = walk::functions(module).enumerate().collect();
    for (index, function) in functions.into_iter().rev().filter(|(index, _)| effects[*index].discards) {
        let (stays, is_entry) = (stays_after[index], index >= first_entry);
        let expressions = &mut function.expressions;
        let mut scope = Scope { expressions, callees: &effects, stays_after: &mut stays_after, flag, is_entry };
        function.body = scope.put_off(std::mem::take(&mut function.body), stays);
    }
    true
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

fn if_discarded(flag: Flag, accept: Block, reject: Block, expressions: &mut Arena<Expression>, span: Span) -> Block {
    let pointer = expressions.append(Expression::GlobalVariable(flag), span);
    let condition = expressions.append(Expression::Load { pointer }, span);
    Block::from_vec(vec![
        Statement::Emit(Range::new_from_bounds(condition, condition)),
        Statement::If { condition, accept, reject },
    ])
}

/// One function that may discard.
struct Scope<'a> {
    expressions: &'a mut Arena<Expression>,
    callees: &'a [Effects],
    /// For each function, whether a fragment that it discards must outlast some call of it.
    stays_after: &'a mut [bool],
    flag: Flag,
    is_entry: bool,
}

impl Scope<'_> {
    /// `stays` tells whether a discarded fragment must outlast the block.
    fn put_off(&mut self, block: Block, mut stays: bool) -> Block {
        let mut backwards = Vec::new();
        for (mut statement, span) in block.span_into_iter().collect::<Vec<_>>().into_iter().rev() {
            let effects = Effects::of(&mut statement, self.expressions, self.callees);
            let is_kill = matches!(statement, Statement::Kill);
            if !stays && !is_kill && (effects.needs_neighbours || effects.discards) {
                backwards.push(self.end_if_discarded(span));
            }
            match &mut statement {
                Statement::Kill if stays => {
                    let [pointer, value] =
                        [Expression::GlobalVariable(self.flag), Expression::Literal(Literal::Bool(true))]
                            .map(|expression| self.expressions.append(expression, span));
                    statement = Statement::Store { pointer, value };
                }
                Statement::Call { function, .. } => self.stays_after[function.index()] |= stays,
                Statement::Loop { body, continuing, .. } => {
                    let stays = stays || effects.needs_neighbours;
                    let mut start = if !stays && effects.discards { self.end_if_discarded(span) } else { Block::new() };
                    start.extend_block(self.put_off(std::mem::take(body), stays));
                    (*body, *continuing) = (start, self.put_off(std::mem::take(continuing), true));
                }
                other => walk::blocks(other).into_iter().for_each(|it| *it = self.put_off(std::mem::take(it), stays)),
            }
            let is_last_chance = self.is_entry && matches!(statement, Statement::Return { .. });
            let mut replacement = if is_last_chance { self.end_if_discarded(span) } else { Block::new() };
            replacement.push(statement, span);
            backwards.push(replacement);
            stays |= effects.needs_neighbours;
        }
        let mut result = Block::new();
        backwards.into_iter().rev().for_each(|statements| result.extend_block(statements));
        result
    }

    fn end_if_discarded(&mut self, span: Span) -> Block {
        if_discarded(self.flag, Block::from_vec(vec![Statement::Kill]), Block::new(), self.expressions, span)
    }
}
