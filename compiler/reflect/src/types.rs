//! The types in a [`Reflection`](crate::Reflection).

use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Type {
    Scalar {
        scalar: Scalar,
    },
    Vector {
        scalar: Scalar,
        components: u32,
    },
    Matrix {
        scalar: Scalar,
        columns: u32,
        rows: u32,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        stride: Option<u32>,
        row_major: bool,
    },
    Array {
        element: Box<Type>,
        /// With every specialisation constant at its default. `None` when it is known only at run time.
        length: Option<u64>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        specialization: Option<Specialization>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        stride: Option<u32>,
    },
    /// Structs stand in a table, because they are shared and can point to themselves.
    Struct {
        index: usize,
    },
    /// A buffer device address.
    Pointer {
        pointee: Box<Type>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        stride: Option<u32>,
    },
    Image(Image),
    CombinedImageSampler(Image),
    Sampler,
    AccelerationStructure,
    /// Any other type, those newer than rspirv included.
    Opaque {
        description: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
    Bf16,
    F8e4m3,
    F8e5m2,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    /// SPIR-V's name, such as `2D` or `Cube`.
    pub dimension: String,
    /// What a texel is read as.
    pub scalar: Option<Scalar>,
    pub arrayed: bool,
    pub multisampled: bool,
    pub depth: bool,
    /// Whether it is accessed without a sampler.
    pub storage: bool,
    /// SPIR-V's name, such as `Rgba8`.
    pub format: Option<String>,
}

/// How a number follows from specialisation constants.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Specialization {
    /// It is the constant with this id.
    Constant(u32),
    /// It is computed, as in `IMul(constant_id(0), 2)`.
    Expression(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Struct {
    pub name: String,
    /// Up to the end of the last member, with no elements in a run-time array. `None` without explicit layout.
    pub size: Option<u64>,
    pub members: Vec<Member>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub offset: Option<u32>,
    pub size: Option<u64>,
    #[serde(flatten)]
    pub qualifiers: Qualifiers,
    #[serde(rename = "type")]
    pub ty: Type,
}

/// The decorations of a variable or member that matter outside the shader.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Qualifiers {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub component: Option<u32>,
    /// For dual-source blending.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_attachment_index: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub builtin: Option<String>,
    /// The others, as in assembly and sorted: `Flat`, `XfbBuffer 1`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub decorations: Vec<String>,
}

impl Qualifiers {
    pub fn has(&self, decoration: &str) -> bool {
        self.decorations.iter().any(|own| own == decoration)
    }
}

impl Scalar {
    /// In bytes. A `bool` has the size that a specialisation constant gives it.
    pub fn size(self) -> u32 {
        match self {
            Self::I8 | Self::U8 | Self::F8e4m3 | Self::F8e5m2 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::Bf16 => 2,
            Self::Bool | Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub fn is_signed_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }
}

impl Type {
    /// The type with its arrays taken off.
    pub fn innermost(&self) -> &Self {
        match self {
            Self::Array { element, .. } => element.innermost(),
            other => other,
        }
    }

    /// The struct that this is, or is an array of.
    pub fn struct_index(&self) -> Option<usize> {
        match self.innermost() {
            Self::Struct { index } => Some(*index),
            _ => None,
        }
    }

    /// The size of a scalar, vector, pointer, or matrix with explicit layout.
    pub(crate) fn own_size(&self) -> Option<u64> {
        let (count, each) = match *self {
            Self::Scalar { scalar } => (1, scalar.size()),
            Self::Vector { scalar, components } => (components, scalar.size()),
            Self::Matrix { columns, rows, stride, row_major, .. } => (if row_major { rows } else { columns }, stride?),
            Self::Pointer { .. } => (1, 8),
            _ => return None,
        };
        Some(u64::from(count) * u64::from(each))
    }

    /// The struct that this holds or points to.
    pub(crate) fn reached_struct(&self) -> Option<usize> {
        match self.innermost() {
            Self::Pointer { pointee, .. } => pointee.reached_struct(),
            other => other.struct_index(),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bool => "bool",
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::U8 => "u8",
            Self::U16 => "u16",
            Self::U32 => "u32",
            Self::U64 => "u64",
            Self::F16 => "f16",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::Bf16 => "bf16",
            Self::F8e4m3 => "f8e4m3",
            Self::F8e5m2 => "f8e5m2",
        })
    }
}

impl fmt::Display for Specialization {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(id) => write!(f, "constant_id({id})"),
            Self::Expression(text) => f.write_str(text),
        }
    }
}

/// Writes `, label value` when there is a value.
fn optional(f: &mut fmt::Formatter<'_>, label: &str, value: Option<impl fmt::Display>) -> fmt::Result {
    value.map_or(Ok(()), |value| write!(f, ", {label}{value}"))
}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}image<{}", if self.storage { "storage_" } else { "" }, self.dimension)?;
        optional(f, "", self.scalar)?;
        optional(f, "", self.arrayed.then_some("arrayed"))?;
        optional(f, "", self.multisampled.then_some("multisampled"))?;
        optional(f, "", self.depth.then_some("depth"))?;
        optional(f, "", self.format.as_ref())?;
        f.write_str(">")
    }
}

/// Shows all of a type but the members of its struct. The interface hash covers this text.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar { scalar } => scalar.fmt(f),
            Self::Vector { scalar, components } => write!(f, "vec{components}<{scalar}>"),
            Self::Matrix { scalar, columns, rows, stride, row_major } => {
                write!(f, "mat{columns}x{rows}<{scalar}")?;
                optional(f, "", row_major.then_some("row major"))?;
                optional(f, "stride ", *stride)?;
                f.write_str(">")
            }
            Self::Array { element, length, specialization, stride } => {
                write!(f, "array<{element}")?;
                optional(f, "", *length)?;
                optional(f, "from ", specialization.as_ref())?;
                optional(f, "stride ", *stride)?;
                f.write_str(">")
            }
            Self::Struct { .. } => f.write_str("struct"),
            Self::Pointer { pointee, stride } => {
                write!(f, "pointer<{pointee}")?;
                optional(f, "stride ", *stride)?;
                f.write_str(">")
            }
            Self::Image(image) => image.fmt(f),
            Self::CombinedImageSampler(image) => write!(f, "combined_{image}"),
            Self::Sampler => f.write_str("sampler"),
            Self::AccelerationStructure => f.write_str("acceleration_structure"),
            Self::Opaque { description } => f.write_str(description),
        }
    }
}
