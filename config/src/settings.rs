//! The user's own settings: the environment, over `shaderd/config.toml`.
//!
//! Each key in the file has a variable of the same name: `cache-size` is `SHADERD_CACHE_SIZE`.

use crate::document::{Document, Error};
use crate::layer::Scalar;
use serde::Deserialize;
use shaderd_platform::{DaemonPaths, fallback_cache_dir};
use shaderd_protocol::{Limits, Pin, RemoteSettings, RequestSettings, ToolSettings, VERSION, WirePath};
use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;
use toml::Spanned;

const KEYS: [&str; 18] = [
    "cache-dir",
    "cache-size",
    "jobs",
    "idle-exit",
    "validate",
    "spirv-tools",
    "remote",
    "remote-write",
    "remote-instance-metadata",
    "max-source-size",
    "max-include-depth",
    "max-variants",
    "max-job-time",
    "max-job-memory",
    "max-message-size",
    "max-entry-size",
    "record",
    "base-dir",
];

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub cache_dir: PathBuf,
    pub idle_exit: Duration,
    /// `SHADERD_VALIDATE`, which outranks a project's own choice.
    pub validate_by_environment: Option<bool>,
    /// The file to which the drop-ins add each command.
    pub record: Option<PathBuf>,
    /// Whether uploads were asked for, even with no store to take them.
    pub wants_uploads: bool,
    pub request: RequestSettings,
}

impl Settings {
    pub const DEFAULT_CACHE_BYTES: u64 = 2_000_000_000;

    pub fn load() -> Result<Self, Error> {
        let source = Source::load()?;
        let defaults = Limits::default();
        let limits = Limits {
            source_bytes: source.get("max-source-size", size)?.unwrap_or(defaults.source_bytes),
            include_depth: source.get("max-include-depth", count)?.unwrap_or(defaults.include_depth),
            variants: source.get("max-variants", count)?.map_or(defaults.variants, |count| count as u64),
            job_seconds: source.get("max-job-time", seconds)?.map_or(defaults.job_seconds, |time| time.as_secs_f64()),
            job_memory_bytes: source.get("max-job-memory", size)?.unwrap_or(defaults.job_memory_bytes),
            message_bytes: source.get("max-message-size", size)?.unwrap_or(defaults.message_bytes),
            entry_bytes: source.get("max-entry-size", size)?.unwrap_or(defaults.entry_bytes),
        };
        let validate = source.get("validate", switch)?;
        let validate_by_environment = validate.filter(|_| source.variables.contains_key("validate"));
        let cargo_home =
            env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(dirs::home_dir()?.join(".cargo")));
        let request = RequestSettings {
            limits,
            search_path: env::var_os("PATH").unwrap_or_default().into(),
            cargo_home: cargo_home.map(Into::into),
            tools: source.tools()?,
            base_dirs: source.base_dirs(),
            remote: source.remote()?,
            skips_validation: validate == Some(false) && validate_by_environment.is_none(),
            workers: source.get("jobs", count)?,
            cache_bytes: source.get("cache-size", size)?,
        };
        let cache_dir = source.path("cache-dir").or_else(|| Some(dirs::cache_dir()?.join("shaderd")));
        let cache_dir = cache_dir.unwrap_or_else(fallback_cache_dir);
        Ok(Self {
            cache_dir: std::path::absolute(&cache_dir).map_err(|error| Error::new(&cache_dir, error))?,
            idle_exit: source.get("idle-exit", seconds)?.unwrap_or(Duration::from_secs(1800)),
            validate_by_environment,
            record: source.path("record"),
            wants_uploads: source.get("remote-write", switch)?.unwrap_or(false),
            request,
        })
    }

    /// Whether to validate where no project has a say.
    pub fn validate(&self) -> bool {
        self.validate_by_environment.unwrap_or(!self.request.skips_validation)
    }

    /// `identity` is the compiler's.
    pub fn daemon_paths(&self, identity: &str) -> DaemonPaths {
        DaemonPaths::new(&self.cache_dir, format!("{identity}-{VERSION}"))
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected text, a number, true or false")]
enum Value {
    Scalar(Scalar),
    Table(BTreeMap<String, Scalar>),
}

#[derive(Default)]
struct Source {
    variables: BTreeMap<&'static str, std::ffi::OsString>,
    document: Document,
    file: BTreeMap<Spanned<String>, Value>,
}

impl Source {
    fn load() -> Result<Self, Error> {
        let mut source = Self::default();
        for key in KEYS {
            source
                .variables
                .extend(env::var_os(variable(key)).filter(|value| !value.is_empty()).map(|value| (key, value)));
        }
        let Some(path) = dirs::config_dir().map(|folder| folder.join("shaderd/config.toml")) else { return Ok(source) };
        // A home folder that is out of reach, as under another user's id, holds no settings.
        let Some(document) =
            Document::read(&path).or_else(|error| if path.exists() { Err(error) } else { Ok(None) })?
        else {
            return Ok(source);
        };
        // The file may hold credentials, so errors never quote it.
        source.file = document.parse().map_err(without_source_line)?;
        source.document = document;
        let known = || KEYS.into_iter().chain(["version", "credentials"]);
        if let Some(key) = source.file.keys().find(|key| known().all(|name| name != key.get_ref())) {
            let error = source.document.error(key.span(), format!("unknown key `{}`", key.get_ref()));
            return Err(without_source_line(error).suggesting(key.get_ref(), known()));
        }
        Ok(source)
    }

    fn get<T>(&self, key: &str, parse: fn(&str) -> Result<T, &'static str>) -> Result<Option<T>, Error> {
        if let Some(value) = self.variables.get(key) {
            let value = value.to_string_lossy();
            let wrong = |expected| Error::new(Path::new(&variable(key)), format_args!("`{value}` is not {expected}"));
            return parse(value.trim()).map(Some).map_err(wrong);
        }
        let Some((name, value)) = self.file.get_key_value(key) else { return Ok(None) };
        let text = if let Value::Scalar(scalar) = value { scalar.to_string() } else { String::new() };
        parse(&text)
            .map(Some)
            .map_err(|expected| self.document.error(name.span(), format_args!("`{key}` must be {expected}")))
    }

    fn path(&self, key: &str) -> Option<PathBuf> {
        if let Some(value) = self.variables.get(key) {
            return Some(value.into());
        }
        let Value::Scalar(Scalar::Text(text)) = self.file.get(key)? else { return None };
        match text.strip_prefix("~/") {
            Some(below_home) => Some(dirs::home_dir()?.join(below_home)),
            None => Some(self.document.path.with_file_name(text)),
        }
    }

    fn base_dirs(&self) -> Vec<WirePath> {
        let spellings = |base: PathBuf| [std::path::absolute(&base), base.canonicalize()];
        self.path("base-dir").into_iter().flat_map(spellings).flatten().map(Into::into).collect()
    }

    fn tools(&self) -> Result<ToolSettings, Error> {
        let own = env::current_exe().ok().and_then(|program| Some(program.parent()?.to_owned()));
        let sdk = env::var_os("VULKAN_SDK").map(|sdk| Path::new(&sdk).join("bin"));
        let is_release = |text: &str| text.contains('.') && text.trim_start_matches('v').parse::<f32>().is_ok();
        let pin = match self.get("spirv-tools", |text| Ok(text.to_owned()))?.filter(|text| !text.is_empty()) {
            Some(text) if text == "bundled" => Some(Pin::Bundled),
            Some(text) if is_release(&text) => Some(Pin::Release(text)),
            // The daemon has another working folder.
            Some(_) => {
                self.path("spirv-tools").and_then(|path| Some(Pin::Path(std::path::absolute(path).ok()?.into())))
            }
            None => None,
        };
        Ok(ToolSettings { installations: own.into_iter().chain(sdk).map(Into::into).collect(), pin })
    }

    fn remote(&self) -> Result<Option<RemoteSettings>, Error> {
        let Some(url) = self.get("remote", |url| Ok(url.to_owned()))?.filter(|url| !url.is_empty()) else {
            return Ok(None);
        };
        let mut credentials = match self.file.get("credentials") {
            Some(Value::Table(table)) => {
                table.iter().map(|(name, value)| (name.to_uppercase(), value.to_string())).collect()
            }
            _ => BTreeMap::new(),
        };
        let variables =
            env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let is_for_the_store = |name: &str| {
            ["AWS_", "SHADERD_REMOTE_", "SSL_CERT_"].iter().any(|prefix| name.starts_with(prefix))
                || name.to_uppercase().ends_with("_PROXY")
                || name == "HOME"
        };
        credentials.extend(variables.filter(|(name, value)| is_for_the_store(name) && !value.is_empty()));
        let names_path = |name: &str| ["_FILE", "_DIR", "_BUNDLE"].iter().any(|end| name.ends_with(end));
        for (_, path) in credentials.iter_mut().filter(|(name, path)| names_path(name) && !path.starts_with('~')) {
            // The daemon has another working folder.
            *path =
                std::path::absolute(&path).map_err(|error| Error::new(Path::new(path), error))?.display().to_string();
        }
        Ok(Some(RemoteSettings {
            url,
            write: self.get("remote-write", switch)?.unwrap_or(false),
            credentials,
            instance_metadata: self.get("remote-instance-metadata", switch)?.unwrap_or(false),
        }))
    }
}

fn without_source_line(mut error: Error) -> Error {
    error.0.source_line = None;
    error
}

fn variable(key: &str) -> String {
    format!("SHADERD_{}", key.to_ascii_uppercase().replace('-', "_"))
}

fn size(text: &str) -> Result<u64, &'static str> {
    text.parse::<bytesize::ByteSize>().map(|size| size.0).map_err(|_| "a size such as 500MB or 4GiB")
}

fn count(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|&count| count > 0).ok_or("a whole number above 0")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or("a number of seconds")
}

fn switch(text: &str) -> Result<bool, &'static str> {
    match text {
        "1" | "true" => Ok(true),
        "0" | "false" => Ok(false),
        _ => Err("1, 0, true or false"),
    }
}
