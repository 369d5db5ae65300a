//! Redis or Valkey: `redis://host:port/database`. An object is a string, and a folder that is listed is a set.

use parking_lot::Mutex;
use redis::{Client, Connection, ErrorKind, FromRedisValue, IntoConnectionInfo, Pipeline, RedisError, TlsCertificates};
use url::Url;

use super::{Backend, CONNECT_TIMEOUT, STALL_TIMEOUT};
use crate::remote::layout;
use crate::remote::{RemoteError, RemoteSettings};

pub struct Redis {
    client: Client,
    idle: Mutex<Vec<Connection>>,
}

impl Redis {
    pub fn new(url: &Url, settings: &RemoteSettings) -> Result<Self, RemoteError> {
        let wrong = |_| RemoteError::Settings("expected redis://HOST:PORT/NUMBER, and PEM in any CA file".into());
        let info = url.as_str().into_connection_info().map_err(wrong)?;
        // Naming the library would cost each connection a round trip.
        let mut login = info.redis_settings().clone().set_skip_set_lib_name();
        let (user, password) = settings.login(url);
        if let Some(user) = user {
            login = login.set_username(user);
        }
        if let Some(password) = password {
            login = login.set_password(password);
        }
        let info =
            info.set_redis_settings(login).set_tcp_settings(redis::io::tcp::TcpSettings::default().set_nodelay(true));
        let client = match url.scheme() {
            "rediss" => Client::build_with_tls(
                info,
                TlsCertificates { client_tls: None, root_cert: settings.root_certificates()? },
            ),
            _ => Client::open(info),
        };
        Ok(Self { client: client.map_err(wrong)?, idle: Mutex::default() })
    }

    fn query<T: FromRedisValue>(&self, commands: &Pipeline) -> Result<T, RemoteError> {
        let idle = self.idle.lock().pop();
        let mut connection = idle.map_or_else(|| self.connect(), Ok)?;
        let result = commands.query(&mut connection);
        match result {
            Ok(_) => self.idle.lock().push(connection),
            // Whatever closed this connection has probably closed the others.
            Err(_) => self.idle.lock().clear(),
        }
        Ok(result?)
    }

    fn connect(&self) -> Result<Connection, RedisError> {
        let connection = self.client.get_connection_with_timeout(CONNECT_TIMEOUT)?;
        connection.set_read_timeout(Some(STALL_TIMEOUT))?;
        connection.set_write_timeout(Some(STALL_TIMEOUT))?;
        Ok(connection)
    }
}

fn redis_key(folder: &str, name: &str) -> String {
    format!("shaderd/{folder}/{name}")
}

impl Backend for Redis {
    fn get(&self, folder: &str, name: &str, limit: u64) -> Result<Option<Vec<u8>>, RemoteError> {
        // The range includes its end, and is empty for an absent key. No object of ours is empty.
        let (bytes,): (Vec<u8>,) =
            self.query(redis::pipe().cmd("GETRANGE").arg((redis_key(folder, name), 0, limit)))?;
        if bytes.len() as u64 > limit { Err(RemoteError::TooLarge) } else { Ok((!bytes.is_empty()).then_some(bytes)) }
    }

    fn put(&self, folder: &str, name: &str, bytes: &[u8]) -> Result<(), RemoteError> {
        let mut commands = redis::pipe();
        commands.cmd("SET").arg(redis_key(folder, name)).arg(bytes);
        if layout::is_listed(folder) {
            commands.atomic().cmd("SADD").arg((redis_key(folder, ""), name));
        }
        self.query(&commands)
    }

    fn delete(&self, folder: &str, name: &str) -> Result<(), RemoteError> {
        self.query(redis::pipe().cmd("SREM").arg((redis_key(folder, ""), name)).cmd("DEL").arg(redis_key(folder, name)))
    }

    fn list(&self, folder: &str) -> Result<Vec<String>, RemoteError> {
        self.query(redis::pipe().cmd("SMEMBERS").arg(redis_key(folder, ""))).map(|(names,)| names)
    }
}

impl From<RedisError> for RemoteError {
    fn from(error: RedisError) -> Self {
        if error.is_timeout() {
            return Self::TimedOut;
        }
        if error.is_io_error() {
            let cause = if error.is_connection_refusal() { "connection refused" } else { "the connection failed" };
            return Self::Unreachable(cause.into());
        }
        if error.kind() == ErrorKind::AuthenticationFailed {
            return Self::Refused;
        }
        let errors = error.into_server_errors();
        match errors.as_deref().and_then(<[_]>::first).map(|(_, error)| error.code()) {
            Some("NOAUTH" | "NOPERM" | "WRONGPASS" | "READONLY") => Self::Refused,
            Some("OOM") => Self::Server("an error: it is out of memory".into()),
            Some(_) => Self::Server("a Redis error".into()),
            None => Self::Damaged,
        }
    }
}
