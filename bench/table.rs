use std::fmt::Display;
use std::time::Duration;

pub fn heading() {
    println!("| Case | shaderd | Against | Its time | Its time / ours |\n|---|---|---|---|---|");
}

pub fn race(case: impl Display, ours: Duration, peer: impl Display, theirs: Duration) {
    println!("| {case} | {} | {peer} | {} | {:.2} |", time(ours), time(theirs), theirs.div_duration_f64(ours));
}

pub fn figure(case: impl Display, value: impl Display) {
    println!("| {case} | {value} | | | |");
}

pub fn time(duration: Duration) -> String {
    match duration.as_secs_f64() {
        seconds @ 1.0.. => format!("{seconds:.2} s"),
        seconds @ 0.1.. => format!("{:.0} ms", seconds * 1e3),
        seconds => format!("{:.2} ms", seconds * 1e3),
    }
}

pub fn percentile(times: &mut [Duration], percent: usize) -> Duration {
    times.sort();
    times[times.len() * percent / 100]
}

/// The median of each contender, which take turns so that a change in the machine's load meets them all.
pub fn medians<const N: usize>(runs: usize, mut contenders: [&mut dyn FnMut() -> Duration; N]) -> [Duration; N] {
    let mut times = [(); N].map(|()| Vec::new());
    for _ in 0..runs {
        contenders.iter_mut().zip(&mut times).for_each(|(contender, times)| times.push(contender()));
    }
    times.map(|mut times| percentile(&mut times, 50))
}
