//! Changes to naga's IR, for what GLSL allows and WGSL wants said another way.

use naga::{
    AddressSpace, Block, Expression, Handle, Module, ShaderStage, Span, Statement, StorageAccess,
    valid::{GlobalUse, ModuleInfo},
};
use shaderd_wgsl::walk;

/// A vertex shader can bind only a read-only buffer, and GLSL's often are so without saying it.
pub fn make_vertex_buffers_read_only(module: &mut Module, uses: &ModuleInfo) {
    if module.entry_points.iter().any(|entry| entry.stage != ShaderStage::Vertex) {
        return;
    }
    let uses = walk::infos(module, uses);
    for (handle, global) in module.global_variables.iter_mut() {
        let is_written = uses.iter().any(|uses| uses[handle].intersects(GlobalUse::WRITE | GlobalUse::ATOMIC));
        if let (AddressSpace::Storage { access }, false) = (&mut global.space, is_written) {
            *access = StorageAccess::LOAD;
        }
    }
}

/// WGSL's `discard` does not end its function, which must still return a value.
pub fn return_after_discard(module: &mut Module) {
    for function in walk::functions(module) {
        let Some(ty) = function.result.as_ref().map(|result| result.ty) else { continue };
        let mut zero = || function.expressions.fetch_or_append(Expression::ZeroValue(ty), Span::UNDEFINED);
        add_returns(&mut function.body, &mut zero);
    }
}

fn add_returns(block: &mut Block, value: &mut impl FnMut() -> Handle<Expression>) {
    block.iter_mut().flat_map(walk::blocks).for_each(|inner| add_returns(inner, value));
    if matches!(block.last(), Some(Statement::Kill)) {
        block.push(Statement::Return { value: Some(value()) }, Span::UNDEFINED);
    }
}
