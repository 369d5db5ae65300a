//! Redis or Valkey, alone or as a cluster: `redis://host:port/database`.
//!
//! An object is a string, and a folder that is listed is a set. Each command has one key, as a cluster needs.

use std::sync::atomic::{AtomicBool, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use redis::cluster::{ClusterClient, ClusterConnection};
use redis::io::tcp::TcpSettings;
use redis::{
    Client, Cmd, Connection, ErrorKind, FromRedisValue, IntoConnectionInfo, RedisError, RedisResult, TlsCertificates,
    Value, cmd,
};
use url::Url;

use super::{Backend, CONNECT_TIMEOUT, STALL_TIMEOUT, roots};
use crate::remote::{RemoteError, RemoteSettings, layout};

pub struct Redis {
    /// Without the login, which travels with each connection's first command and so costs no round trip.
    server: Client,
    login: Option<Cmd>,
    database: i64,
    idle: Mutex<Vec<Connection>>,
    /// Set once the server has sent us to another.
    is_cluster: AtomicBool,
    cluster: ClusterClient,
    idle_in_cluster: Mutex<Vec<ClusterConnection>>,
}

impl Redis {
    pub fn new(url: &Url, settings: &RemoteSettings) -> Result<Self, RemoteError> {
        let wrong = |_| RemoteError::Settings("expected redis://HOST:PORT/NUMBER".into());
        let given = url.as_str().into_connection_info().map_err(wrong)?;
        let database = given.redis_settings().db();
        let tcp = TcpSettings::default().set_nodelay(true);
        // Naming the library would cost each connection a round trip.
        let bare = redis::RedisConnectionInfo::default().set_skip_set_lib_name();
        let address = given.set_redis_settings(bare).set_tcp_settings(tcp.clone());

        let mut cluster = ClusterClient::builder([address.clone()]).tcp_settings(tcp).retries(3);
        cluster = cluster
            .connection_timeout(CONNECT_TIMEOUT)
            .response_timeout(STALL_TIMEOUT)
            .max_retry_wait(200)
            .min_retry_wait(10);
        let (user, password) = settings.login(url);
        let login = password.as_ref().map(|password| cmd("AUTH").arg(&user).arg(password).clone());
        if let Some(user) = user {
            cluster = cluster.username(user);
        }
        if let Some(password) = password {
            cluster = cluster.password(password);
        }
        let server = if url.scheme() == "rediss" {
            let certificates = TlsCertificates { client_tls: None, root_cert: Some(roots_as_pem(settings)?) };
            cluster = cluster.certs(certificates.clone());
            Client::build_with_tls(address, certificates)
        } else {
            Client::open(address)
        };
        Ok(Self {
            server: server.map_err(wrong)?,
            login,
            database,
            idle: Mutex::default(),
            is_cluster: AtomicBool::new(false),
            cluster: cluster.build().map_err(wrong)?,
            idle_in_cluster: Mutex::default(),
        })
    }

    fn query<T: FromRedisValue>(&self, name: &str, arguments: impl redis::ToRedisArgs) -> Result<T, RemoteError> {
        let command = cmd(name).arg(arguments).clone();
        let mut reply = None;
        if !self.is_cluster.load(Ordering::Relaxed) {
            reply = self.ask_server(name, &command)?;
        }
        let reply = match reply {
            Some(reply) => reply,
            None => {
                self.is_cluster.store(true, Ordering::Relaxed);
                self.ask_cluster(&command).map_err(|error| explain(name, &error))?
            }
        };
        T::from_redis_value(reply).map_err(|_| RemoteError::Damaged)
    }

    /// `None` if the key belongs to another server of a cluster.
    fn ask_server(&self, name: &str, command: &Cmd) -> Result<Option<Value>, RemoteError> {
        let idle = self.idle.lock().pop();
        let mut batch = Vec::new();
        let mut connection = match idle {
            Some(connection) => connection,
            None => {
                let mut connection = self.connect().map_err(|error| explain(name, &error))?;
                batch.extend(self.login.clone().map(|login| ("AUTH", login)));
                if self.database != 0 {
                    // Answered first, or a refusal would leave the command to run in database 0.
                    batch.push(("SELECT", cmd("SELECT").arg(self.database).clone()));
                    exchange(&mut connection, std::mem::take(&mut batch))?;
                }
                connection
            }
        };
        batch.push((name, command.clone()));
        let reply = exchange(&mut connection, batch);
        match reply {
            Ok(_) => self.idle.lock().push(connection),
            // Whatever closed this connection has probably closed the others.
            Err(_) => self.idle.lock().clear(),
        }
        reply
    }

    fn connect(&self) -> RedisResult<Connection> {
        let connection = self.server.get_connection_with_timeout(CONNECT_TIMEOUT)?;
        connection.set_read_timeout(Some(STALL_TIMEOUT))?;
        connection.set_write_timeout(Some(STALL_TIMEOUT))?;
        Ok(connection)
    }

    fn ask_cluster(&self, command: &Cmd) -> RedisResult<Value> {
        let idle = self.idle_in_cluster.lock().pop();
        let mut connection = idle.map_or_else(|| self.cluster.get_connection(), Ok)?;
        connection.set_read_timeout(Some(STALL_TIMEOUT))?;
        connection.set_write_timeout(Some(STALL_TIMEOUT))?;
        command.query(&mut connection).inspect(|_| self.idle_in_cluster.lock().push(connection))
    }
}

/// Sends named commands in one round trip, and gives the reply to the last. `None` for a redirection.
fn exchange(connection: &mut Connection, commands: Vec<(&str, Cmd)>) -> Result<Option<Value>, RemoteError> {
    let packed: Vec<u8> = commands.iter().flat_map(|(_, command)| command.get_packed_command()).collect();
    connection.send_packed_command(&packed).map_err(|error| explain("", &error))?;
    let mut last = None;
    for (name, _) in commands {
        last = match connection.recv_response().and_then(Value::extract_error) {
            Ok(reply) => Some(reply),
            Err(error) if error.redirect_node().is_some() => None,
            Err(error) => return Err(explain(name, &error)),
        };
    }
    Ok(last)
}

fn explain(command: &str, error: &RedisError) -> RemoteError {
    let refused = |why: &str| RemoteError::Refused(why.into());
    match error.code() {
        _ if error.is_timeout() => RemoteError::TimedOut,
        _ if error.is_connection_refusal() => RemoteError::Unreachable("connection refused".into()),
        _ if error.is_io_error() => RemoteError::Unreachable(match std::error::Error::source(error) {
            Some(cause) => cause.to_string(),
            None => "the connection failed".into(),
        }),
        _ if error.kind() == ErrorKind::AuthenticationFailed => refused("the user or password is wrong"),
        Some("WRONGPASS") => refused("the user or password is wrong"),
        Some("NOAUTH") => refused("it wants a password"),
        Some("NOPERM") => refused(&format!("the user lacks the right to {command}, or to keys below shaderd/")),
        Some("READONLY") => refused("it is a read-only replica"),
        Some("OOM") => RemoteError::Server("an error: it is out of memory".into()),
        Some(code @ ("LOADING" | "BUSY" | "TRYAGAIN" | "CLUSTERDOWN" | "MASTERDOWN")) => RemoteError::Busy(code.into()),
        Some(_) if command == "AUTH" => RemoteError::Settings("a password was given, and it takes none".into()),
        Some(_) if command == "SELECT" => RemoteError::Settings("it has no such database; a cluster has only 0".into()),
        Some(_) => RemoteError::Server(format!("an error to {command}")),
        None if error.kind() == ErrorKind::Parse => RemoteError::Server("something other than Redis's protocol".into()),
        None => RemoteError::Unreachable(error.category().into()),
    }
}

fn roots_as_pem(settings: &RemoteSettings) -> Result<Vec<u8>, RemoteError> {
    let pem =
        |root| format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", BASE64_STANDARD.encode(root));
    Ok(roots::trusted(settings)?.into_iter().map(pem).collect::<String>().into_bytes())
}

fn redis_key(folder: &str, name: &str) -> String {
    format!("shaderd/{folder}/{name}")
}

impl Backend for Redis {
    fn get(&self, folder: &str, name: &str, limit: u64) -> Result<Option<Vec<u8>>, RemoteError> {
        // The range includes its end, and is empty for an absent key. No object of ours is empty.
        let bytes: Vec<u8> = self.query("GETRANGE", (redis_key(folder, name), 0, limit))?;
        if bytes.len() as u64 > limit { Err(RemoteError::TooLarge) } else { Ok((!bytes.is_empty()).then_some(bytes)) }
    }

    fn put(&self, folder: &str, name: &str, bytes: &[u8]) -> Result<(), RemoteError> {
        self.query::<()>("SET", (redis_key(folder, name), bytes))?;
        // Second, so that all that is listed is there.
        if layout::is_listed(folder) { self.query("SADD", (redis_key(folder, ""), name)) } else { Ok(()) }
    }

    fn delete(&self, folder: &str, name: &str) -> Result<(), RemoteError> {
        if layout::is_listed(folder) {
            self.query::<()>("SREM", (redis_key(folder, ""), name))?;
        }
        self.query("DEL", redis_key(folder, name))
    }

    fn list(&self, folder: &str) -> Result<Vec<String>, RemoteError> {
        self.query("SMEMBERS", redis_key(folder, ""))
    }
}
