//! The `shaderctl` program.

mod app;
mod arguments;
mod build;
mod cache;
mod compile;
mod diagnostics;
mod explain;
mod flags;
mod inspect;
mod live_view;
mod project;
mod report;
mod service;
mod status;
mod variants;
mod watch;

use crate::socket::Client;
use app::{App, Success};
use arguments::{Arguments, Verb};
use clap::{CommandFactory, Parser};
use report::Reporter;
use shaderd_builder::{Error, Result};
use shaderd_config::{PROJECT_FILE, STARTER_PROJECT};
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

/// `identity` is the compiler's.
pub fn main(identity: &'static str) -> ExitCode {
    let arguments = Arguments::parse_from(flags::respelled(std::env::args_os()));
    let format = arguments.format();
    let run = || {
        let mut app = App { client: Client::new(identity)?, report: Reporter::new(format) };
        app.client.notices = Some(Vec::new());
        let success = app.run(arguments.verb);
        app.report.flush()?;
        app.client.notices.take().into_iter().flatten().try_for_each(|notice| app.report.notice(&notice))?;
        app.report.flush()?;
        success
    };
    match run() {
        Ok(success) => ExitCode::from(u8::from(!success)),
        // Whoever read our output has what it wanted.
        Err(Error::Stdout(error)) if error.kind() == std::io::ErrorKind::BrokenPipe => ExitCode::from(2),
        Err(error) => {
            diagnostics::fatal(&error, format);
            ExitCode::from(2)
        }
    }
}

impl App {
    fn run(&mut self, verb: Verb) -> Result<Success> {
        match verb {
            Verb::Build(arguments) => return self.build(arguments),
            Verb::Compile(arguments) => return self.compile(arguments),
            Verb::Warm(arguments) => return self.warm(arguments),
            Verb::Reflect(arguments) => return self.reflect(arguments),
            Verb::Dis(arguments) => return self.disassemble(arguments),
            Verb::Diff(arguments) => return self.diff(arguments),
            Verb::Watch(arguments) => self.watch(arguments)?,
            Verb::Explain(arguments) => self.explain(arguments)?,
            Verb::Variants(arguments) => self.variants(arguments)?,
            Verb::Status => self.status()?,
            Verb::Stop => {
                let stopped = self.client.stop_daemon()?;
                let text = if stopped { "stopped" } else { "no daemon was running" };
                self.report.result(&serde_json::json!({ "stopped": stopped }), text)?;
            }
            Verb::Init { folder } => self.init(&folder)?,
            Verb::Cache(verb) => self.cache(verb)?,
            Verb::Project(verb) => self.project(verb)?,
            Verb::Service(verb) => self.service(verb)?,
            Verb::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "shaderctl", &mut script);
                self.report.stdout.write_all(&script)?;
            }
            Verb::ManPages { folder } => {
                clap_mangen::generate_to(Arguments::command(), &folder).map_err(Error::file("write to", &folder))?
            }
        }
        Ok(true)
    }

    fn init(&mut self, folder: &Path) -> Result<()> {
        let path = folder.join(PROJECT_FILE);
        if path.exists() {
            return Err(format!("{} exists already; edit it, or delete it first", path.display()).into());
        }
        let write = || std::fs::File::create_new(&path)?.write_all(STARTER_PROJECT.as_bytes());
        std::fs::create_dir_all(folder).and_then(|()| write()).map_err(Error::file("create", &path))?;
        self.report
            .result(&serde_json::json!({ "created": path.to_string_lossy() }), format_args!("wrote {}", path.display()))
    }
}
