//! Takes shaders along routes, and compares what they compute with what they should.

mod judges;
mod route;

pub use route::{Route, Target};

use crate::support::Sandbox;
use judges::{Judges, Written};
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

const PROJECT: &str = "[[group]]\nsources = [\"*.vulkan13.*\"]\ntarget-env = \"vulkan1.3\"\n";

pub struct Case {
    /// A file name, whose extension gives the language. With `.vulkan13.` in it, the case is built for Vulkan 1.3.
    pub name: String,
    pub source: String,
    /// The words that bindings 0 and 3 must start with after the run.
    pub want: Written,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Right,
    /// Refused for one of the target's documented limits.
    BeyondTarget,
    Refused(String),
    DidNotRun(String),
    Wrong(String),
}

#[derive(Debug, Default)]
struct Tally {
    right: usize,
    beyond_target: usize,
    faulty: usize,
}

pub struct Harness {
    /// Words from the errors for the target's documented limits.
    limits: &'static [&'static str],
    sandbox: Sandbox,
    judges: Judges,
    tallies: BTreeMap<Route, Tally>,
}

impl Harness {
    pub fn new(limits: &'static [&'static str]) -> Self {
        Self { limits, sandbox: Sandbox::new(), judges: Judges::default(), tallies: BTreeMap::new() }
    }

    /// Counts the verdicts, and prints the faults. Gives each case's first fault.
    pub fn check(&mut self, cases: &[Case], routes: &[Route]) -> Vec<Option<(Route, Verdict)>> {
        let mut first_faults = vec![None; cases.len()];
        for (&route, verdicts) in routes.iter().zip(self.verdicts(cases, routes)) {
            for ((case, verdict), first_fault) in cases.iter().zip(verdicts).zip(&mut first_faults) {
                let tally = self.tallies.entry(route).or_default();
                match verdict {
                    Verdict::Right => tally.right += 1,
                    Verdict::BeyondTarget => tally.beyond_target += 1,
                    fault => {
                        tally.faulty += 1;
                        println!("FAULT {} as {route}: {fault:?}", case.name);
                        first_fault.get_or_insert((route, fault));
                    }
                }
            }
        }
        first_faults
    }

    /// By route, and then by case.
    pub fn verdicts(&mut self, cases: &[Case], routes: &[Route]) -> Vec<Vec<Verdict>> {
        if cases.is_empty() {
            return Vec::new();
        }
        self.sandbox.write("batch/sources/shaderd.toml", PROJECT);
        for case in cases {
            self.sandbox.write(format!("batch/sources/{}", case.name), &case.source);
        }
        // Two routes often give the same bytes, and a run costs more than a build.
        let mut known = HashMap::new();
        let along = |route: &Route| {
            let built = route.build(&self.sandbox, "batch");
            let verdict = |case: &Case| match &built[&case.name] {
                Err(errors) if self.limits.iter().any(|word| errors.contains(word)) => Verdict::BeyondTarget,
                Err(errors) => Verdict::Refused(errors.clone()),
                Ok(file) => {
                    let output = known.entry((case.name.clone(), self.sandbox.read(file)));
                    output.or_insert_with(|| judge(&mut self.judges, case, route.target, file)).clone()
                }
            };
            cases.iter().map(verdict).collect()
        };
        let verdicts = routes.iter().map(along).collect();
        std::fs::remove_dir_all(self.sandbox.path("batch")).unwrap();
        verdicts
    }

    /// Fails if there was a fault, or if a route refused most of its cases.
    pub fn finish(self) {
        self.tallies.iter().for_each(|(route, tally)| println!("{route}: {tally:?}"));
        assert!(self.tallies.values().all(|tally| tally.faulty == 0), "see the faults above");
        assert!(self.tallies.values().all(|tally| tally.right > tally.beyond_target), "too few ran");
    }
}

fn judge(judges: &mut Judges, case: &Case, target: Target, file: &Path) -> Verdict {
    let written = match judges.run(target, file) {
        Ok(written) => written,
        Err(error) => return Verdict::DidNotRun(error.to_string()),
    };
    let mut differences = Vec::new();
    for ((binding, want), got) in [0, 3].into_iter().zip(&case.want).zip(&written) {
        let agree = |want: u32, got: u32| want == got || (binding == 3 && want == 0 && got == (-0.0_f32).to_bits());
        for (word, (want, got)) in want.iter().zip(got).enumerate().filter(|&(_, (&want, &got))| !agree(want, got)) {
            differences.push(format!("{binding}[{word}] is {}, not {}", got.cast_signed(), want.cast_signed()));
        }
    }
    if differences.is_empty() { Verdict::Right } else { Verdict::Wrong(differences.join("; ")) }
}
