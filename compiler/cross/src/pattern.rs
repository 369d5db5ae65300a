//! Patterns for the few places where a translator's text is amended.

/// A regular expression that is compiled on first use.
macro_rules! regex {
    ($pattern:literal) => {{
        static COMPILED: std::sync::LazyLock<::regex::Regex> =
            std::sync::LazyLock::new(|| ::regex::Regex::new($pattern).expect("the pattern is valid"));
        &*COMPILED
    }};
}

pub(crate) use regex;
