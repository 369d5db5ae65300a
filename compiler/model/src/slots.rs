//! `slots` under `[translation]`: where resources go in each target.

use crate::{
    Emit,
    options::unknown,
    translation::{Text, by_name, serde_as_text},
};
use serde::{Deserialize, Deserializer, Serialize, de};
use std::{collections::BTreeMap, fmt, str::FromStr};

/// Which slots resources take where no override names one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SlotPacking {
    /// A slot follows from the set and binding, and so is the same in every shader.
    #[default]
    ByBinding,
    /// Each entry point's resources take the lowest slots.
    Compact,
}

/// For each target, the resources that do not take their default slots.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SlotOverrides {
    pub packing: SlotPacking,
    pub msl: BTreeMap<SlotKey, SlotOverride>,
    pub hlsl: BTreeMap<SlotKey, SlotOverride>,
    pub glsl: BTreeMap<SlotKey, SlotOverride>,
    pub essl: BTreeMap<SlotKey, SlotOverride>,
    pub wgsl: BTreeMap<SlotKey, SlotOverride>,
}

impl SlotOverrides {
    pub fn get(&self, target: Emit, key: SlotKey) -> SlotOverride {
        let overrides = match target {
            Emit::Msl => &self.msl,
            Emit::Hlsl => &self.hlsl,
            Emit::Glsl => &self.glsl,
            Emit::Essl => &self.essl,
            Emit::Wgsl => &self.wgsl,
            _ => return SlotOverride::default(),
        };
        overrides.get(&key).copied().unwrap_or_default()
    }

    /// Adds `TARGET:KEY:FIELD=NUMBER,...`.
    pub(crate) fn add(&mut self, text: &str) -> Result<(), String> {
        let malformed = || format!("`{text}` is not a slot override such as msl:0.1:texture=3,sampler=2");
        let [target, key, fields] = text.split(':').collect::<Vec<_>>()[..] else { return Err(malformed()) };
        let overrides = match target {
            "msl" => &mut self.msl,
            "hlsl" => &mut self.hlsl,
            "glsl" => &mut self.glsl,
            "essl" => &mut self.essl,
            "wgsl" => &mut self.wgsl,
            _ => return Err(unknown(target, ["msl", "hlsl", "glsl", "essl", "wgsl"].into_iter())),
        };
        let slots = overrides.entry(key.parse()?).or_default();
        for field in fields.split(',') {
            let (name, number) = field.split_once('=').ok_or_else(malformed)?;
            let slot = match name {
                "buffer" => &mut slots.buffer,
                "texture" => &mut slots.texture,
                "sampler" => &mut slots.sampler,
                "space" => &mut slots.space,
                _ => return Err(unknown(name, ["buffer", "texture", "sampler", "space"].into_iter())),
            };
            *slot = Some(number.parse().map_err(|_| malformed())?);
        }
        Ok(())
    }
}

/// Takes `slots = "compact"` for a table that holds only `packing = "compact"`.
pub(crate) fn packing_or_table<'de, D: Deserializer<'de>>(from: D) -> Result<SlotOverrides, D::Error> {
    struct Either;

    impl<'de> de::Visitor<'de> for Either {
        type Value = SlotOverrides;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("`compact`, `by-binding` or a table of overrides")
        }

        fn visit_str<E: de::Error>(self, name: &str) -> Result<SlotOverrides, E> {
            Ok(SlotOverrides { packing: by_name(name).map_err(E::custom)?, ..Default::default() })
        }

        fn visit_map<A: de::MapAccess<'de>>(self, table: A) -> Result<SlotOverrides, A::Error> {
            SlotOverrides::deserialize(de::value::MapAccessDeserializer::new(table))
        }
    }

    // A binary format does not record which type comes next.
    if from.is_human_readable() { from.deserialize_any(Either) } else { SlotOverrides::deserialize(from) }
}

/// What an override moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SlotKey {
    /// A whole set: the override gives the slots of binding 0, and the others follow.
    Set(u32),
    Binding {
        set: u32,
        binding: u32,
    },
    PushConstants,
    /// Metal's table of buffer lengths.
    BufferSizes,
    /// The constant buffer that gives HLSL the size of a dispatch.
    WorkgroupCount,
    /// The constant buffer that gives HLSL a draw's first vertex and instance.
    FirstVertex,
    /// The buffer that gives Metal `gl_DrawID`.
    DrawIndex,
    /// Metal's buffers for multiview and tessellation control.
    ViewMask,
    IndirectParams,
    TessLevels,
    PatchOutput,
    Output,
}

impl SlotKey {
    const NAMED: [Self; 10] = [
        Self::PushConstants,
        Self::BufferSizes,
        Self::WorkgroupCount,
        Self::FirstVertex,
        Self::DrawIndex,
        Self::ViewMask,
        Self::IndirectParams,
        Self::TessLevels,
        Self::PatchOutput,
        Self::Output,
    ];
}

impl FromStr for SlotKey {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbered = || match text.split_once('.') {
            Some((set, binding)) => Some(Self::Binding { set: set.parse().ok()?, binding: binding.parse().ok()? }),
            None => text.parse().ok().map(Self::Set),
        };
        Self::NAMED.into_iter().find(|key| key.to_string() == text).or_else(numbered).ok_or_else(|| {
            let named = Self::NAMED.map(|key| key.to_string());
            unknown(text, ["SET", "SET.BINDING"].into_iter().chain(named.iter().map(String::as_str)))
        })
    }
}

impl fmt::Display for SlotKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Set(set) => write!(f, "{set}"),
            Self::Binding { set, binding } => write!(f, "{set}.{binding}"),
            Self::PushConstants => f.write_str("push-constants"),
            Self::BufferSizes => f.write_str("buffer-sizes"),
            Self::WorkgroupCount => f.write_str("workgroup-count"),
            Self::FirstVertex => f.write_str("first-vertex"),
            Self::DrawIndex => f.write_str("draw-index"),
            Self::ViewMask => f.write_str("view-mask"),
            Self::IndirectParams => f.write_str("indirect-params"),
            Self::TessLevels => f.write_str("tess-levels"),
            Self::PatchOutput => f.write_str("patch-output"),
            Self::Output => f.write_str("output"),
        }
    }
}

serde_as_text!(SlotKey);

/// A field that is `None` keeps its default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SlotOverride {
    /// For buffers of every kind, and acceleration structures.
    pub buffer: Option<u32>,
    /// For textures and storage images.
    pub texture: Option<u32>,
    pub sampler: Option<u32>,
    /// HLSL's register space, or WGSL's group.
    pub space: Option<u32>,
}
