//! How an output differs from the one that was there.

use crate::daemon::Daemon;
use crate::error::Result;
use shaderd_commands::Format;
use shaderd_protocol::model::{Emit, Language, Options};
use shaderd_protocol::watch::Built;
use shaderd_protocol::{Change, Job, Recipe};

/// From an output with this hash and interface.
pub(crate) fn since(hash: &str, interface: &str, now: &Built) -> Change {
    match (hash == now.hash, interface == now.interface) {
        (true, _) => Change::None,
        (false, true) => Change::Code,
        (false, false) => Change::Interface,
    }
}

/// From a file of which nothing is known. An interface that cannot be told counts as changed.
pub fn since_file(old: Vec<u8>, now: &Built, daemon: &mut dyn Daemon) -> Result<Change> {
    let hash = blake3::hash(&old).to_hex();
    let (language, old) = match now.target {
        _ if *hash == now.hash => return Ok(Change::None),
        Emit::Spirv => (Language::Binary, old),
        Emit::Assembly => (Language::Assembly, old),
        Emit::C if let Some(module) = Format::read_back(&old) => (Language::Binary, module.into_owned()),
        _ => return Ok(since(&hash, "", now)),
    };
    let recipe = Recipe { options: Options { validate: false, ..Options::default() }.into(), ..Recipe::default() };
    let job = Job { content: Some(old.into()), want: Vec::new(), ..Job::new("", language, recipe.into()) };
    let interface = daemon.compile(job)?.output(Emit::Spirv).map(|was| was.interface.to_hex());
    Ok(since(&hash, &interface.unwrap_or_default(), now))
}
