//! Remembers each shader's last rebuild, for `explain`. No result depends on it.

use super::attempt::Attempt;
use super::records;
use serde::{Deserialize, Serialize};
use shaderd_cache::{Key, KeyBuilder};
use shaderd_protocol::{ExplainedInput, Explanation, Hash, Outcome, Rebuild, Tier, WirePath};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

#[derive(Serialize, Deserialize)]
struct History {
    options: Hash,
    /// By absolute path.
    inputs: Vec<(WirePath, Hash)>,
    absent: Vec<WirePath>,
    rebuild: Rebuild,
}

impl Attempt {
    fn absolute(&self, path: &Path) -> PathBuf {
        self.scope.working_dir.join(path).components().collect()
    }

    fn history_key(&self) -> Key {
        let source = self.absolute(&self.job.source).into_os_string();
        KeyBuilder::new("shaderd history v1")
            .field(source.as_encoded_bytes())
            .field(self.job.variant.as_bytes())
            .finish()
    }

    fn history(&self) -> Option<History> {
        postcard::from_bytes(&self.scope.engine.store.get_private(&self.history_key())?).ok()
    }

    fn options_hash(&self) -> Hash {
        blake3::hash(&records::encode(&self.job.recipe.options))
    }

    fn shown<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.scope.working_dir).unwrap_or(path)
    }

    /// What differs from the last rebuild, given a way to hash a file as it is now.
    fn changes_since(&self, earlier: &History, hash_of: impl Fn(&Path) -> Option<Hash>) -> Option<String> {
        let edited = earlier.inputs.iter().filter_map(|(path, hash)| match hash_of(path) {
            Some(now) => (now != *hash).then(|| format!("{} changed", self.shown(path).display())),
            None => Some(format!("{} is gone", self.shown(path).display())),
        });
        let appeared = earlier.absent.iter().filter(|path| hash_of(path).is_some());
        let mut changes: Vec<_> =
            edited.chain(appeared.map(|path| format!("{} appeared", self.shown(path).display()))).collect();
        changes.extend((earlier.options != self.options_hash()).then(|| "the options changed".to_owned()));
        (!changes.is_empty()).then(|| changes.join(", "))
    }

    fn hash_on_disk(&self, path: &Path) -> Option<Hash> {
        Some(self.scope.read_include(self.shown(path)).ok()??.hash)
    }

    pub fn record_rebuild(&self, outcome: Outcome) {
        let inputs: Vec<(WirePath, _)> =
            self.inputs.files.iter().map(|file| (self.absolute(&file.path).into(), file.content.hash)).collect();
        let hash_of = |path: &Path| {
            inputs.iter().find(|(input, _)| **input == *path).map(|(_, hash)| *hash).or_else(|| self.hash_on_disk(path))
        };
        let cause =
            self.history().map_or("it was new to the cache, or had only ever been a hit here".to_owned(), |earlier| {
                self.changes_since(&earlier, hash_of)
                    .unwrap_or("its entry had left the cache, or its tools or include folders changed".to_owned())
            });
        let effect = match outcome {
            Outcome::Hit(Tier::Tokens) => "; its tokens were known, so nothing was compiled",
            Outcome::Hit(Tier::Unoptimized) => "; its unoptimised SPIR-V was known, so only the front end ran",
            Outcome::Failed => "; it failed",
            _ => "",
        };
        let history = History {
            options: self.options_hash(),
            absent: self.inputs.absent.iter().map(|path| self.absolute(path).into()).collect(),
            rebuild: Rebuild { unix_time: UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(), reason: cause + effect },
            inputs,
        };
        self.scope.engine.store.put_private(self.history_key(), &records::encode(&history));
    }

    pub fn explain(mut self) -> Explanation {
        let cached = self.find_record().is_some();
        let history = self.history();
        let input = |path: &Path, hash: Option<Hash>| ExplainedInput {
            path: path.into(),
            hash: hash.map(|hash| hash.to_string()),
        };
        let mut explanation = Explanation {
            key: self.key.to_string(),
            cached,
            passed_over: !cached && self.is_passed_over(),
            inputs: self.inputs.files.iter().map(|file| input(&file.path, Some(file.content.hash))).collect(),
            absent: self.inputs.absent.iter().map(Into::into).collect(),
            last_rebuild: history.as_ref().map(|history| history.rebuild.clone()),
            ..Explanation::default()
        };
        if let Some(history) = history.filter(|_| !cached) {
            // Only a compile can tell the inputs now, so those of the last one stand in.
            explanation.inputs =
                history.inputs.iter().map(|(path, _)| input(self.shown(path), self.hash_on_disk(path))).collect();
            let still_absent = history.absent.iter().filter(|path| self.hash_on_disk(path).is_none());
            explanation.absent = still_absent.map(|path| self.shown(path).into()).collect();
            explanation.outdated = self.changes_since(&history, |path| self.hash_on_disk(path));
        }
        explanation
    }
}
