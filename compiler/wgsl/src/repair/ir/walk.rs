//! Ways through naga's IR, which keeps its own to itself.

use crate::problem::Problem;
use naga::{
    Arena, AtomicFunction, Binding, Block, BuiltIn, Expression, Function, GatherMode, Handle, HitObjectFunction,
    ImageQuery, LocalVariable, Module, Range, RayPipelineFunction, RayQueryFunction, SampleLevel, Span, Statement,
    Type, TypeInner, UniqueArena,
    front::Typifier,
    proc::{ResolveContext, ResolveError},
    valid::{FunctionInfo, ModuleInfo},
};

type Operand = Handle<Expression>;

pub fn functions(module: &mut Module) -> impl Iterator<Item = &mut Function> {
    let entry_points = module.entry_points.iter_mut().map(|entry| &mut entry.function);
    module.functions.iter_mut().map(|(_, function)| function).chain(entry_points)
}

/// [`functions`], to read.
pub fn each_function(module: &Module) -> impl Iterator<Item = &Function> {
    let entry_points = module.entry_points.iter().map(|entry| &entry.function);
    module.functions.iter().map(|(_, function)| function).chain(entry_points)
}

/// What validation found for each of [`functions`].
pub fn infos<'a>(module: &Module, info: &'a ModuleInfo) -> Vec<&'a FunctionInfo> {
    let entry_points = (0..module.entry_points.len()).map(|index| info.get_entry_point(index));
    module.functions.iter().map(|(handle, _)| &info[handle]).chain(entry_points).collect()
}

/// An entry point's inputs and outputs, each with its type.
pub fn interface<'a>(
    function: &'a Function,
    types: &'a UniqueArena<Type>,
) -> impl Iterator<Item = (&'a Binding, Handle<Type>)> {
    let inputs = function.arguments.iter().map(|argument| (&argument.binding, argument.ty));
    let wholes = inputs.chain(function.result.iter().map(|result| (&result.binding, result.ty)));
    let parts = wholes.flat_map(|(own, ty)| {
        let members = if let TypeInner::Struct { members, .. } = &types[ty].inner { &members[..] } else { &[] };
        members.iter().map(|member| (&member.binding, member.ty)).chain([(own, ty)])
    });
    parts.filter_map(|(binding, ty)| Some((binding.as_ref()?, ty)))
}

/// The built-in values among them.
pub fn built_ins<'a>(function: &'a Function, types: &'a UniqueArena<Type>) -> impl Iterator<Item = BuiltIn> {
    interface(function, types).filter_map(|(binding, _)| binding.to_built_in())
}

/// The type of each of a function's expressions.
pub(crate) fn types(module: &Module, function: &Function) -> Result<Typifier, Problem> {
    let context = ResolveContext::with_locals(module, &function.local_variables, &function.arguments);
    let mut types = Typifier::new();
    for (handle, _) in function.expressions.iter() {
        let located = |error: ResolveError| Problem::new(error.to_string()).at(function.expressions.get_span(handle));
        types.grow(handle, &function.expressions, &context).map_err(located)?;
    }
    Ok(types)
}

/// Whether a value is known before the shader runs.
pub fn is_fixed(operand: Operand, arena: &Arena<Expression>) -> bool {
    match &arena[operand] {
        Expression::Literal(_) | Expression::Constant(_) | Expression::ZeroValue(_) | Expression::Override(_) => true,
        Expression::Splat { value, .. } => is_fixed(*value, arena),
        Expression::Compose { components, .. } => components.iter().all(|&component| is_fixed(component, arena)),
        _ => false,
    }
}

/// Visits each statement, at any depth.
pub fn statements(block: &mut Block, visit: &mut impl FnMut(&mut Statement)) {
    for statement in block.iter_mut() {
        visit(statement);
        blocks(statement).into_iter().for_each(|inner| statements(inner, visit));
    }
}

/// Makes a function's expressions anew, as the only way to put one before another.
///
/// `expand` gets each expression with its operands renumbered, appends it or what replaces it,
/// and returns the handle that stands for it from then on.
pub fn rebuild(function: &mut Function, mut expand: impl FnMut(Expression, Span, &mut Arena<Expression>) -> Operand) {
    rebuild_with_variables(function, |expression, span, arena, _| expand(expression, span, arena));
}

/// [`rebuild`], where `expand` may also add variables to the function.
pub fn rebuild_with_variables(
    function: &mut Function,
    mut expand: impl FnMut(Expression, Span, &mut Arena<Expression>, &mut Arena<LocalVariable>) -> Operand,
) {
    let (mut arena, old_variables) = (Arena::new(), function.local_variables.len());
    let (mut renumbered, mut starts) = (Vec::<Operand>::new(), vec![0]);
    let mut body = Block::new();
    for (_, mut expression, span) in function.expressions.drain() {
        expression_operands(&mut expression).into_iter().for_each(|operand| *operand = renumbered[operand.index()]);
        let (start, always_in_scope) = (arena.len() as u32, expression.needs_pre_emit());
        renumbered.push(expand(expression, span, &mut arena, &mut function.local_variables));
        starts.push(arena.len() as u32);
        if always_in_scope {
            emit(&mut body, &arena, start..arena.len() as u32, span);
        }
    }
    body.extend_block(renumber(std::mem::take(&mut function.body), &arena, &renumbered, &starts));
    for (_, variable) in function.local_variables.iter_mut().take(old_variables) {
        variable.init = variable.init.map(|init| renumbered[init.index()]);
    }
    let names = std::mem::take(&mut function.named_expressions);
    function.named_expressions.extend(names.into_iter().map(|(old, name)| (renumbered[old.index()], name)));
    (function.expressions, function.body) = (arena, body);
}

/// `starts[i]..starts[i + 1]` are the expressions that the old one at `i` became.
fn renumber(block: Block, arena: &Arena<Expression>, renumbered: &[Operand], starts: &[u32]) -> Block {
    let mut result = Block::new();
    for (mut statement, span) in block.span_into_iter() {
        if let Statement::Emit(range) = &statement {
            let old = range.index_range();
            emit(&mut result, arena, starts[old.start as usize]..starts[old.end as usize], span);
            continue;
        }
        statement_operands(&mut statement).into_iter().for_each(|operand| *operand = renumbered[operand.index()]);
        for inner in blocks(&mut statement) {
            *inner = renumber(std::mem::take(inner), arena, renumbered, starts);
        }
        result.push(statement, span);
    }
    result
}

fn emit(block: &mut Block, arena: &Arena<Expression>, indices: std::ops::Range<u32>, span: Span) {
    let handles: Vec<_> = Range::from_index_range(indices, arena).collect();
    for run in handles.split(|&handle| arena[handle].needs_pre_emit()) {
        if let (Some(&first), Some(&last)) = (run.first(), run.last()) {
            block.push(Statement::Emit(Range::new_from_bounds(first, last)), span);
        }
    }
}

pub fn blocks(statement: &mut Statement) -> Vec<&mut Block> {
    match statement {
        Statement::Block(block) => vec![block],
        Statement::If { accept, reject, .. } => vec![accept, reject],
        Statement::Switch { cases, .. } => cases.iter_mut().map(|case| &mut case.body).collect(),
        Statement::Loop { body, continuing, .. } => vec![body, continuing],
        _ => Vec::new(),
    }
}

fn with<'a>(always: Vec<&'a mut Operand>, maybe: Vec<&'a mut Option<Operand>>) -> Vec<&'a mut Operand> {
    always.into_iter().chain(maybe.into_iter().flatten()).collect()
}

pub(crate) fn expression_operands(expression: &mut Expression) -> Vec<&mut Operand> {
    use Expression::*;
    match expression {
        Literal(_) | Constant(_) | Override(_) | ZeroValue(_) => vec![],
        FunctionArgument(_) | GlobalVariable(_) | LocalVariable(_) => vec![],
        CallResult(_) | AtomicResult { .. } | WorkGroupUniformLoadResult { .. } | RayQueryProceedResult => vec![],
        SubgroupBallotResult | SubgroupOperationResult { .. } => vec![],
        AccessIndex { base: only, .. } | Splat { value: only, .. } | Swizzle { vector: only, .. } => vec![only],
        Load { pointer: only } | ArrayLength(only) | Relational { argument: only, .. } => vec![only],
        Unary { expr, .. } | Derivative { expr, .. } | As { expr, .. } | Bitcast { expr, .. } => vec![expr],
        RayQueryVertexPositions { query, .. } | RayQueryGetIntersection { query, .. } => vec![query],
        HitObjectQuery { hit_object, .. } => vec![hit_object],
        Compose { components, .. } => components.iter_mut().collect(),
        Access { base, index } => vec![base, index],
        Binary { left, right, .. } => vec![left, right],
        Select { condition, accept, reject } => vec![condition, accept, reject],
        Math { arg, arg1, arg2, arg3, .. } => with(vec![arg], vec![arg1, arg2, arg3]),
        ImageSample { image, sampler, coordinate, array_index, offset, level, depth_ref, .. } => {
            let mut operands = with(vec![image, sampler, coordinate], vec![array_index, offset, depth_ref]);
            match level {
                SampleLevel::Auto | SampleLevel::Zero => {}
                SampleLevel::Exact(level) | SampleLevel::Bias(level) => operands.push(level),
                SampleLevel::Gradient { x, y } => operands.extend([x, y]),
            }
            operands
        }
        ImageLoad { image, coordinate, array_index, sample, level } => {
            with(vec![image, coordinate], vec![array_index, sample, level])
        }
        ImageQuery { image, query: self::ImageQuery::Size { level } } => with(vec![image], vec![level]),
        ImageQuery { image, .. } => vec![image],
        CooperativeLoad { data, .. } => vec![&mut data.pointer, &mut data.stride],
        CooperativeMultiplyAdd { a, b, c } => vec![a, b, c],
    }
}

/// Not those of `Emit`, nor of inner blocks.
fn statement_operands(statement: &mut Statement) -> Vec<&mut Operand> {
    use Statement::*;
    match statement {
        Emit(_) | Block(_) | Break | Continue | Kill | ControlBarrier(_) | MemoryBarrier(_) => vec![],
        If { condition: only, .. } | Switch { selector: only, .. } => vec![only],
        Loop { break_if: maybe, .. } | Return { value: maybe } => with(vec![], vec![maybe]),
        Store { pointer, value } => vec![pointer, value],
        ImageStore { image, coordinate, array_index, value }
        | ImageAtomic { image, coordinate, array_index, value, .. } => {
            with(vec![image, coordinate, value], vec![array_index])
        }
        Atomic { pointer, fun: AtomicFunction::Exchange { compare }, value, result } => {
            with(vec![pointer, value], vec![compare, result])
        }
        Atomic { pointer, value, result, .. } => with(vec![pointer, value], vec![result]),
        WorkGroupUniformLoad { pointer, result } => vec![pointer, result],
        Call { arguments, result, .. } => arguments.iter_mut().chain(result).collect(),
        DebugPrintf { arguments, .. } => arguments.iter_mut().collect(),
        CooperativeStore { target, data } => vec![target, &mut data.pointer, &mut data.stride],
        SubgroupBallot { result, predicate } => with(vec![result], vec![predicate]),
        SubgroupCollectiveOperation { argument, result, .. } | SubgroupBallotFindBit { argument, result, .. } => {
            vec![argument, result]
        }
        SubgroupGather { mode, argument, result } => {
            use GatherMode::*;
            match mode {
                BroadcastFirst | QuadSwap(_) => vec![argument, result],
                Broadcast(index) | QuadBroadcast(index) => vec![index, argument, result],
                Shuffle(index) | ShuffleDown(index) | ShuffleUp(index) | ShuffleXor(index) => {
                    vec![index, argument, result]
                }
            }
        }
        RayQuery { query, fun } => {
            use RayQueryFunction::*;
            match fun {
                Initialize { acceleration_structure, descriptor } => vec![query, acceleration_structure, descriptor],
                Proceed { result: only } | GenerateIntersection { hit_t: only } => vec![query, only],
                ConfirmIntersection | Terminate | Begin => vec![query],
            }
        }
        RayPipelineFunction(self::RayPipelineFunction::TraceRay { acceleration_structure, descriptor, payload }) => {
            vec![acceleration_structure, descriptor, payload]
        }
        RayPipelineFunction(self::RayPipelineFunction::ReorderThread { hint, bits }) => vec![hint, bits],
        HitObject { hit_object, fun } => {
            use HitObjectFunction::*;
            match fun {
                TraceRay { acceleration_structure, descriptor, payload } => {
                    vec![hit_object, acceleration_structure, descriptor, payload]
                }
                RecordMiss { descriptor: only } | RecordFromQuery { query: only } | ExecuteShader { payload: only } => {
                    vec![hit_object, only]
                }
                Reorder { hint: Some(hint) } => vec![hit_object, &mut hint.hint, &mut hint.bits],
                Reorder { hint: None } | RecordEmpty => vec![hit_object],
            }
        }
    }
}
