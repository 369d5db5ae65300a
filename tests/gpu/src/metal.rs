//! Checks the syntax, names and types of MSL with clang, and our stand-in for Metal's library. Nothing here runs MSL.

use crate::{Error, slang::run};
use std::{path::Path, process::Command};

const LIBRARY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../judges/metal");

/// What clang reads is left beside the file.
pub fn check_msl(file: &Path) -> Result<(), Error> {
    let source = file.with_added_extension("cpp");
    let text = std::fs::read_to_string(file).map_err(Error::Unreadable)?;
    std::fs::write(&source, without_overloads_by_address_space(&text)).map_err(Error::Unreadable)?;
    run(Command::new("clang++").args(["-fsyntax-only", "-std=c++17", "-nostdinc", "-w", "-I", LIBRARY]).arg(source))
}

/// SPIRV-Cross's array has an `operator []` of four lines for each address space. To C++ those are all one.
fn without_overloads_by_address_space(text: &str) -> String {
    let (mut lines, mut kept) = (text.split_inclusive('\n'), String::new());
    while let Some(line) = lines.next() {
        let is_repeat = ["device", "constant", "threadgroup", "object_data"].iter().any(|space| line.trim_end().ends_with(space));
        if is_repeat && line.contains("operator []") {
            lines.nth(2);
            kept += "\n\n\n\n";
        } else {
            kept += line;
        }
    }
    kept
}
