//! What a shader binds, in terms that suit both source languages.

use serde::Serialize;
use shaderd_model::SlotKey;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    UniformBuffer,
    ReadOnlyStorageBuffer,
    StorageBuffer,
    AccelerationStructure,
    Texture,
    StorageImage,
    Sampler,
    CombinedSampler,
    /// On Metal, a buffer that holds an array of textures, samplers or buffers.
    ArgumentBuffer,
    /// On Metal, two buffers: an array of textures, then one of samplers.
    ArgumentBufferPair,
    /// On Metal before 3.1, the buffer behind an image, through which its atomic operations go.
    ImageAtomics,
    PushConstants,
    BufferSizes,
    WorkgroupCount,
    FirstVertex,
    DrawIndex,
    /// On Metal, a buffer for multiview or tessellation.
    Added,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    One,
    Array(u32),
    Unbounded,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    pub name: String,
    pub key: SlotKey,
    pub kind: Kind,
    pub count: Count,
}

impl Resource {
    pub fn push_constants(name: &str) -> Self {
        Self::single(name, SlotKey::PushConstants, Kind::PushConstants)
    }

    pub fn single(name: &str, key: SlotKey, kind: Kind) -> Self {
        Self { name: name.to_owned(), key, kind, count: Count::One }
    }

    pub fn set_and_binding(&self) -> Option<(u32, u32)> {
        match self.key {
            SlotKey::Binding { set, binding } => Some((set, binding)),
            _ => None,
        }
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.name)?;
        self.set_and_binding().map_or(Ok(()), |(set, binding)| write!(f, " (set {set}, binding {binding})"))
    }
}
