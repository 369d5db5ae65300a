//! Reads a TOML file, and words what is wrong with it.

use serde::de::DeserializeOwned;
use shaderd_protocol::Message;
use shaderd_protocol::model::TranslationOptions;
use std::io::{ErrorKind, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// The version of both `shaderd.toml` and the user's `config.toml`. A file that names none is version 1.
const FORMAT_VERSION: u32 = 1;
const MAX_BYTES: u64 = 16 << 20;
/// What people write, and our word for it.
const SYNONYMS: [(&str, &str); 4] = [("speed", "performance"), ("metal", "msl"), ("spv", "spirv"), ("out", "output")];

#[derive(Debug, thiserror::Error)]
#[error("{}", .0.one_line())]
pub struct Error(pub Box<Message>);

impl Error {
    pub fn new(file: &Path, message: impl ToString) -> Self {
        Self(Box::new(Message::error(file, message.to_string())))
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    pub fn suggesting<'a>(mut self, wrong: &str, names: impl Iterator<Item = &'a str>) -> Self {
        self.0.help = nearest(wrong, names).map(|right| format!("did you mean `{right}`?"));
        self
    }
}

#[derive(Default)]
pub struct Document {
    pub path: PathBuf,
    text: String,
}

impl Document {
    /// `Ok(None)` when there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>, Error> {
        let unreadable = |error| Error::new(path, format_args!("cannot be read: {error}"));
        match path.metadata() {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            Err(error) => return Err(unreadable(error)),
            Ok(found) if !found.is_file() || found.len() > MAX_BYTES => {
                return Err(Error::new(path, "is not a regular file of at most 16 MiB"));
            }
            Ok(_) => {}
        }
        let mut bytes = Vec::new();
        std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)).map_err(unreadable)?;
        Ok(Some(Self { path: path.to_owned(), text: encoding_rs::UTF_8.decode(&bytes).0.into_owned() }))
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Error> {
        let table = toml::de::DeTable::parse(&self.text).map_err(|error| self.reword(&error))?;
        // Checked first, since a newer file's keys would otherwise be called misspelled.
        if let Some(version) = table.get_ref().get("version")
            && version.get_ref().as_integer().is_none_or(|number| number.as_str() != FORMAT_VERSION.to_string())
        {
            let error = self.error(version.span(), format!("this shaderd reads version {FORMAT_VERSION} of this file"));
            return Err(error.with_help("upgrade shaderd, or write `version = 1`"));
        }
        T::deserialize(toml::de::Deserializer::from(table)).map_err(|error| self.reword(&error))
    }

    pub fn error(&self, span: Range<usize>, message: impl ToString) -> Error {
        let before = &self.text[..self.text.floor_char_boundary(span.start)];
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        let mut error = Error::new(&self.path, message);
        error.0.line = Some(before.matches('\n').count() as u32 + 1);
        error.0.column = Some(before[line_start..].chars().count() as u32 + 1);
        error.0.source_line = self.text[line_start..].lines().next().map(str::to_owned);
        error
    }

    fn reword(&self, cause: &toml::de::Error) -> Error {
        let message =
            cause.message().replace("unknown field", "unknown key").replace("unknown variant", "unknown value");
        // Serde words these as: unknown key `wrong`, expected one of `right`, `other`.
        let mut names = message.split('`').skip(1).step_by(2);
        let wrong = names.next().filter(|_| message.starts_with("unknown "));
        let error = self.error(cause.span().unwrap_or_default(), &message);
        let is_translation_key = |wrong: &str| TranslationOptions::SETTINGS.iter().any(|(name, ..)| *name == wrong);
        match wrong {
            Some(wrong) if is_translation_key(wrong) => error.with_help("this key belongs in a `[translation]` table"),
            Some(wrong) => error.suggesting(wrong, names),
            None if message.contains("map, expected a sequence") => {
                error.with_help("write the heading in double brackets, as `[[group]]`")
            }
            None if message.contains("expected a sequence") => error.with_help("write a list, as `[\"a\", \"b\"]`"),
            None if message.contains("expected a map") => error.with_help("write a table, as `{ NAME = 1 }`"),
            None => error,
        }
    }
}

/// `None` if no name is near enough to have been meant.
fn nearest<'a>(wrong: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = wrong.to_lowercase();
    let likeness = |name: &str| match name.to_lowercase() {
        name if SYNONYMS.contains(&(&wrong, &name)) => 1.0,
        name if wrong.len() > 2 && name.ends_with(&wrong) => 0.9,
        name => strsim::jaro_winkler(&wrong, &name),
    };
    names.filter(|name| likeness(name) > 0.7).max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}
