//! Says what changed between two modules.

mod align;
mod canonical;
mod code;
mod interface;
mod labels;
mod listing;
mod pairing;
mod unified;

use crate::{Error, extract, spirv::Module};
use code::Code;
use shaderd_model::{Change, Diff};

pub fn diff(a: &[u32], b: &[u32]) -> Result<Diff, Error> {
    let modules = [Module::parse(a)?, Module::parse(b)?];
    let (before, after) = (extract::reflection(&modules[0])?, extract::reflection(&modules[1])?);
    let code = modules.each_ref().map(Code::of);
    let canonical = canonical::forms(&code);
    let (change, differences) = if before.interface_hash != after.interface_hash {
        (Change::Interface, interface::differences(&before, &after))
    } else if canonical[0].words != canonical[1].words {
        (Change::Code, Vec::new())
    } else {
        return Ok(Diff { change: Change::None, differences: Vec::new(), functions: String::new() });
    };
    let functions = listing::changes(&code, &canonical, change);
    Ok(Diff { change, differences, functions })
}
