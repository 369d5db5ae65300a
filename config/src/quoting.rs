//! Which files a message may quote. A clone can link to, or include, any file that its user can read.

use shaderd_protocol::model::Language;
use std::path::{Path, PathBuf};

const HEADER_EXTENSIONS: &str = "h hh hpp hxx inc inl glsli glslh glh hlsl hlsli fxh vs fs gs tcs tes vsh fsh";

/// Whether a message may show what `file` holds, given the folders that the user asked to have read.
/// Hidden files in them, such as `.git/config`, count as outside. No path here has a link in it.
pub fn may_quote(file: &Path, folders: &[PathBuf]) -> bool {
    let is_hidden = |path: &Path| path.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
    let is_header = |extension| HEADER_EXTENSIONS.split(' ').any(|header| extension == header);
    folders.iter().any(|folder| file.strip_prefix(folder).is_ok_and(|below| !is_hidden(below)))
        || Language::of(file).is_some()
        || file.extension().is_some_and(is_header)
}
