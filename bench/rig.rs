//! A scratch folder with a cache and a daemon of its own.

use serde_json::Value;
use shaderd_servers::{Fault, Kind, Proxy, Server};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

pub const SHADERCTL: &str = env!("CARGO_BIN_EXE_shaderctl");
pub const GLSLC: &str = env!("CARGO_BIN_EXE_shaderd-glslc");
pub const GLSLANG: &str = env!("CARGO_BIN_EXE_shaderd-glslang");

pub struct Rig {
    folder: TempDir,
    variables: Vec<(String, OsString)>,
}

impl Rig {
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), variables: Vec::new() }
    }

    pub fn with<V: Into<OsString>>(mut self, variables: impl IntoIterator<Item = (impl Into<String>, V)>) -> Self {
        self.variables.extend(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
        self
    }

    /// Lets shaderd see the user's `PATH`, and any newer SPIRV-Tools on it.
    pub fn with_tools(self) -> Self {
        self.with([("PATH", std::env::var_os("PATH").unwrap())])
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, text: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(&path).parent().unwrap()).unwrap();
        std::fs::write(self.path(path), text).unwrap();
    }

    pub fn remove(&self, folder: &str) {
        let _ = std::fs::remove_dir_all(self.path(folder));
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(find(program));
        command.current_dir(self.folder.path()).env_clear().env("HOME", self.folder.path()).env("PATH", "/nonexistent");
        command.env("SHADERD_CACHE_DIR", self.path("cache")).envs(self.variables.iter().cloned()).stdin(Stdio::null());
        command
    }

    /// `arguments` are split at spaces.
    pub fn call(&self, program: &str, arguments: &str) -> Command {
        let mut command = self.command(program);
        command.args(arguments.split_whitespace());
        command
    }

    pub fn ctl(&self, arguments: &str) -> Command {
        self.call(SHADERCTL, arguments)
    }

    pub fn status(&self) -> Value {
        serde_json::from_slice(&self.ctl("status --json").output().unwrap().stdout).unwrap()
    }

    pub fn counter(&self, name: &str) -> u64 {
        self.status()["counters"][name].as_u64().unwrap()
    }

    pub fn daemon_peak(&self) -> String {
        format!("{} MB", megabytes(&self.status()["pid"], "VmHWM"))
    }

    /// Leaves no daemon and no cache.
    pub fn make_cold(&self) {
        timed(&mut self.ctl("stop"));
        self.remove("cache");
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        let _ = self.ctl("stop").output();
    }
}

pub fn find(program: impl AsRef<OsStr>) -> PathBuf {
    let folders = std::env::var_os("PATH").unwrap();
    let found = std::env::split_paths(&folders).map(|folder| folder.join(program.as_ref())).find(|path| path.is_file());
    found.unwrap_or_else(|| panic!("this race needs {} on PATH", program.as_ref().display()))
}

/// Status 1 passes, since a real folder has shaders that fail, and `diff` has differences.
pub fn timed(command: &mut Command) -> Duration {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let started = Instant::now();
    let status = command.status().unwrap();
    let elapsed = started.elapsed();
    assert!(matches!(status.code(), Some(0 | 1)), "{command:?}: {status}");
    elapsed
}

/// For a command whose failure would be quick, and so look good.
pub fn timed_success(command: &mut Command) -> Duration {
    let started = Instant::now();
    assert!(command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().success(), "{command:?}");
    started.elapsed()
}

pub fn megabytes(pid: &Value, field: &str) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() * 1024 / 1_000_000
}

pub fn cpu_time(pid: &Value) -> Duration {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
    let nanos = |text: String| text.split(' ').next().unwrap().parse::<u64>().unwrap();
    Duration::from_nanos(
        threads.map(|thread| nanos(std::fs::read_to_string(thread.path().join("schedstat")).unwrap())).sum(),
    )
}

/// An empty Redis, some milliseconds away.
pub struct FarStore {
    server: Server,
    pub proxy: Proxy,
}

impl FarStore {
    pub fn start(round_trip: u64) -> Self {
        let server = Server::start(Kind::Redis);
        Self { proxy: Proxy::start(server.port(), Fault::Delayed(Duration::from_millis(round_trip))), server }
    }

    pub fn rig(&self, writes: bool) -> Rig {
        let settings = [
            ("SHADERD_REMOTE", self.server.url_through(self.proxy.port())),
            ("SHADERD_REMOTE_WRITE", u8::from(writes).to_string()),
        ];
        Rig::new().with(settings).with(self.server.credentials())
    }
}
