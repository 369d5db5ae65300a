//! WGSL leaves its overrides to the host, so they need no values. Its reflection is made from SPIR-V, which does.

use crate::{overrides, problem::Problem};
use naga::{Module, ScalarKind, valid::ModuleInfo};
use shaderd_model::{Emit, Options};

/// Overrides are mostly sizes, counts and divisors, and one of these suits them.
const STAND_INS: [u32; 4] = [1, 16, 256, 0];

type Resolved = (Module, ModuleInfo);

/// As [`overrides::resolve`]. Where that fails and WGSL is an output, gives its problem beside a module with stand-ins.
pub fn resolve_or_stand_in(
    module: Module,
    info: ModuleInfo,
    source: &str,
    options: &Options,
) -> Result<(Resolved, Option<Problem>), Problem> {
    if module.overrides.is_empty() || !options.emit.contains(&Emit::Wgsl) {
        return Ok((overrides::resolve(module, info, source, options)?, None));
    }
    let resolve = |options: &Options| overrides::resolve(module.clone(), info.clone(), source, options);
    resolve(options).map(|resolved| (resolved, None)).or_else(|problem| {
        match STAND_INS.iter().find_map(|&number| resolve(&with_stand_ins(options, &module, number)).ok()) {
            Some(resolved) => Ok((resolved, Some(problem))),
            None => Err(problem),
        }
    })
}

fn with_stand_ins(options: &Options, module: &Module, number: u32) -> Options {
    let mut options = options.clone();
    let given: Vec<_> = options.overrides.keys().filter_map(|key| Some(overrides::find(module, key)?.0)).collect();
    for (_, open) in module.overrides.iter().filter(|(handle, _)| !given.contains(handle)) {
        let is_bool = module.types[open.ty].inner.scalar_kind() == Some(ScalarKind::Bool);
        let value = if is_bool { number.min(1) } else { number };
        options.overrides.extend(open.name.clone().map(|name| (name, value.to_string())));
    }
    options
}
