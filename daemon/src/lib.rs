//! The `shaderd` program: the daemon, and the workers that it starts.
//!
//! Imports point one way: `server`, `watch`, `engine`, `pool`.

mod engine;
mod log;
mod pool;
mod server;
mod threads;
mod tools;
mod watch;
mod worker;

use clap::Parser;
use std::process::ExitCode;

/// The shader build daemon.
///
/// Its clients start it when they need it. Run it yourself to keep it in the foreground, with its
/// log on standard error. It reads the same SHADERD_* variables and settings file as shaderctl.
#[derive(Parser)]
#[command(name = "shaderd", version)]
pub struct Arguments {
    /// Serve the listening socket on standard input, holding the lock on standard output
    #[arg(long, hide = true)]
    on_demand: bool,
    /// Serve the one connection on standard input
    #[arg(long, hide = true)]
    one_off: bool,
    /// Compile for the daemon on standard input
    #[arg(long, hide = true)]
    worker: bool,
    /// Load a SPIRV-Tools library and print its version
    #[arg(long, hide = true)]
    library_version: Option<std::path::PathBuf>,
}

/// `identity` is the compiler's.
pub fn main(identity: &'static str) -> ExitCode {
    let arguments = Arguments::parse();
    let result = match arguments {
        Arguments { worker: true, .. } => worker::run().map(|()| ExitCode::SUCCESS),
        Arguments { library_version: Some(path), .. } => {
            worker::print_library_version(&path).map(|()| ExitCode::SUCCESS)
        }
        Arguments { on_demand: true, .. } => server::run(server::Start::OnDemand, identity),
        Arguments { one_off: true, .. } => server::run(server::Start::OneOff, identity),
        _ => server::run(server::Start::Foreground, identity),
    };
    result.inspect_err(|error| log::error(error)).unwrap_or(ExitCode::from(2))
}
