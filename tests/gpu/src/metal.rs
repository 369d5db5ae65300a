//! Checks the syntax, names and types of MSL with clang, and our stand-in for Metal's library. Nothing here runs MSL.

use crate::{Error, slang::run};
use std::{path::Path, process::Command};

/// As on Metal, `1.0` is a `float`.
const FLAGS: &str = "-fsyntax-only -std=c++17 -nostdinc -w -Xclang -cl-single-precision-constant";
const LIBRARY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../judges/metal");

/// What clang reads is left beside the file.
pub fn check_msl(file: &Path) -> Result<(), Error> {
    let source = file.with_added_extension("cpp");
    let text = std::fs::read_to_string(file).map_err(Error::Unreadable)?;
    std::fs::write(&source, without_address_spaces(&text)).map_err(Error::Unreadable)?;
    run(Command::new("clang++").args(FLAGS.split(' ')).args(["-I", LIBRARY]).arg(source))
}

/// Two of SPIRV-Cross's own structs have each method once for each address space, and to C++ those are all one.
/// The stand-in has their members. Lines keep their numbers.
fn without_address_spaces(text: &str) -> String {
    let mut text = text.replace("[[threadgroup(", "[[threadgroup_slot(");
    for name in ["spvUnsafeArray", "spvStorageMatrix"] {
        let opening = format!("struct {name}\n{{");
        if let Some((before, rest)) = text.split_once(&opening)
            && let Some((members, after)) = rest.split_once("\n};")
        {
            let lines = "\n".repeat(members.matches('\n').count());
            text = format!("{before}{opening} MEMBERS_OF_{name}{lines}\n}};{after}");
        }
    }
    text
}
