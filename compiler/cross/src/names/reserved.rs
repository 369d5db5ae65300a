//! The names that mean something in each target. SPIRV-Cross knows only some of them.
//!
//! The lists are written as for a shell: `a{b,c}` stands for `ab` and `ac`, and `*` at either end for anything.
//! The words after the line `functions:` are free for a struct's members.

use rustc_hash::FxHashSet;
use shaderd_model::Emit;
use std::sync::LazyLock;

const SHARED: &str = include_str!("shared.txt");
const CPP: &str = include_str!("cpp.txt");

#[derive(Default)]
pub struct Reserved {
    keywords: FxHashSet<String>,
    functions: FxHashSet<String>,
    prefixes: Vec<&'static str>,
    suffixes: Vec<&'static str>,
}

impl Reserved {
    pub fn of(target: Emit) -> &'static Self {
        static MSL: LazyLock<Reserved> = LazyLock::new(|| Reserved::read(&[SHARED, CPP, include_str!("msl.txt")]));
        static HLSL: LazyLock<Reserved> = LazyLock::new(|| Reserved::read(&[SHARED, CPP, include_str!("hlsl.txt")]));
        static GLSL: LazyLock<Reserved> = LazyLock::new(|| Reserved::read(&[SHARED, include_str!("glsl.txt")]));
        match target {
            Emit::Msl => &MSL,
            Emit::Hlsl => &HLSL,
            _ => &GLSL,
        }
    }

    pub fn is_keyword(&self, name: &str) -> bool {
        self.keywords.contains(name)
            || self.prefixes.iter().any(|prefix| name.starts_with(prefix))
            || self.suffixes.iter().any(|suffix| name.ends_with(suffix))
    }

    pub fn contains(&self, name: &str) -> bool {
        self.is_keyword(name) || self.functions.contains(name)
    }

    fn read(lists: &[&'static str]) -> Self {
        let patterns =
            |part: &'static str| part.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace);
        let mut reserved = Self::default();
        for list in lists {
            let (keywords, functions) = list.split_once("functions:").expect("each list has both parts");
            for pattern in patterns(keywords) {
                match pattern.split_once('*') {
                    Some(("", suffix)) => reserved.suffixes.push(suffix),
                    Some((prefix, _)) => reserved.prefixes.push(prefix),
                    None => expand(String::new(), pattern, &mut reserved.keywords),
                }
            }
            patterns(functions).for_each(|pattern| expand(String::new(), pattern, &mut reserved.functions));
        }
        reserved
    }
}

fn expand(start: String, pattern: &str, words: &mut FxHashSet<String>) {
    match pattern.split_once('{').and_then(|(plain, rest)| Some((plain, rest.split_once('}')?))) {
        Some((plain, (choices, rest))) => {
            choices.split(',').for_each(|choice| expand([&start, plain, choice].concat(), rest, words));
        }
        None => drop(words.insert(start + pattern)),
    }
}
