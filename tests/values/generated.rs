//! Random programs, whose right values the generator knows.
//!
//! `SHADERD_TEST_SCALE` makes these tests longer, and `SHADERD_TEST_SEED` starts them at another seed.
//! A faulty program is kept in `target/tmp`. With `SHADERD_TEST_REDUCE` set, it is also cut down and printed.

use crate::harness::{Case, Harness, Route, Target, Verdict};
use crate::support::rounds;
use shaderd_generator::{Language, Program, Widths};
use std::path::Path;

/// How many programs go into one build.
const BATCH: usize = 100;

fn program(seed: u64, target: Target) -> (String, Program) {
    let (language, extension) = [(Language::Wgsl, "wgsl"), (Language::Glsl, "comp")][seed as usize % 2];
    let widths = if target == Target::Spirv && seed % 6 >= 4 { Widths::All } else { Widths::Only32Bits };
    // Before SPIR-V 1.4, glslang writes invalid conversions of specialisation constants between sizes.
    let environment = if seed % 6 >= 4 { ".vulkan13" } else { "" };
    (format!("{}-{seed}{environment}.{extension}", target.name()), Program::generate(seed, language, widths))
}

fn case(name: &str, program: &Program) -> Case {
    Case {
        name: name.to_owned(),
        source: program.source.clone(),
        want: [vec![program.checksum], program.storage.clone()],
    }
}

/// A verdict without the lines, names and values that a cut changes.
fn kind(verdict: &Verdict) -> String {
    match verdict {
        Verdict::Wrong(_) => "wrong".to_owned(),
        other => format!("{other:?}").chars().filter(char::is_ascii_alphabetic).take(80).collect(),
    }
}

fn check(usual: usize, routes: &[Route], limits: &'static [&'static str]) {
    let first = std::env::var("SHADERD_TEST_SEED").map_or(0, |seed| seed.parse().unwrap());
    let seeds: Vec<u64> = (first..).take(rounds(usual)).collect();
    let mut harness = Harness::new(limits);
    for batch in seeds.chunks(BATCH) {
        let programs: Vec<_> = batch.iter().map(|&seed| program(seed, routes[0].target)).collect();
        let cases: Vec<_> = programs.iter().map(|(name, program)| case(name, program)).collect();
        for ((name, program), fault) in programs.into_iter().zip(harness.check(&cases, routes)) {
            let Some((route, fault)) = fault else { continue };
            std::fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join(&name), &program.source).unwrap();
            if std::env::var_os("SHADERD_TEST_REDUCE").is_some() {
                let mut verdict =
                    |program: &Program| harness.verdicts(&[case(&name, program)], &[route]).remove(0).remove(0);
                let small = program.reduced(|smaller| kind(&verdict(smaller)) == kind(&fault));
                println!("REDUCED {name} as {route}: {:?}\n{}", verdict(&small), small.source);
            }
        }
    }
    harness.finish();
}

#[test]
#[ignore = "needs lavapipe and a current SPIRV-Tools"]
fn spirv() {
    check(100, &Route::SPIRV, &[]);
}

#[test]
#[ignore = "needs llvmpipe"]
fn glsl() {
    check(50, &[Route::plain(Target::Glsl)], &[]);
}

#[test]
#[ignore = "needs llvmpipe"]
fn essl() {
    check(50, &[Route::plain(Target::Essl)], &[]);
}

#[test]
#[ignore = "needs slangc and lavapipe"]
fn hlsl() {
    check(10, &[Route::plain(Target::Hlsl)], &[]);
}

#[test]
#[ignore = "needs clang"]
fn msl() {
    check(30, &[Route::plain(Target::Msl)], &[]);
}

#[test]
#[ignore = "needs Tint and a current lavapipe"]
fn wgsl() {
    check(50, &[Route::plain(Target::Wgsl)], &["row_major", "stride", "Outer", "fall-through"]);
}
