//! Races shaderd against its peers, both in one run on the same cores, and prints a Markdown table.

mod commands;
mod folder;
mod ninja;
mod recorded_save;
mod rig;
mod scale;
mod single;
mod table;
mod watch;

use clap::{Parser, Subcommand};
use std::path::PathBuf;

/// The peers (glslc, naga, ninja, ccache, spirv-cross, SPIRV-Tools, redis-server) are found on PATH.
#[derive(Parser)]
#[command(bin_name = "cargo bench --")]
struct Arguments {
    #[command(subcommand)]
    race: Race,
    /// Cargo passes this.
    #[arg(long, hide = true, global = true)]
    bench: bool,
}

#[derive(Subcommand)]
enum Race {
    /// Any folder of GLSL or WGSL shaders, against ninja running glslc or naga
    Folder(folder::Race),
    /// Commands recorded with SHADERD_RECORD, through the drop-ins and the real compilers, under ninja
    Commands(commands::Race),
    /// One hit through each program, against a ccache hit
    Hit,
    /// reflect, dis and diff, against spirv-cross, spirv-dis and spirv-diff
    Inspect { module: PathBuf, other: PathBuf },
    /// From a save to its event, against one glslc run
    Watch(scale::Copies),
    /// From a save to its event in a watched recording, against one run of that shader's real command
    RecordedSave(recorded_save::Race),
    /// Every verb, both drop-ins and the library, on many copies of a folder's shaders
    Scale(scale::Copies),
    /// A matrix of 1,000 variants and one of 10,000
    Variants,
    /// The memory of the daemon and its workers over many requests
    Soak {
        #[arg(default_value_t = 200_000)]
        requests: usize,
    },
}

fn main() {
    let race = Arguments::parse().race;
    table::heading();
    match race {
        Race::Folder(race) => race.run(),
        Race::Commands(race) => race.run(),
        Race::Hit => single::hit(),
        Race::Inspect { module, other } => single::inspect(&module, &other),
        Race::Watch(copies) => watch::run(&copies),
        Race::RecordedSave(race) => race.run(),
        Race::Scale(copies) => scale::run(&copies),
        Race::Variants => scale::variants(),
        Race::Soak { requests } => scale::soak(requests),
    }
}
