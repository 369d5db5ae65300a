//! Finds the comparison samplers. SPIR-V has one type for all samplers, so only their use tells.

use rspirv::spirv::Op;
use rustc_hash::{FxHashMap, FxHashSet};
use shaderd_spirv::Module;

/// The ids from which a sampler reaches a depth comparison, variables among them.
pub(super) fn comparison_samplers(module: &Module) -> FxHashSet<u32> {
    use Op::*;
    let may_compare = |op| matches!(op, Some(TypeSampler | TypeSampledImage));
    if !module.declarations.iter().any(|declaration| may_compare(declaration.instruction.op())) {
        return FxHashSet::default();
    }
    let mut sources = FxHashMap::<u32, Vec<u32>>::default();
    let mut pending = Vec::new();
    for instruction in module.functions.iter().flat_map(|function| function.instructions()) {
        let mut flows = |source, result| sources.entry(result).or_default().push(source);
        match (instruction.op(), instruction.operands) {
            (Some(Load | AccessChain | InBoundsAccessChain | CopyObject), &[_, result, source, ..])
            | (Some(SampledImage), &[_, result, _, source]) => flows(source, result),
            (Some(FunctionCall), &[_, _, callee, ref arguments @ ..]) => {
                let head = module.function(callee).into_iter().flat_map(|callee| callee.instructions());
                let parameters = head.take_while(|next| !next.is(Label)).filter(|next| next.is(FunctionParameter));
                for (&argument, parameter) in arguments.iter().zip(parameters.filter_map(|next| next.result())) {
                    flows(argument, parameter);
                }
            }
            (Some(op), &[_, _, sampled_image, ..]) if compares(op) => pending.push(sampled_image),
            _ => {}
        }
    }
    let mut reached = FxHashSet::default();
    while let Some(id) = pending.pop() {
        reached.insert(id);
        pending.extend(sources.remove(&id).unwrap_or_default());
    }
    reached
}

fn compares(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        ImageSampleDrefImplicitLod
            | ImageSampleDrefExplicitLod
            | ImageSampleProjDrefImplicitLod
            | ImageSampleProjDrefExplicitLod
            | ImageDrefGather
            | ImageSparseSampleDrefImplicitLod
            | ImageSparseSampleDrefExplicitLod
            | ImageSparseDrefGather
    )
}
