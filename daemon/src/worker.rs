//! The inside of a worker process. It reads no file: the daemon answers every look-up.

use crate::pool::wire::{Answer, Order, Report};
use shaderd_compiler::{Checkpoint, Host, Library, Release, Runner, Tool};
use shaderd_platform::socket::Stream;
use shaderd_platform::{inherited, process};
use shaderd_protocol::model::{Emit, Lookup, SourceFile, Sources};
use shaderd_protocol::{Diff, WirePath, frame};
use std::collections::BTreeMap;
use std::io::{self, BufReader, Write};
use std::process::{Command, Stdio};

/// The compilers recurse as deep as the source nests.
const STACK_BYTES: usize = 256 << 20;

pub fn run() -> io::Result<()> {
    process::die_with_parent()?;
    process::allow_huge_pages(true);
    // The front ends turn their libraries' panics into diagnostics; any other ends this process, and is reported.
    std::panic::set_hook(Box::new(|_| {}));
    let socket = BufReader::with_capacity(1 << 16, process::inherited_connection()?);
    let daemon = Daemon { socket, library: None, programs: BTreeMap::new() };
    // Under `ulimit -v` the whole stack counts, used or not.
    let stack_bytes = inherited::memory_limit().map_or(STACK_BYTES, |limit| STACK_BYTES.min(limit as usize / 16));
    let served = std::thread::Builder::new().stack_size(stack_bytes).spawn(|| serve(daemon))?.join();
    served.unwrap_or_else(|panic| {
        let reason = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(io::Error::other(format!("a worker failed: {}", reason.unwrap_or("a panic"))))
    })
}

/// Lets the daemon try a library without loading it.
pub fn print_library_version(path: &std::path::Path) -> io::Result<()> {
    writeln!(io::stdout(), "{}", Library::load(path).map_err(io::Error::other)?.version())
}

fn serve(mut daemon: Daemon) -> io::Result<()> {
    while let Ok(order) = frame::read(&mut daemon.socket, u64::MAX) {
        let report = match order {
            Order::Compile(request) => Report::Compiled(shaderd_compiler::compile(&request, &mut daemon)),
            Order::Diff(a, b) => Report::Diffed(diff(&a, &b).map_err(|error| error.to_string())),
            Order::Prepare(dialect) => {
                dialect.prepare();
                Report::Prepared
            }
        };
        frame::write(daemon.socket.get_mut(), &report)?;
    }
    Ok(())
}

fn diff(a: &[u8], b: &[u8]) -> Result<Diff, shaderd_reflect::Error> {
    shaderd_reflect::diff(&shaderd_reflect::words(a)?, &shaderd_reflect::words(b)?)
}

struct Daemon {
    socket: BufReader<Stream>,
    /// The daemon never names a second one.
    library: Option<&'static Library>,
    programs: BTreeMap<Tool, WirePath>,
}

impl Daemon {
    fn ask(&mut self, question: Report) -> Answer {
        let answer =
            frame::write(self.socket.get_mut(), &question).and_then(|()| frame::read(&mut self.socket, u64::MAX));
        // With the daemon gone there is nobody to tell.
        answer.unwrap_or_else(|_| std::process::exit(0))
    }
}

impl Sources for Daemon {
    fn find(&mut self, lookup: Lookup) -> Result<Option<SourceFile>, String> {
        let Answer::File(found) = self.ask(Report::Find(lookup)) else { unreachable!("an answer to another question") };
        Ok(found?.map(|(id, name, bytes)| SourceFile { id, name, text: shaderd_compiler::decode(&bytes).into() }))
    }
}

impl Host for Daemon {
    fn knows(&mut self, checkpoint: Checkpoint, digest: [u8; 32]) -> bool {
        matches!(self.ask(Report::Reached(checkpoint, digest)), Answer::Stop(true))
    }

    fn find_tool(&mut self, tool: Tool) -> Result<Option<(Release, Runner)>, String> {
        let Answer::Tool(choice) = self.ask(Report::NeedsTool(tool)) else {
            unreachable!("an answer to another question")
        };
        let Some(found) = choice? else { return Ok(None) };
        if !found.is_library {
            self.programs.insert(tool, found.path);
            return Ok(Some((found.release, Runner::Program)));
        }
        // It loaded a moment ago. If it has changed since, the job goes on as after a crash, and is not cached.
        let load =
            || Library::load(&found.path).ok().filter(|library| Release::in_text(&library.version()) == found.release);
        let library =
            *self.library.get_or_insert_with(|| load().unwrap_or_else(|| panic!("{} changed", found.path.display())));
        Ok(Some((found.release, Runner::Library(library))))
    }

    fn run_tool(&mut self, tool: Tool, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
        let program = &self.programs[&tool];
        let mut command = Command::new(&**program);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let output = command.spawn().and_then(|mut child| {
            // Each of these tools reads all its input before it writes. One that stops early says why.
            let _ = child.stdin.take().expect("piped").write_all(input);
            child.wait_with_output()
        });
        // A tool that could not run, or was killed, gave no verdict, and none may be cached.
        let output = output.ok().filter(|output| output.status.code().is_some());
        let output = output.unwrap_or_else(|| panic!("{} did not run to its end", program.display()));
        if output.status.success() {
            Ok(output.stdout)
        } else {
            Err(String::from_utf8_lossy(&output.stderr).into_owned())
        }
    }

    fn may_make(&mut self, target: Emit) -> bool {
        matches!(self.ask(Report::Making(target)), Answer::Stop(false))
    }
}
