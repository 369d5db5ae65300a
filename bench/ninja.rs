//! Runs commands as a build system would: under ninja, with its default number of jobs.

use crate::rig::{Rig, timed};
use std::fmt::Write;
use std::path::PathBuf;
use std::time::Duration;

pub struct Step {
    pub input: PathBuf,
    /// Below the rig's `out`.
    pub output: String,
    /// For the shell.
    pub command: String,
    /// Whether the command writes `OUTPUT.d`.
    pub has_depfile: bool,
}

pub fn shell<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    shlex::try_join(words).unwrap()
}

pub fn write(rig: &Rig, steps: impl IntoIterator<Item = Step>) {
    let path = |text: &str| text.replace('$', "$$").replace(' ', "$ ").replace(':', "$:");
    let mut text = "builddir = out\nrule run\n  command = $line\n".to_owned();
    for Step { input, output, command, has_depfile } in steps {
        let (input, output) = (path(&input.to_string_lossy()), path(&output));
        writeln!(text, "build {output}: run {input}\n  line = {}", command.replace('$', "$$")).unwrap();
        if has_depfile {
            writeln!(text, "  depfile = {output}.d\n  deps = gcc").unwrap();
        }
    }
    rig.write("build.ninja", text);
}

pub fn run(rig: &Rig) -> Duration {
    timed(&mut rig.call("ninja", "-k 0"))
}

pub fn run_from_clean(rig: &Rig) -> Duration {
    rig.remove("out");
    run(rig)
}

/// How many files with this extension a build left, to show that both sides did the work.
pub fn made(rig: &Rig, extension: &str) -> usize {
    let entries = walkdir::WalkDir::new(rig.path("out")).into_iter().flatten();
    entries.filter(|entry| entry.path().extension().is_some_and(|found| found == extension)).count()
}
