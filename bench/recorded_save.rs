use crate::commands::{Recorded, copy_recording};
use crate::rig::{Rig, timed_success};
use crate::table::{figure, medians, percentile, race};
use serde_json::Value;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

const SAVES: usize = 100;

#[derive(clap::Args)]
pub struct Race {
    /// The recording. Its folder is the root, which is copied and never changed
    file: PathBuf,
    /// The shader to save, relative to the root. One command must compile it
    shader: PathBuf,
    /// A literal in its code, such as 0.5, which each save gives further digits
    literal: String,
}

impl Race {
    pub fn run(&self) {
        let rig = Rig::new().with_tools();
        let commands = copy_recording(&self.file, &rig);
        let line = |command: &Recorded| serde_json::to_string(command).unwrap().replace('$', "$$") + "\n";
        rig.write("root/watched.jsonl", commands.iter().map(line).collect::<String>());
        let mut watch =
            rig.ctl("watch --json --commands root/watched.jsonl --out out").stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines().map(Result::unwrap);
        let mut batch =
            || lines.by_ref().take_while(|line| !line.starts_with("{\"event\":\"summary\"")).collect::<Vec<_>>();
        batch();
        std::thread::sleep(Duration::from_secs(1));

        let path = Path::new("root").join(&self.shader);
        let text = std::fs::read_to_string(rig.path(&path)).unwrap();
        assert!(text.contains(&self.literal), "{} does not hold `{}`", self.shader.display(), self.literal);
        let (misses, mut events) = (rig.counter("misses"), Vec::new());
        let time_save = |number: usize| {
            // People do not save back to back, and a machine at rest is slower to wake.
            std::thread::sleep(Duration::from_millis(20));
            let started = Instant::now();
            rig.write(&path, text.replacen(&self.literal, &format!("{}{number:03}", self.literal), 1));
            events = batch();
            started.elapsed()
        };
        let mut times: Vec<_> = (1..=SAVES).map(time_save).collect();
        watch.kill().and_then(|()| watch.wait()).unwrap();
        assert_eq!(rig.counter("misses") - misses, SAVES as u64, "each save must compile one shader");

        let built: Value = serde_json::from_str(&events[0]).unwrap();
        let output = rig.path(built["output"].as_str().expect("the saved shader compiles"));
        let number: usize = output.file_stem().unwrap().to_str().unwrap().parse().unwrap();
        let (ours, Recorded { tool, dir, args, .. }) = (std::fs::read(&output).unwrap(), &commands[number]);
        let program = if tool == "glslc" { "glslc" } else { "glslangValidator" };
        let [real] = medians(11, [&mut || timed_success(rig.command(program).args(args).current_dir(dir))]);
        for (name, percent) in [("median", 50), ("99th percentile", 99)] {
            let case = format!("A save among {} recorded commands, {name}", commands.len());
            race(case, percentile(&mut times, percent), format_args!("one {program} run"), real);
        }
        figure("Its output has the peer's bytes", ours == std::fs::read(&output).unwrap());
    }
}
