//! Brings in other files, each of them once.

use super::{Preprocessor, foreign, lines, lines::Directive};
use crate::{problem::Problem, text::Text};
use shaderd_model::{Diagnostic, FileId, Lookup, Search, SourceFile, Sources};

const MOST_NESTED: usize = 200;

pub fn find_prelude(path: &str, sources: &mut dyn Sources) -> Result<SourceFile, Vec<Diagnostic>> {
    let found = sources.find(Lookup { from: FileId::MAIN, name: path.into(), search: Search::Project });
    found.and_then(|file| file.ok_or("there is no such file".into())).map_err(|reason| {
        let error = Diagnostic::error(format!("cannot read the prelude `{path}`: {reason}"));
        vec![error.with_help("`prelude` lists paths from the folder of shaderd.toml")]
    })
}

impl Preprocessor<'_> {
    pub(super) fn include(&mut self, directive: &Directive, text: &Text) -> Result<(), Vec<Diagnostic>> {
        let includer = text.origin(directive.range.start).file;
        let file = self.find(directive, includer);
        let file = file.map_err(|problem| self.fail(problem.at(directive.range.clone().into()), text))?;
        self.read_once(file)
    }

    pub(super) fn read_once(&mut self, file: SourceFile) -> Result<(), Vec<Diagnostic>> {
        if self.included.contains(&file.id) {
            return Ok(());
        }
        let text = Text::of(&file);
        self.included.push(file.id);
        self.open.push(file.id);
        if self.files.iter().all(|known| known.id != file.id) {
            self.files.push(file);
        }
        self.read(&text)?;
        self.open.pop();
        Ok(())
    }

    fn find(&mut self, directive: &Directive, from: FileId) -> Result<SourceFile, Problem> {
        let path = path_in(directive)?;
        let mut names = vec![path.to_owned()];
        if !path.ends_with(".wgsl") {
            let has_extension = path.rsplit('/').next().is_some_and(|name| name.contains('.'));
            names.insert(has_extension.into(), format!("{path}.wgsl"));
        }
        for name in &names {
            let found = self.sources.find(Lookup { from, name: name.clone(), search: Search::Quoted });
            if let Some(file) = found.map_err(|reason| Problem::new(format!("cannot read `{name}`: {reason}")))? {
                return self.check_nesting(&file, name).map(|()| file);
            }
        }
        let tried = names.join("` and `");
        Err(Problem::new(format!("cannot find `{path}`")).with_help(format!(
            "looked for `{tried}` beside this file and in the include folders; add its folder with `-I`, or to `include` in shaderd.toml"
        )))
    }

    fn check_nesting(&self, file: &SourceFile, name: &str) -> Result<(), Problem> {
        if self.open.contains(&file.id) && !self.is_guarded(file) {
            return Err(Problem::new(format!("`{name}` includes itself through this line, which makes a cycle"))
                .with_help("remove this line: a declaration can be used anywhere in the shader, even above it"));
        }
        if self.open.len() > MOST_NESTED {
            return Err(Problem::new(format!("includes are nested more than {MOST_NESTED} deep"))
                .with_help("look for a cycle through a linked folder"));
        }
        Ok(())
    }

    /// Whether the file says that it may be included again, as a C header would.
    fn is_guarded(&self, file: &SourceFile) -> bool {
        lines::all(&file.text).next().is_some_and(|first| match first.name {
            "ifndef" => self.macros.is_defined(&first.argument()),
            name => name == "pragma",
        })
    }
}

/// Takes `"path"`, `<path>` and a bare `path`.
fn path_in<'a>(directive: &Directive<'a>) -> Result<&'a str, Problem> {
    let rest = directive.rest.trim_start();
    let parts = match rest.chars().next() {
        Some('"') => rest[1..].split_once('"'),
        Some('<') => rest[1..].split_once('>'),
        _ => {
            let ends = [rest.find([' ', '\t', ';']), rest.find("//"), rest.find("/*")];
            Some(rest.split_at(ends.into_iter().flatten().min().unwrap_or(rest.len())))
        }
    };
    let Some((path, after)) = parts.filter(|(path, _)| !path.is_empty()) else {
        let help = format!("write `#{} \"file.wgsl\"`", directive.name);
        return Err(Problem::new("this directive needs the name of a file").with_help(help));
    };
    if path.contains("::") || crate::lexer::tokens(after).any(|token| token.text != ";") {
        return Err(foreign::item_import(directive));
    }
    Ok(path.trim_start_matches("./"))
}
