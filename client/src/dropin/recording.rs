//! The list of calls that `SHADERD_RECORD` names, from which another checkout warms its cache.
//!
//! One line of JSON a call. The folder that holds the list is written as `${root}`, and `$` as `$$`.

use super::{Call, Tool};
use serde::{Deserialize, Serialize};
use shaderd_builder::{Error, Result};
use shaderd_config::Settings;
use shaderd_platform::files::is_descriptor;
use shaderd_protocol::Job;
use std::collections::HashSet;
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

pub fn append(file: &Path, tool: Tool, working_dir: &Path, arguments: &[OsString]) -> Result<()> {
    let append = || -> io::Result<()> {
        let spelled: PathBuf = std::path::absolute(file)?.with_file_name("").components().collect();
        // The working folder has its links resolved, and a build's arguments may not.
        let roots = [spelled.clone(), spelled.canonicalize()?];
        let portable = |text: &OsStr| without_root(text.as_encoded_bytes(), &roots);
        let args = arguments.iter().map(|argument| portable(argument)).collect();
        let mut line = serde_json::to_vec(&Line { version: VERSION, tool, dir: portable(working_dir.as_ref()), args })?;
        line.push(b'\n');
        // One write to a file in append mode lands whole, whoever else is writing.
        File::options().create(true).append(true).open(file)?.write_all(&line)
    };
    append().map_err(Error::file("record the command in", file))
}

/// The jobs that the calls in `file` would make in a checkout at `root`, each once. Calls that
/// would be refused or handed over, or that read standard input, make none.
pub fn recorded_jobs(file: &Path, root: &Path, settings: &Settings) -> Result<Vec<Job>> {
    let text = std::fs::read_to_string(file).map_err(Error::file("read", file))?;
    let root = root.canonicalize().map_err(Error::file("find", root))?;
    let (mut jobs, mut seen) = (Vec::new(), HashSet::<String>::new());
    for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
        let line = parse_line(line).map_err(|reason| {
            format!("{}:{}: {reason}; record the build again with SHADERD_RECORD", file.display(), index + 1)
        })?;
        let folder: PathBuf = root.join(with_root(&line.dir, &root));
        let arguments: Vec<_> = line.args.iter().map(|argument| with_root(argument, &root)).collect();
        let call = line.tool.parse(&arguments, Some(&folder), settings.validate());
        let is_new = |job: &Job| seen.insert(format!("{:?}", (&job.source, job.language, &job.recipe)));
        jobs.extend(
            call.into_iter().flat_map(Call::repeatable_jobs).filter(|job| !is_descriptor(&job.source)).filter(is_new),
        );
    }
    // A recording can come with a clone, so its include folders are not the user's own.
    jobs.iter_mut().for_each(|job| std::sync::Arc::make_mut(&mut job.recipe).quotable = vec![(&root).into()]);
    Ok(jobs)
}

fn parse_line(text: &str) -> std::result::Result<Line, String> {
    let malformed = |error: serde_json::Error| format!("this is not a recorded command ({error})");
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
