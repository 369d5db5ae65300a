use crate::options::{named, unknown};
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

named!(
    /// From least to most work for a program that reloads the shader.
    Change {
        None = "none",
        /// The modules differ, but their interface hashes are equal.
        Code = "code",
        Interface = "interface",
        /// There was nothing to compare with.
        New = "new",
    }
);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diff {
    /// `None` where at most ids, the order of declarations and debug information differ.
    pub change: Change,
    /// One line for each part of the interface that differs.
    pub differences: Vec<String>,
    /// A unified diff of the changed functions, in which corresponding values have the same label.
    pub functions: String,
}
