//! Takes shaders along routes, and compares what they compute with what they should.

mod judges;
mod route;

pub use route::{Route, Target};

use crate::support::Sandbox;
use judges::{Judges, Written};
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

pub struct Case {
    /// A file name, whose extension gives the language.
    pub name: String,
    pub source: String,
    /// The words that bindings 0 and 3 must start with after the run.
    pub want: Written,
}

#[derive(Debug, Default)]
struct Tally {
    right: usize,
    faulty: usize,
    rightly_refused: usize,
}

pub struct Harness {
    /// Errors with one of these texts are a target's documented limits, and no faults.
    pub limits: &'static [&'static str],
    sandbox: Sandbox,
    judges: Judges,
    tallies: BTreeMap<Route, Tally>,
}

impl Default for Harness {
    fn default() -> Self {
        Self { limits: &[], sandbox: Sandbox::new(), judges: Judges::default(), tallies: BTreeMap::new() }
    }
}

impl Harness {
    /// Prints each fault as it is found.
    pub fn check(&mut self, cases: &[Case], routes: &[Route]) {
        if cases.is_empty() {
            return;
        }
        for case in cases {
            self.sandbox.write(format!("sources/{}", case.name), &case.source);
        }
        // Two routes often give the same bytes, and a run costs more than a build.
        let mut proven = HashSet::new();
        for &route in routes {
            let built = route.build(&self.sandbox);
            let tally = self.tallies.entry(route).or_default();
            for case in cases {
                let verdict = match &built[&case.name] {
                    Err(errors) if self.limits.iter().any(|limit| errors.contains(limit)) => {
                        tally.rightly_refused += 1;
                        continue;
                    }
                    Err(errors) => Err(format!("refused: {errors}")),
                    Ok(file) => {
                        let output = (&case.name, blake3::hash(&self.sandbox.read(file)));
                        match proven.contains(&output) {
                            true => Ok(()),
                            false => judge(&mut self.judges, case, route, file).inspect(|()| _ = proven.insert(output)),
                        }
                    }
                };
                match verdict {
                    Ok(()) => tally.right += 1,
                    Err(fault) => {
                        tally.faulty += 1;
                        report(case, route, &fault);
                    }
                }
            }
        }
        for folder in ["sources", "out"].map(|folder| self.sandbox.path(folder)).iter().filter(|path| path.exists()) {
            std::fs::remove_dir_all(folder).unwrap();
        }
    }

    /// Fails if there was a fault, or if a route refused most of its cases.
    pub fn finish(self) {
        self.tallies.iter().for_each(|(route, tally)| println!("{route}: {tally:?}"));
        assert!(self.tallies.values().all(|tally| tally.faulty == 0), "see the faults above");
        assert!(self.tallies.values().all(|tally| tally.right > tally.rightly_refused), "too few ran");
    }
}

fn judge(judges: &mut Judges, case: &Case, route: Route, file: &Path) -> Result<(), String> {
    let written = judges.run(route.target, file).map_err(|error| format!("did not run: {error}"))?;
    let mut differences = Vec::new();
    for ((binding, want), got) in [0, 3].into_iter().zip(&case.want).zip(&written) {
        let agree = |want: u32, got: u32| want == got || (binding == 3 && want == 0 && got == (-0.0_f32).to_bits());
        for (word, (want, got)) in want.iter().zip(got).enumerate().filter(|&(_, (&want, &got))| !agree(want, got)) {
            differences.push(format!("{binding}[{word}] is {}, not {}", got.cast_signed(), want.cast_signed()));
        }
    }
    if differences.is_empty() { Ok(()) } else { Err(format!("wrong: {}", differences.join("; "))) }
}

/// Keeps the source, since a generated one is nowhere else.
fn report(case: &Case, route: Route, fault: &str) {
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(&case.name);
    std::fs::write(&kept, &case.source).unwrap();
    println!("FAULT {} as {route}: {fault}", kept.display());
}
