//! What `status` shows of a shared store.

use serde::{Deserialize, Serialize};

use super::RemoteError;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RemoteStatus {
    /// Without secrets.
    pub url: String,
    pub write: bool,
    pub state: RemoteState,
    pub traffic: Traffic,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RemoteState {
    /// No request has finished yet.
    Untried,
    Working,
    CannotRead(RemoteError),
    CannotWrite(RemoteError),
}

impl std::fmt::Display for RemoteState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Untried => write!(f, "no answer yet"),
            Self::Working => write!(f, "working"),
            Self::CannotRead(error) => write!(f, "cannot be read: {error}"),
            Self::CannotWrite(error) => write!(f, "cannot be written: {error}"),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    pub requests: u64,
    pub bytes_downloaded: u64,
    pub bytes_uploaded: u64,
}

impl std::ops::AddAssign for Traffic {
    fn add_assign(&mut self, other: Self) {
        self.requests += other.requests;
        self.bytes_downloaded += other.bytes_downloaded;
        self.bytes_uploaded += other.bytes_uploaded;
    }
}
