//! The command line, and its help.

use super::diagnostics::Format;
use super::flags::{CompileFlags, one_of};
use clap::{Args, Parser, Subcommand};
use shaderd_protocol::model::Language;
use std::path::PathBuf;

const AFTER_HELP: &str = "\
Exit status: 0 done, 1 a shader failed (for diff: they differ), 2 anything else.

Environment:
  SHADERD_CACHE_DIR     The cache, with its own daemon [default: shaderd in your cache folder]
  SHADERD_CACHE_SIZE    Cap on its size on disk [default: 2GB]
  SHADERD_BASE_DIR      Paths below it are relative in debug information
  SHADERD_JOBS          Workers [default: one a core]
  SHADERD_IDLE_EXIT     Seconds that an idle daemon stays [default: 1800]
  SHADERD_VALIDATE=0    Deliver modules that the validator rejects
  SHADERD_REMOTE        A shared store's URL; read-only unless SHADERD_REMOTE_WRITE=1";

/// Builds WGSL and GLSL shaders through a caching daemon, which starts by itself.
#[derive(Parser)]
#[command(name = "shaderctl", version, after_help = AFTER_HELP, max_term_width = 110)]
pub struct Arguments {
    #[command(subcommand)]
    pub verb: Verb,
    /// Print one JSON object a line
    #[arg(long, global = true, help_heading = "Reporting")]
    json: bool,
    /// How to print diagnostics; `github` also annotates the failing lines in GitHub Actions
    #[arg(long, global = true, value_name = "FORMAT", default_value = "human", help_heading = "Reporting")]
    message_format: Format,
}

impl Arguments {
    pub fn format(&self) -> Format {
        if self.json { Format::Json } else { self.message_format }
    }
}

// Building every verb's flags would be a fifth of a hit.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Build every shader below a folder
    #[command(after_help = "Example: shaderctl build shaders/ -O --emit spirv,msl")]
    Build(Build),
    /// Compile one shader
    #[command(after_help = "Example: shaderctl compile sky.frag -o sky.spv -DFOG=1 --depfile sky.d")]
    Compile(Compile),
    /// Build a folder, then rebuild on every save
    Watch(Watch),
    /// Fill the cache, and write no outputs
    Warm(Warm),
    /// Print a shader's interface as JSON
    Reflect(Inspect),
    /// Print a shader as SPIR-V assembly
    Dis(Inspect),
    /// Say whether two shaders differ in code or in interface, and how
    Diff(Diff),
    /// Show a shader's inputs and key, and why it was last rebuilt
    Explain(Explain),
    /// List a shader's variants and the names of their outputs, for a build system
    Variants(Variants),
    /// Show the daemon's counters and health
    Status,
    /// End the daemon
    Stop,
    /// Write a starter shaderd.toml
    Init {
        #[arg(default_value = ".")]
        folder: PathBuf,
    },
    /// Export, import, check or empty the cache
    #[command(subcommand)]
    Cache(CacheVerb),
    /// Have the daemon keep folders warm with no terminal open
    #[command(subcommand)]
    Project(ProjectVerb),
    /// Run the daemon as a systemd user service
    #[command(subcommand)]
    Service(ServiceVerb),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages into a folder
    #[command(hide = true)]
    ManPages { folder: PathBuf },
}

#[derive(Args)]
pub struct Folder {
    /// The folder of shaders, or the checkout that the commands run in [default: ., or the folder of FILE]
    #[arg(value_name = "DIR")]
    pub path: Option<PathBuf>,
    /// Take the commands that the drop-ins recorded with SHADERD_RECORD, in place of DIR's shaders
    #[arg(long, value_name = "FILE")]
    pub commands: Option<PathBuf>,
    #[command(flatten)]
    pub flags: CompileFlags,
}

#[derive(Args)]
pub struct Build {
    /// Where a/b.frag becomes a/b.frag.spv [default: DIR/shaders-out]. With --commands, a folder outside DIR that they may write in
    #[arg(long, short)]
    pub out: Option<PathBuf>,
    /// List the jobs, and compile and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Also report every file and folder that the build rests on
    #[arg(long)]
    pub list_inputs: bool,
    #[command(flatten)]
    pub folder: Folder,
}

#[derive(Args)]
pub struct Watch {
    /// Where a/b.frag becomes a/b.frag.spv [default: DIR/shaders-out]. With --commands, a folder outside DIR that they may write in
    #[arg(long, short)]
    pub out: Option<PathBuf>,
    /// Write no files, and print the socket's own JSON events, which carry the outputs
    #[arg(long)]
    pub bytes: bool,
    /// End when standard input closes, as when the program that started this one ends
    #[arg(long)]
    pub until_stdin_closes: bool,
    #[command(flatten)]
    pub folder: Folder,
}

#[derive(Args)]
pub struct Warm {
    /// Take only the Ith of N even shares of the jobs
    #[arg(long, value_name = "I/N", value_parser = shard)]
    pub shard: Option<(usize, usize)>,
    #[command(flatten)]
    pub folder: Folder,
}

#[derive(Args)]
pub struct Compile {
    /// The source, or - for standard input
    pub file: PathBuf,
    /// The output, or - for standard output. With several outputs, each takes its own extension
    #[arg(short, long = "out", value_name = "OUT")]
    pub output: PathBuf,
    /// Write the output's dependencies there, for Make or Ninja
    #[arg(long, value_name = "FILE")]
    pub depfile: Option<PathBuf>,
    /// With --emit c alone, name the array after this path: sky/dome.frag gives sky_dome_frag_spv [default: the output's name]
    #[arg(long, value_name = "PATH")]
    pub embed_as: Option<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Reading {
    /// One of the variants that shaderd.toml declares for the shader
    #[arg(long, value_name = "NAME")]
    pub variant: Option<String>,
    /// The source's language, where its name does not say
    #[arg(long, value_parser = one_of(Language::ALL, Language::name))]
    pub language: Option<Language>,
    #[command(flatten)]
    pub flags: CompileFlags,
}

#[derive(Args)]
pub struct Inspect {
    /// A source, .spv or .spvasm file, or - for standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Diff {
    /// The earlier source, .spv or .spvasm file
    pub a: PathBuf,
    /// The later one
    pub b: PathBuf,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Explain {
    /// The shader. Give the flags that it was built with
    pub file: PathBuf,
    /// Only this one of its variants
    #[arg(long, value_name = "NAME")]
    pub variant: Option<String>,
    #[command(flatten)]
    pub flags: CompileFlags,
}

#[derive(Args)]
pub struct Variants {
    /// The shader, which need not exist yet
    pub file: PathBuf,
    /// Name the outputs as if the shader had this path below the folder being built [default: its name]
    #[arg(long = "as", value_name = "PATH")]
    pub name: Option<PathBuf>,
    #[command(flatten)]
    pub flags: CompileFlags,
}

#[derive(Subcommand)]
pub enum CacheVerb {
    /// Write the cache to a bundle
    Export {
        /// The bundle, or - for standard output
        file: PathBuf,
        /// Only the entries that a build of this folder uses
        #[arg(long, value_name = "DIR")]
        project: Option<PathBuf>,
        #[command(flatten)]
        flags: Box<CompileFlags>,
    },
    /// Add a bundle's entries to the cache
    Import {
        /// The bundle, or - for standard input
        file: PathBuf,
    },
    /// Give back wasted space, and evict down to the cap
    Gc,
    /// Check every entry, and remove the damaged
    Verify,
    /// Remove every entry
    Clear,
}

#[derive(Subcommand)]
pub enum ProjectVerb {
    /// Keep a folder warm for builds with these flags, or a recording's outputs up to date
    Add {
        /// A folder outside DIR that the commands may write in
        #[arg(long, short, requires = "commands")]
        out: Option<PathBuf>,
        #[command(flatten)]
        folder: Box<Folder>,
    },
    /// Stop keeping a folder or a recording warm
    Remove {
        #[arg(default_value = ".", value_name = "DIR")]
        folder: PathBuf,
    },
    /// List the folders that are kept warm
    List,
}

#[derive(Clone, Copy, Subcommand)]
pub enum ServiceVerb {
    /// Write the user units for this installation and cache, and start them
    Install,
    /// Stop the units, and remove them
    Uninstall,
}

/// Gives the share counted from 0. CI systems count from 0 or from 1, so 0 and N are the same share.
fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text
        .split_once('/')
        .and_then(|(index, count)| Some((index.parse::<usize>().ok()?, count.parse::<usize>().ok()?)));
    let (index, count) =
        numbers.filter(|&(index, count)| count > 0 && index <= count).ok_or("write it as 1/4, 2/4, 3/4 or 4/4")?;
    Ok((index.checked_sub(1).unwrap_or(count - 1), count))
}
