//! The command line, and its help.

use super::report::Format;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, Parser, Subcommand, ValueEnum};
use shaderd_protocol::Flags;
use shaderd_protocol::model::{Emit, Optimize, Stage, TargetEnv, TranslationOptions};
use std::path::PathBuf;

const AFTER_HELP: &str = "\
Exit status: 0 done, 1 a shader failed (for diff: they differ), 2 anything else.

Environment:
  SHADERD_CACHE_DIR     The cache, with its own daemon [default: shaderd in your cache folder]
  SHADERD_CACHE_SIZE    Cap on its size on disk [default: 2GB]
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

#[derive(Subcommand)]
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
    /// The folder of shaders. Its shaderd.toml applies, or else the nearest above it
    #[arg(default_value = ".", value_name = "DIR")]
    pub path: PathBuf,
    #[command(flatten)]
    pub flags: CompileFlags,
}

#[derive(Args)]
pub struct Build {
    /// Where a/b.frag becomes a/b.frag.spv [default: DIR/shaders-out]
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
    /// Where a/b.frag becomes a/b.frag.spv [default: DIR/shaders-out]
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
    /// Warm the commands that the drop-ins recorded with SHADERD_RECORD, in the checkout at DIR
    #[arg(long, value_name = "FILE")]
    pub commands: Option<PathBuf>,
    #[command(flatten)]
    pub folder: Folder,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum SourceLanguage {
    Glsl,
    Wgsl,
    Spvasm,
    Spirv,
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
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Reading {
    /// The source's language, where its name does not say
    #[arg(long)]
    pub language: Option<SourceLanguage>,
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
    /// Keep a folder warm for builds with these flags
    Add(Box<Folder>),
    /// Stop keeping a folder warm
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

#[derive(Args, Clone)]
#[command(next_help_heading = "Compile flags")]
pub struct CompileFlags {
    /// Define a GLSL macro or a WESL feature
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = define)]
    defines: Vec<(String, String)>,
    /// Search this folder for includes
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// Optimise: -O for speed, -Os for size, -O0 not at all
    #[arg(short = 'O', value_name = "LEVEL", num_args = 0..=1, require_equals = true, default_missing_value = "", value_parser = level)]
    optimize: Vec<Optimize>,
    /// Add debug information: files, lines and source text
    #[arg(short = 'g', overrides_with = "debug")]
    debug: bool,
    /// The GLSL stage, such as vert, frag or comp, where the file does not say
    #[arg(long)]
    stage: Option<Stage>,
    /// Keep only this entry point
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Give a WGSL `override` its value
    #[arg(long = "override", value_name = "NAME=VALUE", value_parser = assignment)]
    overrides: Vec<(String, String)>,
    /// The environment to compile for [default: vulkan1.1, or what the stage needs]
    #[arg(long, value_name = "ENV", overrides_with = "target_env", value_parser = one_of(TargetEnv::ALL, TargetEnv::name))]
    target_env: Option<TargetEnv>,
    /// What to write, separated by commas [default: spirv]
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = one_of(Emit::ALL, Emit::name))]
    emit: Vec<Emit>,
    #[command(flatten)]
    translation: TranslationFlags,
}

impl TryFrom<CompileFlags> for Flags {
    type Error = String;

    fn try_from(flags: CompileFlags) -> Result<Self, String> {
        let mut checked = TranslationOptions::default();
        flags
            .translation
            .0
            .iter()
            .try_for_each(|(name, value)| checked.set(name, value).map_err(|reason| format!("--{name}: {reason}")))?;
        Ok(Self {
            defines: flags.defines.into_iter().collect(),
            include: flags.include.into_iter().map(Into::into).collect(),
            optimize: flags.optimize.last().copied(),
            debug: flags.debug.then_some(true),
            stage: flags.stage,
            entry: flags.entry,
            overrides: flags.overrides.into_iter().collect(),
            target_env: flags.target_env,
            emit: flags.emit,
            validate: None,
            translation: flags.translation.0,
        })
    }
}

/// One flag for each of [`TranslationOptions::SETTINGS`].
#[derive(Clone)]
struct TranslationFlags(Vec<(String, String)>);

impl Args for TranslationFlags {
    fn augment_args(command: Command) -> Command {
        command.args(TranslationOptions::SETTINGS.iter().map(|&(name, value, help)| {
            let flag = Arg::new(name).long(name).help(help).help_heading("Cross-compiling").action(ArgAction::Append);
            if value.is_empty() { flag.num_args(0).default_missing_value("true") } else { flag.value_name(value) }
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for TranslationFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |&(name, ..): &(&'static str, _, _)| {
            matches.get_many::<String>(name).into_iter().flatten().map(move |value| (name.to_owned(), value.clone()))
        };
        Ok(Self(TranslationOptions::SETTINGS.iter().flat_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

/// clap would take the word after a bare `-O` for its level, so levels are joined to it with `=`.
pub fn with_joined_levels(arguments: std::env::ArgsOs) -> impl Iterator<Item = std::ffi::OsString> {
    arguments.map(|argument| match argument.to_str().and_then(|text| text.strip_prefix("-O")) {
        Some(level) if level.len() == 1 => format!("-O={level}").into(),
        _ => argument,
    })
}

fn one_of<T: Copy + Send + Sync + 'static>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let values = PossibleValuesParser::new(all.iter().map(|&value| name(value)));
    values.map(move |text| *all.iter().find(|&&value| name(value) == text).expect("a possible value"))
}

fn level(text: &str) -> Result<Optimize, &'static str> {
    match text {
        "" => Ok(Optimize::Performance),
        "s" => Ok(Optimize::Size),
        "0" => Ok(Optimize::None),
        _ => Err("the levels are -O, -Os and -O0"),
    }
}

fn define(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').unwrap_or((text, ""));
    if name.is_empty() { Err("a define needs a name") } else { Ok((name.to_owned(), value.to_owned())) }
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.contains('=').then(|| define(text)).unwrap_or(Err("write it as NAME=VALUE"))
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
