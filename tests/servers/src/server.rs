//! Starts a server from `PATH` in a temporary folder, and ends it on drop.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;

const USER: &str = "builder";
/// Every server demands it, and no output may show it.
pub const PASSWORD: &str = "never-show-this";
const BUCKET: &str = "shaders";
const START_DEADLINE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `minio`
    S3,
    /// `nginx`, with the dav-ext module
    WebDav,
    /// `redis-server`
    Redis,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::S3, Self::WebDav, Self::Redis];
}

pub struct Server {
    kind: Kind,
    port: u16,
    tls_port: Option<u16>,
    process: Child,
    dir: TempDir,
}

impl Server {
    /// Returns once an empty store answers.
    pub fn start(kind: Kind) -> Self {
        Self::launch(kind, false, &[])
    }

    /// Three Redis servers that share the keys between them. Any one's URL serves.
    pub fn start_cluster() -> [Self; 3] {
        let nodes = [(); 3].map(|()| {
            let bus = free_port().to_string();
            (Self::launch(Kind::Redis, false, &["--cluster-enabled", "yes", "--cluster-port", &bus]), bus)
        });
        for ((node, _), slots) in nodes.iter().zip(["0 5000", "5001 11000", "11001 16383"]) {
            node.redis(&format!("CLUSTER ADDSLOTSRANGE {slots}"));
            node.redis(&format!("CLUSTER MEET 127.0.0.1 {} {}", nodes[0].0.port, nodes[0].1));
        }
        let started = Instant::now();
        while !nodes.iter().all(|(node, _)| node.redis("CLUSTER INFO").contains("cluster_state:ok")) {
            assert!(started.elapsed() < START_DEADLINE, "the cluster did not form");
            thread::sleep(Duration::from_millis(20));
        }
        nodes.map(|(node, _)| node)
    }

    /// Runs a command through `redis-cli`.
    pub fn redis(&self, command: &str) -> String {
        let mut client = Command::new("redis-cli");
        client
            .args(["-h", "127.0.0.1", "-p", &self.port.to_string()])
            .args(command.split(' '))
            .env("REDISCLI_AUTH", PASSWORD);
        String::from_utf8(client.output().expect("redis-cli").stdout).unwrap()
    }

    /// As [`Server::start`], but its URL and credentials lead to TLS, with a certificate that `openssl` makes.
    pub fn start_with_tls(kind: Kind) -> Self {
        assert_ne!(kind, Kind::S3, "minio cannot serve the plain port on which readiness is checked as well");
        Self::launch(kind, true, &[])
    }

    fn launch(kind: Kind, tls: bool, arguments: &[&str]) -> Self {
        let mut log = String::new();
        // Another process may take the port between our finding it free and the server binding it.
        for _ in 0..3 {
            let dir = TempDir::new().unwrap();
            let (port, tls_port) = (free_port(), tls.then(free_port));
            if tls {
                make_certificate(dir.path());
            }
            let mut command = match kind {
                Kind::S3 => minio(dir.path(), port),
                Kind::WebDav => nginx(dir.path(), port, tls_port),
                Kind::Redis => redis(port, tls_port),
            };
            let output = File::create(dir.path().join("log")).unwrap();
            command
                .args(arguments)
                .current_dir(&dir)
                .stdin(Stdio::null())
                .stdout(output.try_clone().unwrap())
                .stderr(output);
            let process = command.spawn().unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program()));
            let mut server = Self { kind, port, tls_port, process, dir };
            if server.await_ready() {
                return server;
            }
            log = fs::read_to_string(server.dir.path().join("log")).unwrap();
        }
        panic!("the {kind:?} server did not start:\n{log}");
    }

    pub fn port(&self) -> u16 {
        self.tls_port.unwrap_or(self.port)
    }

    /// The value for `SHADERD_REMOTE`.
    pub fn url(&self) -> String {
        self.url_through(self.port())
    }

    /// The URL of this store behind a [`Proxy`](crate::Proxy) on `port`.
    pub fn url_through(&self, port: u16) -> String {
        let secure = if self.tls_port.is_some() { "s" } else { "" };
        match self.kind {
            Kind::S3 => format!("s3://{BUCKET}/team/cache?endpoint=http://127.0.0.1:{port}"),
            Kind::WebDav => format!("http{secure}://127.0.0.1:{port}/team/cache"),
            Kind::Redis => format!("redis{secure}://127.0.0.1:{port}"),
        }
    }

    /// The environment variables that let a client in.
    pub fn credentials(&self) -> BTreeMap<String, String> {
        self.credentials_with(PASSWORD)
    }

    pub fn credentials_with(&self, password: &str) -> BTreeMap<String, String> {
        let pairs: &[_] = match self.kind {
            Kind::S3 => &[("AWS_ACCESS_KEY_ID", USER), ("AWS_SECRET_ACCESS_KEY", password)],
            Kind::WebDav => &[("SHADERD_REMOTE_USER", USER), ("SHADERD_REMOTE_PASSWORD", password)],
            Kind::Redis => &[("SHADERD_REMOTE_PASSWORD", password)],
        };
        let certificate = self.dir.path().join("certificate.pem").display().to_string();
        let trust = self.tls_port.map(|_| ("SHADERD_REMOTE_CA_FILE", certificate.as_str()));
        pairs.iter().chain(&trust).map(|(name, value)| (name.to_string(), value.to_string())).collect()
    }

    /// Ends the server as a crash would.
    pub fn kill(&mut self) {
        // Both fail only if it has already ended.
        let _ = (self.process.kill(), self.process.wait());
    }

    fn await_ready(&mut self) -> bool {
        let started = Instant::now();
        while started.elapsed() < START_DEADLINE && self.process.try_wait().unwrap().is_none() {
            if self.answers().unwrap_or(false) {
                return true;
            }
            thread::sleep(Duration::from_millis(10));
        }
        false
    }

    /// Being asked for credentials shows that it is past starting up.
    fn answers(&self) -> std::io::Result<bool> {
        let (request, refusal) = match self.kind {
            Kind::S3 => (format!("GET /{BUCKET}/ HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n"), " 403"),
            Kind::WebDav => ("GET / HTTP/1.0\r\n\r\n".into(), " 401"),
            Kind::Redis => ("PING\r\n".into(), "NOAUTH"),
        };
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port))?;
        stream.set_read_timeout(Some(Duration::from_secs(5)))?;
        stream.write_all(request.as_bytes())?;
        let mut reply = [0; 12];
        stream.read_exact(&mut reply)?;
        Ok(String::from_utf8_lossy(&reply).contains(refusal))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Never the same twice: two of minio would share a port without complaint, and each get some of the requests.
fn free_port() -> u16 {
    static GIVEN: Mutex<BTreeSet<u16>> = Mutex::new(BTreeSet::new());
    let any = || TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
    std::iter::repeat_with(any).find(|&port| GIVEN.lock().unwrap().insert(port)).unwrap()
}

fn make_certificate(dir: &Path) {
    let arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out certificate.pem \
        -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    let made = Command::new("openssl").args(arguments.split(' ')).current_dir(dir).output().expect("openssl");
    assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
}

fn minio(dir: &Path, port: u16) -> Command {
    // A folder at the top of its drive is a bucket.
    fs::create_dir_all(dir.join("data").join(BUCKET)).unwrap();
    let mut command = Command::new("minio");
    command.args(["server", "data", "--quiet", "--certs-dir", "certs", "--address", &format!("127.0.0.1:{port}")]);
    command.envs([("MINIO_ROOT_USER", USER), ("MINIO_ROOT_PASSWORD", PASSWORD)]).env("HOME", dir);
    command.envs(["MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"].map(|name| (name, "off")));
    command
}

fn redis(port: u16, tls_port: Option<u16>) -> Command {
    let mut command = Command::new("redis-server");
    command.args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", "", "--requirepass", PASSWORD]);
    if let Some(port) = tls_port {
        command.args(["--tls-port", &port.to_string(), "--tls-auth-clients", "no"]);
        command.args(["--tls-cert-file", "certificate.pem", "--tls-key-file", "key.pem"]);
    }
    command
}

fn nginx(dir: &Path, port: u16, tls_port: Option<u16>) -> Command {
    fs::create_dir(dir.join("data")).unwrap();
    fs::write(dir.join("users"), format!("{USER}:{{PLAIN}}{PASSWORD}\n")).unwrap();
    let module = dav_ext_module().map(|path| format!("load_module {};", path.display())).unwrap_or_default();
    // Otherwise nginx, when root starts it, hands its temporary folders to another user.
    let user = if rustix::process::geteuid().is_root() { "user root;" } else { "" };
    let temporary =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|name| format!("{name}_temp_path {name};"));
    let temporary = temporary.join(" ");
    let tls = tls_port.map_or(String::new(), |port| {
        format!("listen 127.0.0.1:{port} ssl; ssl_certificate certificate.pem; ssl_certificate_key key.pem;")
    });
    let config = format!(
        "{module} {user}
        daemon off; master_process off; pid nginx.pid; error_log stderr;
        events {{}}
        http {{
            access_log off; client_max_body_size 0; {temporary}
            server {{
                listen 127.0.0.1:{port}; {tls} root data;
                auth_basic shaders; auth_basic_user_file users;
                dav_methods PUT DELETE MKCOL; dav_ext_methods PROPFIND;
            }}
        }}"
    );
    fs::write(dir.join("nginx.conf"), config).unwrap();
    let mut command = Command::new("nginx");
    command.arg("-p").arg(dir).args(["-c", "nginx.conf", "-e", "stderr"]);
    command
}

/// `None` where the module is built in.
fn dav_ext_module() -> Option<PathBuf> {
    let build = String::from_utf8(Command::new("nginx").arg("-V").output().ok()?.stderr).ok()?;
    let modules = build.split_whitespace().find_map(|option| option.strip_prefix("--modules-path="))?;
    Some(Path::new(modules).join("ngx_http_dav_ext_module.so")).filter(|path| path.exists())
}
