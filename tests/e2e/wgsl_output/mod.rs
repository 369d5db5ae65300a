//! WGSL as an output.

mod conformance;
mod contract;
mod from_glsl;

use crate::support::*;

/// Tint's error for each file, or `None` where it accepts it.
fn ask_tint(sandbox: &Sandbox, files: &[String]) -> Vec<Option<String>> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/judges/tint.js");
    let answers = sandbox.tool("node").args([script, "check"]).args(files).ran().ok().events();
    assert_eq!(answers.len(), files.len());
    answers.iter().map(|answer| answer["error"].as_str().map(str::to_owned)).collect()
}

#[track_caller]
fn assert_tint_accepts(sandbox: &Sandbox, files: &[String]) {
    for (file, error) in files.iter().zip(ask_tint(sandbox, files)) {
        assert_eq!(error, None, "{}", sandbox.text(file));
    }
}
