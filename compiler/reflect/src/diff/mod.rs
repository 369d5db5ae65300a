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
use serde::{Deserialize, Serialize};
use std::fmt;

/// From least to most work for a program that reloads the shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    /// At most ids, the order of declarations and debug information differ.
    None,
    /// The modules differ, but their interface hashes are equal.
    Code,
    Interface,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diff {
    pub change: Change,
    /// One line for each part of the interface that differs.
    pub differences: Vec<String>,
    /// A unified diff of the changed functions, in which corresponding values have the same label.
    pub functions: String,
}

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

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::None => "none",
            Self::Code => "code",
            Self::Interface => "interface",
        })
    }
}
