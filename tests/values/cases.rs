//! The shaders in `cases/`, each of which says what it computes. Another case costs one file:
//!
//! ```text
//! // want: 7 -1
//! // skip: essl wgsl (they have no 16-bit integers)
//! ```
//!
//! The first line holds the ints that binding 0 must start with, once one workgroup of `main` has run on
//! [`shaderd_generator::Buffers`]. The second is optional, and leaves targets out.
//! `SHADERD_TEST_CASE=swizzle` runs only the files with that word in their name.

use crate::harness::{Case, Harness, Route, Target};
use std::path::Path;

fn read(file: &Path, target: Target) -> Option<Case> {
    let name = file.file_name().unwrap().to_str().unwrap().to_owned();
    let source = std::fs::read_to_string(file).unwrap();
    let mut lines = source.lines();
    let want = lines.next().and_then(|line| line.strip_prefix("// want:"));
    let want = want.unwrap_or_else(|| panic!("{name} must start with `// want:`"));
    let want = want.split_whitespace().map(|number| number.parse::<i32>().unwrap().cast_unsigned()).collect();
    let skipped = lines.next().and_then(|line| line.strip_prefix("// skip:")).unwrap_or_default();
    let is_skipped =
        skipped.split_whitespace().take_while(|word| !word.starts_with('(')).any(|word| word == target.name());
    (!is_skipped).then_some(Case { name, source, want: [want, Vec::new()] })
}

fn check(routes: &[Route]) {
    let word = std::env::var("SHADERD_TEST_CASE").unwrap_or_default();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/values/cases");
    let mut files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.file_name().unwrap().to_str().unwrap().contains(&word));
    assert!(!files.is_empty(), "no case is named like `{word}`");
    let cases: Vec<_> = files.iter().filter_map(|file| read(file, routes[0].target)).collect();

    let mut harness = Harness::new(&[]);
    harness.check(&cases, routes);
    harness.finish();
}

#[test]
#[ignore = "needs lavapipe and a current SPIRV-Tools"]
fn spirv() {
    check(&Route::SPIRV);
}

#[test]
#[ignore = "needs llvmpipe"]
fn glsl() {
    check(&[Route::plain(Target::Glsl)]);
}

#[test]
#[ignore = "needs llvmpipe"]
fn essl() {
    check(&[Route::plain(Target::Essl)]);
}

#[test]
#[ignore = "needs slangc and lavapipe"]
fn hlsl() {
    check(&[Route::plain(Target::Hlsl)]);
}

#[test]
#[ignore = "needs clang"]
fn msl() {
    check(&[Route::plain(Target::Msl)]);
}

#[test]
#[ignore = "needs Tint and a current lavapipe"]
fn wgsl() {
    check(&[Route::plain(Target::Wgsl)]);
}
