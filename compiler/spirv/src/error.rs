/// Why a module cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("not a SPIR-V module: it is empty")]
    Empty,
    #[error("not a SPIR-V module: it does not begin with the magic number 0x07230203")]
    Foreign,
    #[error("truncated SPIR-V module: {0}")]
    Truncated(String),
    #[error("malformed SPIR-V module: {0}")]
    Malformed(String),
    #[error("SPIR-V module too complex to reflect: {0}")]
    TooComplex(&'static str),
}
