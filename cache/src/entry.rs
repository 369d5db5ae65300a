//! What a key can hold.

use crate::Key;

/// The most values that one key's set keeps.
pub(crate) const SET_CAPACITY: usize = 16;

/// The numbers are part of every format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Set = 2,
    Blob = 3,
    /// Evictable, and never leaves this machine.
    Private = 4,
    /// Outlives eviction and clearing, and never leaves this machine.
    Local = 5,
}

impl Kind {
    pub fn from_byte(byte: u8) -> Option<Self> {
        [Self::Set, Self::Blob, Self::Private, Self::Local].into_iter().find(|kind| *kind as u8 == byte)
    }

    /// Whether entries of this kind may be exported and uploaded.
    pub fn travels(self) -> bool {
        matches!(self, Self::Set | Self::Blob)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub key: Key,
    pub kind: Kind,
    pub bytes: Vec<u8>,
}

/// The values in an encoded set, newest first. Each is preceded by its length.
pub(crate) fn members(mut set: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (length, rest) = set.split_first_chunk()?;
        let (member, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        set = rest;
        Some(member)
    })
}

/// Encodes the first distinct values of `newest_first` that fit in a set.
pub(crate) fn encode_set<'a>(newest_first: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut set = Vec::new();
    for value in newest_first {
        if members(&set).count() == SET_CAPACITY {
            break;
        }
        if members(&set).all(|member| member != value) {
            set.extend((value.len() as u32).to_le_bytes());
            set.extend(value);
        }
    }
    set
}
