use crate::ninja::{self, Step, made, shell};
use crate::rig::{FarStore, GLSLANG, GLSLC, Rig, cpu_time, find, timed_success};
use crate::table::{figure, race};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(clap::Args)]
pub struct Race {
    /// The recording. Its folder is the root, which is copied and never changed
    file: PathBuf,
    /// Also time a rebuild after replacing the first OLD in FILE, which is relative to the root
    #[arg(long, num_args = 3, value_names = ["FILE", "OLD", "NEW"])]
    edit: Vec<String>,
    /// Also time a cold build with only the bundled SPIRV-Tools
    #[arg(long)]
    bundled_tools: bool,
    /// Also time one worker against all
    #[arg(long)]
    one_worker: bool,
    /// Also time a new machine with a warm shared store this many milliseconds away
    #[arg(long, value_name = "MS")]
    remote: Vec<u64>,
}

#[derive(Deserialize, Serialize)]
pub struct Recorded {
    version: u32,
    pub tool: String,
    pub dir: String,
    pub args: Vec<String>,
}

/// Gives the rig a copy of the recording's folder, as `root`, and its commands, each of which writes `out/N.spv`.
pub fn copy_recording(file: &Path, rig: &Rig) -> Vec<Recorded> {
    let (root, copy) = (file.canonicalize().unwrap().parent().unwrap().to_owned(), rig.path("root"));
    assert!(rig.command("cp").arg("-r").args([&root, &copy]).status().unwrap().success());
    let expand = |text: &str| {
        text.split("$$").map(|part| part.replace("${root}", copy.to_str().unwrap())).collect::<Vec<_>>().join("$")
    };
    let command = |(number, line): (usize, &str)| {
        let recorded: Recorded = serde_json::from_str(line).unwrap();
        let (dir, output) = (expand(&recorded.dir), rig.path(format!("out/{number}.spv")));
        let mut args: Vec<_> = recorded.args.iter().map(|word| expand(word)).collect();
        assert!(args.contains(&"-o".to_owned()), "a command with no -o: {line}");
        for place in 1..args.len() {
            match &*args[place - 1] {
                "-o" => args[place] = output.display().to_string(),
                "-MF" | "--depfile" => args[place] = format!("{}.d", output.display()),
                _ => {}
            }
        }
        std::fs::create_dir_all(&dir).unwrap();
        Recorded { dir, args, ..recorded }
    };
    std::fs::read_to_string(file).unwrap().lines().enumerate().map(command).collect()
}

impl Race {
    /// Gives the rig a copy of the root, and a build of it with ours or the real compilers.
    fn prepare(&self, rig: Rig, [glslc, glslang]: [&str; 2]) -> Rig {
        let step = |(number, Recorded { tool, dir, args, .. }): (usize, Recorded)| {
            let program = find(if tool == "glslc" { glslc } else { glslang });
            let line = shell([program.to_str().unwrap()].into_iter().chain(args.iter().map(String::as_str)));
            Step {
                input: "build.ninja".into(),
                output: format!("out/{number}.spv"),
                command: format!("cd {} && exec {line}", shell([&*dir])),
                has_depfile: false,
            }
        };
        ninja::write(&rig, copy_recording(&self.file, &rig).into_iter().enumerate().map(step));
        rig
    }

    fn ours(&self, rig: Rig) -> (Rig, Duration) {
        let rig = self.prepare(rig.with_tools(), [GLSLC, GLSLANG]);
        let cold = ninja::run(&rig);
        (rig, cold)
    }

    pub fn run(&self) {
        let peer = self.prepare(Rig::new(), ["glslc", "glslangValidator"]);
        let peer_cold = ninja::run(&peer);
        let report = |case: &str, rig: &Rig, time| {
            race(case, time, "ninja, real compiler", peer_cold);
            let (ours, theirs) = (made(rig, "spv"), made(&peer, "spv"));
            let module = |rig: &Rig, number| std::fs::read(rig.path(format!("out/{number}.spv"))).ok();
            // With -g none are equal, since each rig has a root of its own and debug information records it.
            let same = (0..theirs).filter(|number| module(rig, *number) == module(&peer, *number)).count();
            figure("Modules with the peer's bytes", same);
            figure(
                "Modules made",
                format_args!(
                    "{ours} (peer: {theirs}), {} unchecked, {} unoptimised",
                    rig.counter("unchecked"),
                    rig.counter("unoptimized")
                ),
            );
        };
        let (rig, cold) = self.ours(Rig::new());
        report("Drop-in under ninja, cold", &rig, cold);
        figure("Daemon's peak memory", rig.daemon_peak());
        race("Drop-in under ninja, all from the cache", ninja::run_from_clean(&rig), "ninja, real compiler", peer_cold);

        if let [file, old, new] = &self.edit[..] {
            // Every command is run again on both sides, as after an edit to a header that all include.
            let [ours, theirs] = [&rig, &peer].map(|rig| {
                let path = Path::new("root").join(file);
                let text = std::fs::read_to_string(rig.path(&path)).unwrap();
                assert!(text.contains(old), "{file} does not hold `{old}`");
                rig.write(path, text.replacen(old, new, 1));
                ninja::run_from_clean(rig)
            });
            race("After the edit", ours, "ninja, real compiler", theirs);
        }
        if self.bundled_tools {
            let (rig, cold) = self.ours(Rig::new().with([("SHADERD_SPIRV_TOOLS", "bundled")]));
            report("Cold, with the bundled SPIRV-Tools", &rig, cold);
        }
        if self.one_worker {
            let alone = self.ours(Rig::new().with([("SHADERD_JOBS", "1")])).1;
            race("Drop-in under ninja, cold, all workers", cold, "one worker", alone);
            // Without ninja and its processes, which have a core to themselves beside one worker.
            let warm = |rig: &Rig| {
                let file = self.file.canonicalize().unwrap();
                timed_success(rig.ctl("warm --commands").arg(&file).arg(file.parent().unwrap()))
            };
            let (all, one) = (Rig::new().with_tools(), Rig::new().with_tools().with([("SHADERD_JOBS", "1")]));
            race("`warm --commands`, cold, all workers", warm(&all), "one worker", warm(&one));
            let status = all.status();
            let (daemon, workers): (_, Duration) =
                (cpu_time(&status["pid"]), status["worker_pids"].as_array().unwrap().iter().map(cpu_time).sum());
            figure(
                "Serial share, at most: the daemon's part of the CPU time",
                format_args!("{:.1}%", daemon.div_duration_f64(daemon + workers) * 100.0),
            );
        }
        for &round_trip in &self.remote {
            let store = FarStore::start(round_trip);
            self.ours(store.rig(true));
            let (fresh, time) = self.ours(store.rig(false));
            race(
                format_args!("Cold, shared store {round_trip} ms away, warm ({} compiled)", fresh.counter("misses")),
                time,
                "our cold build",
                cold,
            );
        }
    }
}
