//! The events of every build, and the subscription to a watch's, in lines of JSON.
//!
//! `docs/watching.md` describes it for other languages.

use crate::{Change, Flags, Message, WirePath};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use shaderd_model::{Caveats, Emit};

/// Raised only with a change that an existing subscriber could not ignore.
pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Subscription {
    pub version: u32,
    /// The folder to watch.
    pub watch: WirePath,
    /// What relative paths are relative to. Without it they must be absolute.
    pub working_dir: Option<WirePath>,
    /// Where the subscriber writes outputs, which the watch must not take for sources.
    pub out: Option<WirePath>,
    /// A recording to build in place of the folder, which is then its checkout.
    pub commands: Option<WirePath>,
    #[serde(default)]
    pub flags: Flags,
    #[serde(default)]
    pub search_path: WirePath,
}

/// One line. The variant is the `event` field.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Event {
    Built(Built),
    Failed(Failed),
    /// The shader's errors no longer stand.
    Recovered(Shader),
    Removed(Removed),
    Summary(Summary),
    /// Batches were dropped because the subscriber did not read them. A new snapshot follows.
    Resync,
    Notice(Notice),
    /// The last line.
    Refused(Notice),
}

impl Event {
    pub fn notice(message: impl ToString) -> Self {
        Self::Notice(Notice { message: message.to_string() })
    }

    /// One event for each target that failed alone, or else one for the shader. Warnings go with the first.
    pub fn failures(shader: &Shader, diagnostics: &[Message]) -> Vec<Self> {
        let failure = |diagnostics: &[Message]| {
            let (Shader { source, variant }, target) =
                (shader.clone(), diagnostics.last().and_then(|last| last.target));
            Self::Failed(Failed { source, variant, target, diagnostics: diagnostics.to_vec() })
        };
        diagnostics.chunk_by(|one, next| one.target.is_none() || one.target == next.target).map(failure).collect()
    }

    pub fn removed(Shader { source, variant }: Shader, output: impl Into<WirePath>) -> Self {
        Self::Removed(Removed { source, variant, output: output.into() })
    }

    /// The shader of a `failed` event.
    pub fn failing(&self) -> Option<Shader> {
        if let Self::Failed(failed) = self { Some(Shader::new(&*failed.source, &failed.variant)) } else { None }
    }

    /// `Ok(None)` for an event that a later version added.
    pub fn parse(line: &str) -> serde_json::Result<Option<Self>> {
        // Serde's own tagged enums buffer their fields, which raw JSON does not survive.
        #[derive(Deserialize)]
        struct Tag<'a> {
            event: &'a str,
        }
        Ok(Some(match serde_json::from_str::<Tag>(line)?.event {
            "built" => Self::Built(serde_json::from_str(line)?),
            "failed" => Self::Failed(serde_json::from_str(line)?),
            "recovered" => Self::Recovered(serde_json::from_str(line)?),
            "removed" => Self::Removed(serde_json::from_str(line)?),
            "summary" => Self::Summary(serde_json::from_str(line)?),
            "resync" => Self::Resync,
            "notice" => Self::Notice(serde_json::from_str(line)?),
            "refused" => Self::Refused(serde_json::from_str(line)?),
            _ => return Ok(None),
        }))
    }
}

/// What one save did. Apply it whole, so that the stages of a pipeline swap together.
#[derive(Debug, Default)]
pub struct Batch {
    pub events: Vec<Event>,
    /// With `snapshot` set, the events list every shader. That is so for the first batch, and after a reconnection.
    pub summary: Summary,
}

impl Batch {
    pub fn built(&self) -> impl Iterator<Item = &Built> {
        self.events.iter().filter_map(|event| if let Event::Built(built) = event { Some(built) } else { None })
    }

    /// Adds the next event of a stream. A summary ends the batch, which is then given back.
    pub fn gather(&mut self, event: Event) -> Option<Self> {
        match event {
            Event::Summary(summary) => return Some(Self { summary, ..std::mem::take(self) }),
            other => self.events.push(other),
        }
        None
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Shader {
    /// Relative to the watched folder.
    pub source: WirePath,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub variant: String,
}

impl Shader {
    pub fn new(source: impl Into<WirePath>, variant: &str) -> Self {
        Self { source: source.into(), variant: variant.to_owned() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Built {
    pub source: WirePath,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub variant: String,
    pub target: Emit,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entry: Option<String>,
    /// On the socket, the path below the output folder. From `shaderctl`, the file that it wrote.
    pub output: WirePath,
    /// BLAKE3 of the output, in hex.
    pub hash: String,
    /// Stays the same across a `code` change.
    pub interface: String,
    pub change: Change,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub diagnostics: Vec<Message>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub caveats: Caveats,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reflection: Option<Box<RawValue>>,
    /// Its key in the manifest.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reflection_key: String,
    /// Base64 in JSON.
    #[serde(default, skip_serializing_if = "Vec::is_empty", with = "base64_text")]
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failed {
    pub source: WirePath,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub variant: String,
    /// Set where only this output failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Emit>,
    pub diagnostics: Vec<Message>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Removed {
    pub source: WirePath,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub variant: String,
    pub output: WirePath,
}

/// Ends a build, a warm, and each batch of a watch.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub compiled: usize,
    pub cached: usize,
    pub failed: usize,
    pub passed_over: usize,
    pub unchecked: usize,
    pub unoptimized: usize,
    pub milliseconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch: Option<u64>,
    /// The output folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub out: Option<WirePath>,
    /// This batch lists every shader, changed or not.
    #[serde(skip_serializing_if = "is_default")]
    pub snapshot: bool,
}

impl Summary {
    pub fn count(&mut self, result: &crate::JobResult) {
        use crate::{Outcome, Tier};
        *match result.outcome {
            _ if result.has_errors() => &mut self.failed,
            Outcome::Failed => &mut self.failed,
            Outcome::Hit(Tier::Inputs | Tier::Tokens) => &mut self.cached,
            Outcome::Hit(Tier::Unoptimized) | Outcome::Compiled => &mut self.compiled,
            Outcome::PassedOver => &mut self.passed_over,
        } += 1;
        self.unchecked += usize::from(result.caveats.unchecked);
        self.unoptimized += usize::from(result.caveats.unoptimized);
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notice {
    pub message: String,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

mod base64_text {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        BASE64_STANDARD.decode(<&str>::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}
