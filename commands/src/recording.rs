//! The list of calls that `SHADERD_RECORD` names.
//!
//! One line of JSON a call. The folder that holds the list is written as `${root}`, and `$` as `$$`.

use crate::{Refusal, Step, Tool};
use serde::{Deserialize, Serialize};
use shaderd_config::Error;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const VERSION: u32 = 1;
const ROOT: &str = "${root}";

#[derive(Serialize, Deserialize)]
struct Line {
    version: u32,
    tool: Tool,
    dir: String,
    args: Vec<String>,
}

pub fn append(file: &Path, tool: Tool, working_dir: &Path, arguments: &[OsString]) -> io::Result<()> {
    let spelled: PathBuf = std::path::absolute(file)?.with_file_name("").components().collect();
    // The working folder has its links resolved, and a build's arguments may not.
    let roots = [spelled.clone(), spelled.canonicalize()?];
    let portable = |text: &OsStr| without_root(text.as_encoded_bytes(), &roots);
    let args = arguments.iter().map(|argument| portable(argument)).collect();
    let mut line = serde_json::to_vec(&Line { version: VERSION, tool, dir: portable(working_dir.as_ref()), args })?;
    line.push(b'\n');
    // One write to a file in append mode lands whole, whoever else is writing.
    File::options().create(true).append(true).open(file)?.write_all(&line)
}

/// One call of a recording.
pub struct Recorded {
    /// Counted from 1.
    pub line: u32,
    /// `Err` is why shaderd cannot make the call.
    pub steps: Result<Vec<Step>, String>,
    /// What follows `-o`, which is known even of such a call.
    pub output: Option<PathBuf>,
}

/// The calls in `text`, which is that of `file`, as they would be made in a checkout at the absolute path `root`.
pub fn parse(text: &str, file: &Path, root: &Path, validate: bool) -> Result<Vec<Recorded>, Error> {
    let call = |(text, line): (&str, u32)| {
        let Line { tool, dir, args, .. } = parse_line(text).map_err(|reason| {
            let mut error = Error::new(file, reason).with_help("record the build again with SHADERD_RECORD");
            error.0.line = Some(line);
            error
        })?;
        let arguments: Vec<_> = args.iter().map(|argument| with_root(argument, root)).collect();
        let folder = root.join(with_root(&dir, root));
        let output = arguments.windows(2).rfind(|pair| pair[0] == "-o").map(|pair| folder.join(&pair[1]));
        let steps = match tool.parse(&arguments, Some(&folder), validate) {
            Ok(call) => Ok(call.into_steps()),
            Err(Refusal::Mistake(reason) | Refusal::Lacking(reason)) => Err(reason),
            Err(Refusal::Unsupported(what)) => Err(format!("shaderd does not support {what}")),
        };
        Ok(Recorded { line, steps, output })
    };
    text.trim_start_matches('\u{feff}').lines().zip(1..).filter(|(text, _)| !text.trim().is_empty()).map(call).collect()
}

fn parse_line(text: &str) -> Result<Line, String> {
    // serde would quote the text, which a link could have led to from anywhere.
    let malformed = |_| "this is not a recorded command".to_owned();
    let value: serde_json::Value = serde_json::from_str(text).map_err(malformed)?;
    match value["version"].as_u64() {
        Some(version) if version != u64::from(VERSION) => {
            Err(format!("the command is in format {version}, and this shaderd reads format {VERSION}"))
        }
        _ => serde_json::from_value(value).map_err(malformed),
    }
}

fn without_root(text: &[u8], roots: &[PathBuf]) -> String {
    let is_separator = |byte: &u8| b"=,;: \"'".contains(byte);
    let (mut portable, mut rest, mut is_within_path) = (Vec::new(), text, false);
    while let Some((&byte, tail)) = rest.split_first() {
        // Neither `/other/root` nor `/root2` holds `/root`.
        let mut after_roots = roots.iter().filter_map(|root| rest.strip_prefix(root.as_os_str().as_encoded_bytes()));
        let ends_name = |after: &&[u8]| after.first().is_none_or(|next| *next == b'/' || b"\"'".contains(next));
        if let Some(after) = after_roots.find(ends_name).filter(|_| !is_within_path) {
            portable.extend(ROOT.as_bytes());
            (rest, is_within_path) = (after, true);
            continue;
        }
        portable.extend(std::iter::repeat_n(byte, if byte == b'$' { 2 } else { 1 }));
        is_within_path = !is_separator(&byte) && (is_within_path || b"/.".contains(&byte) || !text.starts_with(b"-"));
        rest = tail;
    }
    String::from_utf8_lossy(&portable).into_owned()
}

fn with_root(text: &str, root: &Path) -> OsString {
    let join = |pieces: Vec<OsString>, between: &OsStr| pieces.join(between);
    let expand = |piece: &str| join(piece.split(ROOT).map(OsString::from).collect(), root.as_ref());
    join(text.split("$$").map(expand).collect(), "$".as_ref())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_root_is_replaced_only_as_a_whole_path_and_comes_back() {
        let cases = [
            ("/src/game", "${root}"),
            ("/src/game/a.frag", "${root}/a.frag"),
            ("-I/src/game/inc", "-I${root}/inc"),
            ("-DFILE=\"/src/game\"", "-DFILE=\"${root}\""),
            ("/src/game/src/game/a.frag", "${root}/src/game/a.frag"),
            ("/src/game2/a.frag", "/src/game2/a.frag"),
            ("/src/game old/a.frag", "/src/game old/a.frag"),
            ("/old/src/game/a.frag", "/old/src/game/a.frag"),
            ("old/src/game/a.frag", "old/src/game/a.frag"),
            ("-I../src/game", "-I../src/game"),
            ("-DA=${root}$", "-DA=$${root}$$"),
            ("/src/game/$$", "${root}/$$$$"),
        ];
        for (argument, recorded) in cases {
            assert_eq!(without_root(argument.as_bytes(), &["/src/game".into()]), recorded);
            assert_eq!(with_root(recorded, "/src/game".as_ref()), argument);
        }
    }
}
