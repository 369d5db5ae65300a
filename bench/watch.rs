use crate::rig::{Rig, cpu_time, timed_success};
use crate::scale::Copies;
use crate::single::FRAGMENT;
use crate::table::{figure, medians, percentile, race};
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, Instant};

const SAVES: usize = 300;
const IDLE: Duration = Duration::from_secs(10);

pub fn run(copies: &Copies) {
    for &count in &copies.counts {
        let rig = Rig::new();
        copies.write(&rig, count - 1);
        let save = |number: usize| rig.write("src/live.frag", FRAGMENT.replace("SHININESS", &format!("{number}.5")));
        save(0);
        let [glslc] = medians(11, [&mut || timed_success(&mut rig.call("glslc", "src/live.frag -o live.spv"))]);
        // The bytes are what the library passes on.
        for (name, flags) in [("`watch --json`", "--json"), ("`watch --bytes`", "--bytes")] {
            let mut watch =
                rig.ctl(&format!("watch src --target-env=vulkan1.2 {flags}")).stdout(Stdio::piped()).spawn().unwrap();
            let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines().map(Result::unwrap);
            let mut await_batch = || lines.find(|line| line.starts_with("{\"event\":\"summary\"")).unwrap();
            await_batch();
            let first = rig.counter("misses") as usize + 1;
            let time_save = |number| {
                // People do not save back to back, and a machine at rest is slower to wake.
                std::thread::sleep(Duration::from_millis(20));
                let started = Instant::now();
                save(number);
                assert!(await_batch().contains("\"compiled\":1,"));
                started.elapsed()
            };
            std::thread::sleep(Duration::from_secs(1));
            let mut times: Vec<_> = (first..first + SAVES).map(time_save).collect();
            race(format_args!("{name}, {count} shaders, median"), percentile(&mut times, 50), "one glslc run", glslc);
            race(
                format_args!("{name}, {count} shaders, 99th percentile"),
                percentile(&mut times, 99),
                "one glslc run",
                glslc,
            );

            if flags == "--json" {
                let status = rig.status();
                let pids: Vec<_> = [&status["pid"], &watch.id().into()]
                    .into_iter()
                    .chain(status["worker_pids"].as_array().unwrap())
                    .cloned()
                    .collect();
                std::thread::sleep(Duration::from_secs(3));
                let before: Duration = pids.iter().map(cpu_time).sum();
                std::thread::sleep(IDLE);
                let used = pids.iter().map(cpu_time).sum::<Duration>().saturating_sub(before);
                figure(
                    format_args!("Idle watch, {count} shaders"),
                    format_args!("{:.4}% of a core", used.div_duration_f64(IDLE) * 100.0),
                );
            }
            watch.kill().and_then(|()| watch.wait()).unwrap();
        }
    }
}
