//! The `[translation]` table of `shaderd.toml`, and the flags that mirror it.

use crate::{SlotOverrides, options::unknown};
use serde::{Deserialize, Serialize, de};
use std::{fmt, str::FromStr};

/// How a shader is written in another shading language. A version that is `None` rises to what the shader needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct TranslationOptions {
    /// Negates `position.y` in every output, SPIR-V included.
    pub flip_y: bool,
    /// Moves clip depth from `[0, w]` to OpenGL's `[-w, w]`, in GLSL and ESSL.
    pub remap_depth: bool,
    pub msl_version: Option<MslVersion>,
    pub msl_platform: MslPlatform,
    pub hlsl_version: Option<HlslVersion>,
    /// Before shader model 6.8, adds the draw's first vertex and instance to their indices, from a constant buffer.
    pub hlsl_first_vertex: bool,
    pub glsl_version: Option<DesktopGlslVersion>,
    /// `None` is OpenGL; or Vulkan, if no version is named either and OpenGL cannot express the shader.
    pub glsl_dialect: Option<GlslDialect>,
    pub essl_version: Option<EsslVersion>,
    #[serde(deserialize_with = "crate::slots::packing_or_table")]
    pub slots: SlotOverrides,
}

impl TranslationOptions {
    /// Each flag's name, the name of its value, and its help. A flag with no value name is a switch.
    pub const SETTINGS: &[(&str, &str, &str)] = &[
        ("flip-y", "", "Negate position.y in every output"),
        ("remap-depth", "", "Move clip depth from [0, w] to [-w, w] in GLSL and ESSL"),
        ("msl-version", "VERSION", "Metal language version [default: 2.3, or what the shader needs]"),
        ("msl-platform", "PLATFORM", "macos or ios [default: macos]"),
        ("hlsl-version", "MODEL", "HLSL shader model [default: 5.1, or what the shader needs]"),
        ("hlsl-first-vertex", "", "Add the draw's first vertex and instance to their indices, from a constant buffer"),
        ("glsl-version", "VERSION", "Version of GLSL output [default: 450, or what the shader needs]"),
        ("glsl-dialect", "API", "opengl or vulkan [default: opengl, or what the shader needs]"),
        ("essl-version", "VERSION", "Version of ESSL output [default: 310, or what the shader needs]"),
        (
            "slots",
            "PACKING",
            "by-binding, or compact to number each entry point's resources from 0 [default: by-binding]",
        ),
        ("slot", "OVERRIDE", "Place a resource, as in msl:0.1:texture=3,sampler=2; may be repeated"),
    ];

    /// Applies one of [`Self::SETTINGS`]. A switch takes `true`, `false`, or an empty value for `true`.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        match name {
            "flip-y" => self.flip_y = switch(value)?,
            "remap-depth" => self.remap_depth = switch(value)?,
            "msl-version" => self.msl_version = Some(value.parse()?),
            "msl-platform" => self.msl_platform = by_name(value)?,
            "hlsl-version" => self.hlsl_version = Some(value.parse()?),
            "hlsl-first-vertex" => self.hlsl_first_vertex = switch(value)?,
            "glsl-version" => self.glsl_version = Some(value.parse()?),
            "glsl-dialect" => self.glsl_dialect = Some(by_name(value)?),
            "essl-version" => self.essl_version = Some(value.parse()?),
            "slots" => self.slots.packing = by_name(value)?,
            "slot" => self.slots.add(value)?,
            _ => return Err(unknown(name, Self::SETTINGS.iter().map(|setting| setting.0))),
        }
        Ok(())
    }
}

fn switch(value: &str) -> Result<bool, String> {
    match value {
        "" | "true" => Ok(true),
        "false" => Ok(false),
        _ => Err(unknown(value, ["true", "false"].into_iter())),
    }
}

pub(crate) fn by_name<'a, T: Deserialize<'a>>(name: &'a str) -> Result<T, String> {
    T::deserialize(de::value::StrDeserializer::<de::value::Error>::new(name)).map_err(|error| error.to_string())
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MslPlatform {
    #[default]
    MacOs,
    Ios,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GlslDialect {
    OpenGl,
    Vulkan,
}

/// Takes a number for its text, so that `glsl-version = 450` needs no quotes.
pub(crate) struct Text;

impl de::Visitor<'_> for Text {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or a number")
    }

    fn visit_str<E>(self, text: &str) -> Result<String, E> {
        Ok(text.to_owned())
    }

    fn visit_i64<E>(self, number: i64) -> Result<String, E> {
        Ok(number.to_string())
    }

    fn visit_u64<E>(self, number: u64) -> Result<String, E> {
        Ok(number.to_string())
    }

    fn visit_f64<E>(self, number: f64) -> Result<String, E> {
        Ok(format!("{number:?}"))
    }
}

macro_rules! serde_as_text {
    ($type:ident) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(&self.to_string())
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                // A binary format does not record which type comes next.
                let text =
                    if from.is_human_readable() { from.deserialize_any(Text) } else { from.deserialize_str(Text) };
                text?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}

pub(crate) use serde_as_text;

/// One of a language's released versions.
macro_rules! version {
    ($type:ident, suffix $suffix:literal, $names:expr) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub struct $type(usize);

        impl $type {
            const NAMES: &[&str] = &$names;

            /// Oldest first.
            pub fn all() -> impl Iterator<Item = Self> {
                (0..Self::NAMES.len()).map(Self)
            }

            /// The version's digits: 51 for 5.1, and 450 for 450.
            pub fn number(self) -> u16 {
                let digits = Self::NAMES[self.0].bytes().filter(u8::is_ascii_digit);
                digits.fold(0, |number, digit| number * 10 + u16::from(digit - b'0'))
            }
        }

        impl FromStr for $type {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let digits = text.trim_end_matches($suffix).trim().replace(['.', '_'], "");
                let found = Self::all().find(|version| version.number().to_string() == digits);
                found.ok_or_else(|| unknown(text, Self::NAMES.iter().copied()))
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(Self::NAMES[self.0])
            }
        }

        serde_as_text!($type);
    };
}

version!(MslVersion, suffix "", ["1.2", "2.0", "2.1", "2.2", "2.3", "2.4", "3.0", "3.1", "3.2", "4.0"]);
version!(HlslVersion, suffix "", ["5.0", "5.1", "6.0", "6.1", "6.2", "6.3", "6.4", "6.5", "6.6", "6.7", "6.8"]);
version!(DesktopGlslVersion, suffix "core", ["120", "130", "140", "150", "330", "400", "410", "420", "430", "440", "450", "460"]);
version!(EsslVersion, suffix "es", ["100", "300", "310", "320"]);
