use crate::Release;
use shaderd_model::Optimize;

pub fn safe_passes(level: Optimize, _release: Release, _words: &[u32]) -> Vec<&'static str> {
    match level {
        Optimize::None => vec![],
        Optimize::Performance => vec!["-O"],
        Optimize::Size => vec!["-Os"],
    }
}
