//! Large inputs, made from small ones.

use crate::folder::{shaders_below, steps};
use crate::ninja::{self, made};
use crate::rig::{GLSLANG, GLSLC, Rig, megabytes, timed_success};
use crate::single::FRAGMENT;
use crate::table::{figure, medians, race, time};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

/// glslc compiles this many, and its time for more is scaled from that.
const PEER_SAMPLE: usize = 100;

#[derive(clap::Args)]
pub struct Copies {
    /// Real GLSL shaders. Those with includes, and those that do not compile, are left out
    folder: PathBuf,
    /// The sizes of project
    #[arg(required = true)]
    pub counts: Vec<usize>,
}

impl Copies {
    /// Each copy gets a constant of its own, so that no key can serve one from another.
    pub fn write(&self, rig: &Rig, count: usize) -> Vec<PathBuf> {
        let trial = Rig::new();
        let originals = shaders_below(&self.folder)
            .into_iter()
            .filter_map(|path| Some((std::fs::read_to_string(&path).ok()?, path.extension()?.to_owned())));
        let originals: Vec<_> = originals.filter(|(text, _)| !text.contains("#include")).collect();
        let write = |rig: &Rig, number: usize, (text, extension): &(String, std::ffi::OsString)| {
            let name = format!("src/{}/{number}.{}", number / 8, extension.display());
            rig.write(&name, format!("{text}\nlayout(constant_id = 2000) const int copy_number = {number};\n"));
            name
        };
        let names: Vec<_> =
            originals.iter().enumerate().map(|(number, original)| write(&trial, number, original)).collect();
        trial.ctl("build src --out out/src --target-env=vulkan1.2").output().unwrap();
        let sound = originals.iter().zip(names).filter(|(_, name)| trial.path(format!("out/{name}.spv")).exists());
        let sound: Vec<_> = sound.map(|(original, _)| original).collect();
        // The stride spreads a small project over the whole folder.
        (0..count).map(|number| rig.path(write(rig, number, sound[number * 37 % sound.len()]))).collect()
    }
}

pub fn run(copies: &Copies) {
    const FLAGS: &str = "--target-env=vulkan1.2";
    for &count in &copies.counts {
        let (rig, under_ninja) = (Rig::new(), Rig::new());
        let shaders = copies.write(&rig, count);
        let sample = &shaders[..count.min(PEER_SAMPLE)];
        ninja::write(&under_ninja, steps(sample, "glslc", "vulkan1.2", &[]));
        let peer_cold = ninja::run(&under_ninja).mul_f64(count as f64 / sample.len() as f64);
        let peer = if sample.len() < count { "ninja, glslc (scaled)" } else { "ninja, glslc" };
        let cold_race = |case: &str, time| race(format_args!("{count}: {case}"), time, peer, peer_cold);
        let ctl = |arguments: &str| timed_success(&mut rig.ctl(arguments));

        for (name, program) in [("shaderd-glslang", GLSLANG), ("shaderd-glslc", GLSLC)] {
            ninja::write(&under_ninja, steps(&shaders, program, "vulkan1.2", &[]));
            under_ninja.make_cold();
            cold_race(&format!("`{name}`, cold"), ninja::run_from_clean(&under_ninja));
            cold_race(&format!("`{name}`, from the cache"), ninja::run_from_clean(&under_ninja));
            assert_eq!(made(&under_ninja, "spv"), count);
        }

        cold_race("`warm`, cold", ctl(&format!("warm src {FLAGS}")));
        rig.make_cold();
        let build = format!("build src --out out {FLAGS}");
        cold_race("`build`, cold", ctl(&build));
        figure(format_args!("{count}: daemon's peak memory"), rig.daemon_peak());
        rig.remove("out");
        cold_race("`build`, from the cache", ctl(&build));

        let [ninja_idle, idle @ ..] = medians(
            5,
            [
                &mut || ninja::run(&under_ninja),
                &mut || ctl(&build),
                &mut || ctl(&format!("warm src {FLAGS}")),
                &mut || ctl(&format!("{build} --dry-run")),
                &mut || ctl(&format!("{build} --json --list-inputs")),
            ],
        );
        let cases = ["`build`", "`warm`", "`build --dry-run`", "`build` as the library calls it"];
        cases
            .into_iter()
            .zip(idle)
            .for_each(|(case, time)| race(format_args!("{count}: {case}, nothing to do"), time, "ninja", ninja_idle));

        let [snapshot] = medians(5, [&mut || first_snapshot(&rig, FLAGS)]);
        cold_race("`watch`, to its snapshot, from the cache", snapshot);

        let explain = format!("explain {} {FLAGS}", shaders[0].display());
        let verbs = [
            &explain,
            "status",
            "cache export all.bundle",
            "cache verify",
            "cache gc",
            "cache clear",
            "cache import all.bundle",
            "stop",
        ];
        let times = verbs
            .map(|verb| format!("`{}` {}", verb.split(' ').find(|word| *word != "cache").unwrap(), time(ctl(verb))));
        figure(format_args!("{count}: other verbs"), times.join(", "));
    }
}

fn first_snapshot(rig: &Rig, flags: &str) -> Duration {
    let started = Instant::now();
    let mut watch = rig.ctl(&format!("watch src --out out --json {flags}")).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(watch.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap)
        .find(|line| line.starts_with("{\"event\":\"summary\""))
        .unwrap();
    let elapsed = started.elapsed();
    watch.kill().and_then(|()| watch.wait()).unwrap();
    elapsed
}

fn write_matrix(rig: &Rig, values: std::ops::Range<usize>) {
    let values: Vec<_> = values.map(|value| format!("{value}.5")).collect();
    rig.write("src/a.frag", FRAGMENT);
    rig.write(
        "src/shaderd.toml",
        format!("[[group]]\nsources = [\"*\"]\nmatrix.defines.SHININESS = [{}]", values.join(", ")),
    );
}

pub fn variants() {
    let [few, many] = [1000, 10_000].map(|count| {
        let rig = Rig::new();
        write_matrix(&rig, 0..count);
        let time = timed_success(&mut rig.ctl("build src --out out"));
        assert_eq!(rig.counter("misses"), count as u64);
        figure(format_args!("{count} variants, daemon's peak memory"), rig.daemon_peak());
        time
    });
    race("1,000 variants, cold", few, "10,000 variants", many);
}

/// One request in ten is a miss, and the cache is small enough to be evicting.
pub fn soak(requests: usize) {
    const ROUND: usize = 1000;
    let rig = Rig::new().with([("SHADERD_CACHE_SIZE", "20MB")]);
    let rounds = requests / ROUND;
    for round in 1..=rounds {
        let first = round * ROUND / 10;
        write_matrix(&rig, first..first + ROUND - 50);
        timed_success(&mut rig.ctl("warm src"));
        (0..50).for_each(|_| _ = timed_success(&mut rig.call(GLSLC, "src/a.frag -DSHININESS=1.0 -o a.spv")));
        if round % (rounds / 5).max(1) == 0 {
            let status = rig.status();
            let workers =
                status["worker_pids"].as_array().unwrap().iter().map(|pid| megabytes(pid, "VmRSS")).max().unwrap();
            figure(
                format_args!("After {} requests", round * ROUND),
                format_args!("daemon {} MB, largest worker {workers} MB", megabytes(&status["pid"], "VmRSS")),
            );
        }
    }
}
