//! The C-style directives that many projects put in WGSL: `#include`, `#import`, `#define` and `#if`.

pub mod condition;
mod foreign;
mod includes;
mod lines;
mod macros;

use crate::{
    heading,
    lexer::{self, Token},
    problem::Problem,
    text::{Text, TextBuilder},
};
use lines::Directive;
use macros::Macros;
use shaderd_model::{Diagnostic, FileId, Options, SourceFile, Sources};
use std::ops::Range;

pub struct Preprocessor<'a> {
    sources: &'a mut dyn Sources,
    /// Every file that a place may be in.
    files: &'a mut Vec<SourceFile>,
    macros: Macros,
    output: TextBuilder,
    /// The chain of includes that leads to the text being read.
    open: Vec<FileId>,
    included: Vec<FileId>,
}

/// An `#if` whose `#endif` is yet to come.
struct Conditional {
    at: Range<usize>,
    is_active: bool,
    /// Whether no later branch can be active.
    is_decided: bool,
    has_else: bool,
}

/// Whether the text may bring in another file.
pub fn includes_files(text: &str) -> bool {
    text.contains('#') && lines::all(text).any(|directive| matches!(directive.name, "include" | "import"))
}

/// `text` behind the files of `prelude`, with its directives carried out. Adds what it reads to `files`.
pub fn preprocess(
    text: Text,
    prelude: &[String],
    options: &Options,
    sources: &mut dyn Sources,
    files: &mut Vec<SourceFile>,
) -> Result<Text, Vec<Diagnostic>> {
    let prelude = prelude.iter().map(|path| includes::find_prelude(path, sources)).collect::<Result<Vec<_>, _>>()?;
    let parts = || prelude.iter().map(|file| &*file.text).chain([text.as_str()]);
    let has_directives = parts().any(|part| first_hash(part, 0..part.len()).is_some());
    let macros = match has_directives {
        true => Macros::from_defines(options.defines.iter()),
        false => Macros::for_undeclared_names(&options.defines, parts()),
    };
    if !has_directives && prelude.is_empty() && macros.is_empty() {
        return Ok(text);
    }
    let own = text.origin(0).file;
    let mut preprocessor =
        Preprocessor { sources, files, macros, output: TextBuilder::default(), open: vec![own], included: vec![own] };
    prelude.into_iter().try_for_each(|file| preprocessor.read_once(file))?;
    preprocessor.read(&text)?;
    let is_joined = preprocessor.included.len() > 1;
    let output = preprocessor.output.finish();
    Ok(if is_joined { heading::gather(output) } else { output })
}

impl Preprocessor<'_> {
    fn read(&mut self, text: &Text) -> Result<(), Vec<Diagnostic>> {
        let mut conditionals: Vec<Conditional> = Vec::new();
        let mut done = 0;
        for directive in lines::all(text.as_str()) {
            let is_active = conditionals.last().is_none_or(|innermost| innermost.is_active);
            if is_active {
                self.copy(text, done..directive.range.start).map_err(|problem| self.fail(problem, text))?;
            }
            done = directive.range.end;
            let outcome = match directive.name {
                "if" | "ifdef" | "ifndef" | "elif" | "elifdef" | "elifndef" | "else" | "endif" => {
                    self.branch(&directive, is_active, &mut conditionals)
                }
                _ if !is_active => Ok(()),
                "include" | "import" => Ok(self.include(&directive, text)?),
                "define" => self.macros.define(&directive.argument()),
                "undef" => one_name(&directive.argument()).map(|name| self.macros.undefine(name)),
                "error" => Err(Problem::new(format!("#error {}", directive.rest.trim()))
                    .with_help("the shader refuses these defines: see the conditions around this line")),
                "pragma" if directive.argument() == "once" => Ok(()),
                _ => Err(foreign::unknown(&directive)),
            };
            outcome.map_err(|problem| self.fail(problem.at(directive.range.into()), text))?;
        }
        if let Some(unclosed) = conditionals.pop() {
            let problem = Problem::new("this `#if` has no `#endif`").with_help("add `#endif` in the same file");
            return Err(self.fail(problem.at(unclosed.at.into()), text));
        }
        let end = text.as_str().len();
        self.copy(text, done..end).map_err(|problem| self.fail(problem, text))?;
        // The file may end in a line comment.
        self.output.write("\n", text.origin(end));
        Ok(())
    }

    fn copy(&mut self, text: &Text, range: Range<usize>) -> Result<(), Problem> {
        let source = text.as_str();
        if let Some(stray) = first_hash(source, range.clone()) {
            return Err(foreign::substitution(&source[stray.end()..]).at(stray.range().into()));
        }
        let edits = self.macros.edits(source, range.clone())?;
        self.output.copy_edited(text, range, edits);
        Ok(())
    }

    fn branch(&mut self, directive: &Directive, is_active: bool, open: &mut Vec<Conditional>) -> Result<(), Problem> {
        let (name, argument) = (directive.name, directive.argument());
        if name.starts_with("if") {
            let holds = is_active && self.test(name, &argument)?;
            let at = directive.range.clone();
            open.push(Conditional { at, is_active: holds, is_decided: holds || !is_active, has_else: false });
            return Ok(());
        }
        let misplaced = |what: &str| Problem::new(format!("this `#{name}` {what}")).with_help("check the `#if`s above");
        let mut conditional = open.pop().ok_or_else(|| misplaced("has no `#if` in this file"))?;
        if name == "endif" {
            return Ok(());
        }
        if conditional.has_else {
            return Err(misplaced("comes after `#else`"));
        }
        // `#else ifdef NAME` is another spelling of `#elifdef NAME`.
        let (test, argument) = if name == "else" { lines::split_word(&argument) } else { (&name[2..], &*argument) };
        conditional.has_else = !matches!(test, "if" | "ifdef" | "ifndef");
        conditional.is_active = !conditional.is_decided && (conditional.has_else || self.test(test, argument)?);
        conditional.is_decided |= conditional.is_active;
        open.push(conditional);
        Ok(())
    }

    fn test(&mut self, kind: &str, argument: &str) -> Result<bool, Problem> {
        match kind {
            "if" => condition::holds(&self.macros.expand_condition(argument)?, &|_| Ok(false)),
            _ => Ok(self.macros.is_defined(one_name(argument)?) == (kind == "ifdef")),
        }
    }

    fn fail(&self, problem: Problem, text: &Text) -> Vec<Diagnostic> {
        problem.into_diagnostics(text, self.files)
    }
}

fn first_hash(source: &str, range: Range<usize>) -> Option<Token<'_>> {
    source[range.clone()].find('#')?;
    lexer::tokens_in(source, range).find(|token| token.text == "#")
}

fn one_name(argument: &str) -> Result<&str, Problem> {
    match lexer::tokens(argument).collect::<Vec<_>>()[..] {
        [name] if name.is_name() => Ok(name.text),
        _ => Err(Problem::new("this directive takes one name").with_help("for more, write `#if defined(A) && …`")),
    }
}
