//! A project, a cache and a daemon of each test's own, driven through the real programs.

mod processes;
mod shaders;
mod watching;

pub use processes::*;
pub use shaders::*;
pub use watching::*;

use rustix::process::{Pid, Signal};
use serde_json::Value;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

pub const SHADERCTL: &str = env!("CARGO_BIN_EXE_shaderctl");
pub const SHADERD: &str = env!("CARGO_BIN_EXE_shaderd");
pub const GLSLC: &str = env!("CARGO_BIN_EXE_shaderd-glslc");
/// Only a test that is failing waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub type Edit = fn(&Sandbox);

pub struct Sandbox {
    pub home: TempDir,
    pub root: PathBuf,
    pub cache: PathBuf,
    variables: Vec<(String, OsString)>,
}

impl Sandbox {
    pub fn new() -> Self {
        let home = TempDir::new().unwrap();
        let (root, cache) = (home.path().join("project"), home.path().join("cache"));
        std::fs::create_dir(&root).unwrap();
        Self { home, root, cache, variables: Vec::new() }
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::new();
        files.iter().for_each(|(path, text)| sandbox.write(path, text));
        sandbox
    }

    /// Sets a variable for every later command.
    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.push((name.to_owned(), value.into()));
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.path(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    /// As an editor that saves atomically.
    pub fn save(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let draft = self.path(path).with_file_name(".draft");
        self.write(&draft, bytes);
        std::fs::rename(draft, self.path(path)).unwrap();
    }

    pub fn script(&self, path: &str, body: &str) {
        // Written by a child, since a file that one of our threads has open for writing cannot be run.
        let write = "mkdir -p \"${1%/*}\" && printf '#!/bin/sh\\n%s\\n' \"$2\" > \"$1\" && chmod +x \"$1\"";
        assert!(
            Command::new("sh").args(["-c", write, "sh"]).arg(self.path(path)).arg(body).status().unwrap().success()
        );
    }

    pub fn read(&self, path: impl AsRef<Path>) -> Vec<u8> {
        std::fs::read(self.path(&path)).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
    }

    pub fn text(&self, path: &str) -> String {
        String::from_utf8(self.read(path)).unwrap()
    }

    pub fn exists(&self, path: &str) -> bool {
        self.path(path).exists()
    }

    /// Runs in the project, with none of the environment of whoever runs the tests, and an empty `PATH`.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .env_clear()
            .env("HOME", self.home.path())
            .env("PATH", "/nonexistent")
            .stdin(Stdio::null());
        command.env("SHADERD_CACHE_DIR", &self.cache).envs(self.variables.iter().cloned());
        command
    }

    /// A program from the `PATH` of whoever runs the tests, which it also gets.
    pub fn tool(&self, program: &str) -> Command {
        let mut command = self.command(program);
        command.env("PATH", std::env::var_os("PATH").unwrap());
        command
    }

    /// `shaderctl` with these arguments, which are split at spaces.
    pub fn ctl(&self, arguments: &str) -> Command {
        let mut command = self.command(SHADERCTL);
        command.args(arguments.split_whitespace());
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.ctl(arguments).ran()
    }

    /// A build that must succeed. Gives how many were compiled and how many cached.
    #[track_caller]
    pub fn build(&self, arguments: &str) -> (u64, u64) {
        self.run(&format!("build --json {arguments}")).ok().counts()
    }

    pub fn status(&self) -> Value {
        self.run("status --json").ok().events().remove(0)
    }

    pub fn counter(&self, name: &str) -> u64 {
        self.status()["counters"][name].as_u64().unwrap()
    }

    pub fn daemon_pid(&self) -> u64 {
        self.status()["pid"].as_u64().unwrap()
    }

    pub fn worker_pids(&self) -> Vec<u64> {
        serde_json::from_value(self.status()["worker_pids"].take()).unwrap()
    }

    pub fn wait_for_active_jobs(&self, count: u64) {
        wait_until("the number of active jobs", || self.status()["active_jobs"] == count);
    }

    /// Every file below a folder but the hidden ones, by its path from there.
    pub fn tree(&self, folder: impl AsRef<Path>) -> std::collections::BTreeMap<PathBuf, Vec<u8>> {
        let folder = self.path(folder);
        let entries = walkdir::WalkDir::new(&folder).into_iter().flatten();
        let files = entries
            .filter(|entry| entry.file_type().is_file() && !entry.file_name().as_encoded_bytes().starts_with(b"."));
        files
            .filter_map(|file| {
                Some((file.path().strip_prefix(&folder).unwrap().to_owned(), std::fs::read(file.path()).ok()?))
            })
            .collect()
    }

    /// What a build from an empty cache writes, whether or not every shader compiles.
    pub fn uncached(&self, arguments: &str) -> std::collections::BTreeMap<PathBuf, Vec<u8>> {
        let scratch = TempDir::new().unwrap();
        let mut command = self.ctl(&format!("build {arguments} --out"));
        command
            .arg(scratch.path().join("out"))
            .env("SHADERD_CACHE_DIR", scratch.path().join("cache"))
            .env("SHADERD_IDLE_EXIT", "0");
        let ran = command.env_remove("SHADERD_REMOTE").ran();
        assert!(ran.code <= 1, "{ran:?}");
        self.tree(scratch.path().join("out"))
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let _ = self.ctl("stop").current_dir("/").output();
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub bytes: Vec<u8>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        Self { code: output.status.code().unwrap_or(i32::MAX), bytes: output.stdout, stdout, stderr }
    }
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    /// Each of these is somewhere in what it printed.
    #[track_caller]
    pub fn says(self, texts: &[&str]) -> Self {
        for text in texts {
            assert!(
                self.stdout.contains(text) || self.stderr.contains(text),
                "no `{text}` in:\n{}{}",
                self.stdout,
                self.stderr
            );
        }
        self
    }

    pub fn events(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}")))
            .collect()
    }

    pub fn named(&self, event: &str) -> Vec<Value> {
        self.events().into_iter().filter(|found| found["event"] == event).collect()
    }

    pub fn counts(&self) -> (u64, u64) {
        let summary = self.named("summary").remove(0);
        (summary["compiled"].as_u64().unwrap(), summary["cached"].as_u64().unwrap())
    }
}

pub trait Running {
    fn ran(&mut self) -> Ran;
    fn started(&mut self) -> Background;

    fn fed(&mut self, input: &[u8]) -> Ran;
}

impl Running for Command {
    fn ran(&mut self) -> Ran {
        self.output().unwrap_or_else(|error| panic!("{:?}: {error}", self.get_program())).into()
    }

    fn started(&mut self) -> Background {
        Background(Some(self.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()))
    }

    fn fed(&mut self, input: &[u8]) -> Ran {
        let mut child = self.stdin(Stdio::piped()).started();
        std::io::Write::write_all(&mut child.child().stdin.take().unwrap(), input).unwrap();
        child.finish()
    }
}

/// A child that is killed if the test leaves it running.
pub struct Background(Option<Child>);

impl Background {
    pub fn child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    pub fn pid(&mut self) -> u64 {
        self.child().id().into()
    }

    pub fn finish(mut self) -> Ran {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// For a process that the test's own daemon, or the test, started. It may have ended already.
pub fn signal(pid: u64, signal: Signal) {
    let _ = rustix::process::kill_process(Pid::from_raw(pid as i32).unwrap(), signal);
}

pub fn is_alive(pid: u64) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

#[track_caller]
pub fn wait_for_exit(pid: u64) {
    wait_until("a process to end", || !is_alive(pid));
}

/// How often a seeded test repeats. `SHADERD_TEST_SCALE=10` makes every such test ten times as long.
pub fn rounds(usual: usize) -> usize {
    usual * std::env::var("SHADERD_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap())
}
