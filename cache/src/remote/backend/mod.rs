//! The kinds of shared store, each reduced to four blocking calls on named objects.

mod aws;
mod folder;
mod http;
mod redis;
mod roots;
mod s3;
mod webdav;

use std::io::Read;
use std::time::Duration;

use super::{RemoteError, RemoteSettings};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
/// The longest silence within one request.
const STALL_TIMEOUT: Duration = Duration::from_secs(3);

/// Folders are relative paths of plain characters, and names are single components.
pub trait Backend: Send + Sync {
    /// `None` if there is no such object. Stops reading, and fails, past `limit` bytes.
    fn get(&self, folder: &str, name: &str, limit: u64) -> Result<Option<Vec<u8>>, RemoteError>;

    /// Readers see all of the object or none of it.
    fn put(&self, folder: &str, name: &str, bytes: &[u8]) -> Result<(), RemoteError>;

    /// Succeeds if there is no such object.
    fn delete(&self, folder: &str, name: &str) -> Result<(), RemoteError>;

    /// The names in `folder`, perhaps among others that are no objects of ours.
    fn list(&self, folder: &str) -> Result<Vec<String>, RemoteError>;
}

/// Makes no connection yet.
pub fn open(settings: &RemoteSettings) -> Result<Box<dyn Backend>, RemoteError> {
    let url = settings.parsed_url()?;
    Ok(match url.scheme() {
        "file" => Box::new(folder::Folder::new(&url, settings)?),
        "http" | "https" => Box::new(webdav::WebDav::new(url, settings)),
        "redis" | "rediss" => Box::new(redis::Redis::new(&url, settings)?),
        "s3" => Box::new(s3::S3::new(&url, settings)?),
        _ => {
            return Err(RemoteError::Settings("the URL must begin with s3, http, https, redis, rediss or file".into()));
        }
    })
}

fn read_limited(reader: impl Read, limit: u64) -> Result<Vec<u8>, RemoteError> {
    let mut bytes = Vec::new();
    reader.take(limit + 1).read_to_end(&mut bytes).map_err(|error| RemoteError::from(ureq::Error::from(error)))?;
    if bytes.len() as u64 > limit { Err(RemoteError::TooLarge) } else { Ok(bytes) }
}

/// `parts` joined by slashes, with none doubled, leading or trailing.
fn join(parts: &[&str]) -> String {
    parts.iter().flat_map(|part| part.split('/')).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/")
}
