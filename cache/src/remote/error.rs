//! What can go wrong with a shared store.
//!
//! Invariant: no message quotes a URL, a header or a server's reply, since any of them may hold a secret.

use std::io::{self, ErrorKind};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RemoteError {
    #[error("its settings are wrong: {0}")]
    Settings(String),
    #[error("access was refused: {0}")]
    Refused(String),
    #[error("it did not answer in time")]
    TimedOut,
    #[error("it cannot be reached: {0}")]
    Unreachable(String),
    /// Worth asking again in a moment.
    #[error("it is overloaded or starting up ({0})")]
    Busy(String),
    #[error("it answered with {0}")]
    Server(String),
    #[error("it sent damaged data")]
    Damaged,
    #[error("it holds an entry over the limit for one cache entry")]
    TooLarge,
    #[error("{0} results were too large to upload or left the local cache first; raise the cache's size")]
    NotUploaded(u64),
}

impl From<io::Error> for RemoteError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::TimedOut | ErrorKind::WouldBlock => Self::TimedOut,
            ErrorKind::PermissionDenied => Self::Refused("check the folder's permissions".into()),
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Self::Server("an error: it is full".into()),
            _ => match error.get_ref().and_then(|cause| cause.downcast_ref::<rustls::Error>()) {
                Some(tls) => Self::Unreachable(tls.to_string()),
                None => Self::Unreachable(error.kind().to_string()),
            },
        }
    }
}
