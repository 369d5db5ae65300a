//! Requests and their replies. Each request gets one reply unless it says otherwise.

use crate::{BuildSpec, ByteBuf, Diff, Job, JobResult, Message, RequestSettings, WirePath};
use serde::{Deserialize, Serialize};
use shaderd_platform::files::FileId;

/// The most of a bundle that one message carries.
pub const CHUNK_BYTES: usize = 256 << 10;

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Comes first, and again to start afresh: until the next one, each file is read once. No reply.
    Begin(Box<Context>),
    /// One [`Reply::Done`] for each job, in any order.
    Compile(Vec<Job>),
    Explain(Vec<Job>),
    Diff(ByteBuf, ByteBuf),
    /// The name and reflection of each of a pipeline's shaders.
    CheckPipeline(Vec<(WirePath, ByteBuf)>),
    Status,
    /// The reply is the connection's end, once the daemon has gone.
    Stop,
    /// A drop-in gave a call to the real compiler.
    HandedOver,
    Cache(CacheRequest),
    /// Part of a bundle, after [`CacheRequest::Import`]. An empty one ends it. No reply.
    Chunk(ByteBuf),
    /// Waits until what this connection's jobs made is in the shared store and on disk.
    FinishUploads,
    Projects(ProjectRequest),
    /// [`Reply::Event`]s follow until the connection ends. The id is the folder's, as the client sees it.
    Watch(Box<BuildSpec>, Option<FileId>),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Context {
    /// The compiler that the client was built with.
    pub identity: String,
    pub working_dir: WirePath,
    pub settings: RequestSettings,
    /// Many jobs will follow, which single compiles and saves may overtake.
    pub bulk: bool,
    /// False for a drop-in, whose standard error must stay empty.
    pub wants_notices: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum CacheRequest {
    /// The entries that these jobs hit, or all. [`Reply::Chunk`]s come before the report.
    Export(Option<Vec<Job>>),
    Import,
    Collect,
    Verify,
    Clear,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ProjectRequest {
    /// With the folder's real path, by which it is known.
    Add(WirePath, Box<BuildSpec>),
    Remove(WirePath),
    List,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    /// The result of the job with this place among those sent since [`Request::Begin`].
    Done(u32, JobResult),
    /// Something that the user should hear once, such as trouble with the shared store. It answers no request.
    Notice(String),
    Explained(Vec<Explanation>),
    Diff(Diff),
    Mismatches(Vec<Message>),
    Status(Box<Status>),
    Chunk(ByteBuf),
    Cache(CacheReport),
    Projects(Vec<ProjectState>),
    Ok,
    Refused(String),
    /// The daemon is of another version than the client.
    OtherVersion,
    /// The JSON of a [`watch::Event`](crate::watch::Event).
    Event(String),
    /// The daemon sees another folder than the client at that path, as from outside a container.
    OtherFiles,
    /// Comes every few seconds while a reply is awaited, so that silence means a fault. It answers no request.
    Alive,
    /// The daemon serves as many clients as it can, and hangs up. While it `is_compiling`, places will come free.
    Busy {
        is_compiling: bool,
    },
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Explanation {
    pub source: WirePath,
    pub variant: String,
    /// A header or library, which `build` passes over.
    pub passed_over: bool,
    pub key: String,
    pub cached: bool,
    /// Each input with the hash of its bytes now.
    pub inputs: Vec<ExplainedInput>,
    pub absent: Vec<WirePath>,
    pub last_rebuild: Option<Rebuild>,
    /// Why the next build cannot reuse that one.
    pub outdated: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ExplainedInput {
    pub path: WirePath,
    pub hash: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rebuild {
    pub unix_time: u64,
    pub reason: String,
}

/// Totals that outlast restarts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Counters {
    pub hits_inputs: u64,
    pub hits_tokens: u64,
    pub hits_unoptimized: u64,
    pub misses: u64,
    pub failed: u64,
    pub crashes: u64,
    pub handed_over: u64,
    pub unchecked: u64,
    pub unoptimized: u64,
    pub remote_hits: u64,
    pub remote_bytes_down: u64,
    pub remote_bytes_up: u64,
    pub compile_micros: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Status {
    pub pid: u32,
    pub version: String,
    pub compiler: String,
    /// The SPIRV-Tools that optimises for this caller, or why none does.
    pub optimizer: String,
    /// `None` for a one-off child.
    pub socket: Option<WirePath>,
    pub uptime_seconds: u64,
    pub workers: usize,
    pub worker_pids: Vec<u32>,
    /// Jobs that are running or waiting for a worker.
    pub active_jobs: usize,
    pub projects: usize,
    pub cache_dir: WirePath,
    pub cache_bytes: u64,
    pub cache_limit_bytes: u64,
    pub cache_problem: Option<String>,
    pub remote: Option<RemoteStatus>,
    pub counters: Counters,
    /// Hits times the mean time of a miss.
    pub seconds_saved: f64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RemoteStatus {
    /// Without credentials.
    pub url: String,
    pub writable: bool,
    /// `working`, `no answer yet`, or what is wrong.
    pub state: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct CacheReport {
    /// Those exported, imported, checked or removed.
    pub entries: u64,
    pub damaged: u64,
    pub cache_bytes: u64,
    pub note: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProjectState {
    pub folder: WirePath,
    /// False until the first build has ended.
    pub warm: bool,
    pub failing: usize,
}
