//! naga's validator refuses `subgroup_id` and `subgroup_invocation_id` in a workgroup of two or
//! three dimensions, for the sake of another back end. So it is shown a workgroup of one.

use super::walk;
use naga::{BuiltIn, Module};

/// The entry point, the axis and the true size.
#[must_use]
pub struct HiddenSizes(Vec<(String, usize, u32)>);

pub fn hide_sizes(module: &mut Module) -> HiddenSizes {
    let mut hidden = Vec::new();
    for entry in &mut module.entry_points {
        let is_id = |built_in| matches!(built_in, BuiltIn::SubgroupId | BuiltIn::SubgroupInvocationId);
        if walk::built_ins(&entry.function, &module.types).any(is_id) {
            for (axis, size) in entry.workgroup_size.iter_mut().enumerate().skip(1).filter(|(_, size)| **size > 1) {
                hidden.push((entry.name.clone(), axis, std::mem::replace(size, 1)));
            }
        }
    }
    HiddenSizes(hidden)
}

impl HiddenSizes {
    pub fn restore(self, module: &mut Module) {
        for (name, axis, size) in self.0 {
            if let Some(entry) = module.entry_points.iter_mut().find(|entry| entry.name == name) {
                entry.workgroup_size[axis] = size;
            }
        }
    }
}
