//! Macros, from `#define` and from the job's defines.

use crate::{
    declarations::{declared_name, extent, group_length},
    lexer::{self, Token},
    problem::Problem,
    text::Edit,
};
use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
    rc::Rc,
};

/// The text that all of a shader's expansions may read. Twenty lines can ask for gigabytes.
const MOST_BYTES: usize = 4 << 20;
const MOST_NESTED: usize = 200;

struct Macro {
    parameters: Option<Vec<String>>,
    body: String,
    /// Given by the job. It wins over a `#define`, which is then a default.
    is_given: bool,
}

#[derive(Default)]
pub struct Macros {
    by_name: HashMap<String, Rc<Macro>>,
    /// Those being expanded, outermost first.
    open: Vec<String>,
    depth: usize,
    bytes_read: usize,
    /// In a condition, a macro with no text stands for 1.
    in_condition: bool,
}

impl Macros {
    pub fn from_defines<'a>(defines: impl Iterator<Item = (&'a String, &'a String)>) -> Self {
        let given = |body: &str| Rc::new(Macro { parameters: None, body: body.trim().into(), is_given: true });
        Self { by_name: defines.map(|(name, body)| (name.clone(), given(body))).collect(), ..Self::default() }
    }

    /// For plain WGSL, where a define may be meant for another shader: only those that fill a gap.
    /// The language's own names start with a small letter.
    pub fn for_undeclared_names<'a>(
        defines: &BTreeMap<String, String>,
        parts: impl Iterator<Item = &'a str> + Clone,
    ) -> Self {
        let is_mentioned = |(name, value): &(&String, &String)| {
            !value.is_empty() && name.starts_with(char::is_uppercase) && parts.clone().any(|part| part.contains(*name))
        };
        let mut macros = Self::from_defines(defines.iter().filter(is_mentioned));
        if macros.is_empty() || parts.clone().any(crate::wesl::is_used_in) {
            return Self::default();
        }
        let tokens: Vec<_> = parts.flat_map(lexer::tokens).collect();
        for at in 1..tokens.len() {
            let declared = match tokens[at - 1].text {
                "const" | "let" | "var" | "override" | "fn" | "struct" | "alias" => declared_name(&tokens[at - 1..]),
                "{" | "(" | ")" | "," if tokens.get(at + 1).is_some_and(|next| next.text == ":") => Some(tokens[at]),
                _ => None,
            };
            declared.inspect(|name| macros.undefine(name.text));
        }
        macros
    }

    pub fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    pub fn undefine(&mut self, name: &str) {
        self.by_name.remove(name);
    }

    pub fn define(&mut self, definition: &str) -> Result<(), Problem> {
        let invalid = || {
            Problem::new("cannot read this `#define`")
                .with_help("write `#define NAME text` or `#define NAME(a, b) text`")
        };
        let name = lexer::tokens(definition).next().filter(Token::is_name).ok_or_else(invalid)?;
        let (mut parameters, mut body) = (None, &definition[name.end()..]);
        if let Some(rest) = body.strip_prefix('(') {
            let (list, after) = rest.split_once(')').ok_or_else(invalid)?;
            let names: Vec<_> = list.trim().split_terminator(',').map(|name| name.trim().to_owned()).collect();
            if !names.iter().all(|name| super::one_name(name).is_ok()) {
                return Err(invalid());
            }
            (parameters, body) = (Some(names), after);
        }
        if !self.by_name.get(name.text).is_some_and(|known| known.is_given) {
            self.by_name
                .insert(name.text.into(), Rc::new(Macro { parameters, body: body.trim().into(), is_given: false }));
        }
        Ok(())
    }

    /// With `defined` answered, and then the macros expanded.
    pub fn expand_condition(&mut self, condition: &str) -> Result<String, Problem> {
        self.in_condition = true;
        let expanded = self.expand(condition);
        self.in_condition = false;
        expanded
    }

    /// An edit for each use of a macro in a range.
    pub fn edits(&mut self, source: &str, range: Range<usize>) -> Result<Vec<Edit>, Problem> {
        if self.is_empty() && !self.in_condition {
            return Ok(Vec::new());
        }
        let tokens: Vec<_> = lexer::tokens_in(source, range).collect();
        let (mut edits, mut rest) = (Vec::new(), &tokens[..]);
        while let Some(first) = rest.first() {
            let replacement = self.replace(source, rest).map_err(|problem| problem.at(first.range().into()))?;
            let length = replacement.as_ref().map_or_else(|| kept_length(rest), |(length, _)| *length);
            let (used, after) = rest.split_at(length.min(rest.len()));
            edits.extend(
                replacement.map(|(_, text)| Edit::replace(extent(used), kept_apart(source, extent(used), text))),
            );
            rest = after;
        }
        Ok(edits)
    }

    fn expand(&mut self, source: &str) -> Result<String, Problem> {
        self.bytes_read += source.len() + 1;
        if self.bytes_read > MOST_BYTES || self.depth > MOST_NESTED {
            let message =
                format!("the macros here expand to over {} MiB, or over {MOST_NESTED} deep", MOST_BYTES >> 20);
            return Err(Problem::new(message).with_help("use a `const` or a function for what they repeat"));
        }
        self.depth += 1;
        let edits = self.edits(source, 0..source.len())?;
        self.depth -= 1;
        let (mut expanded, mut done) = (String::new(), 0);
        for edit in edits {
            expanded.extend([&source[done..edit.range.start], &edit.with]);
            done = edit.range.end;
        }
        Ok(expanded + &source[done..])
    }

    /// If the tokens start with a use of a macro: how many it takes, and its text.
    fn replace(&mut self, source: &str, tokens: &[Token]) -> Result<Option<(usize, String)>, Problem> {
        let name = tokens[0].text;
        if self.in_condition && name == "defined" {
            let (length, asked) = match tokens {
                [_, open, asked, close, ..] if (open.text, close.text) == ("(", ")") => (4, asked),
                [_, asked, ..] if asked.is_name() => (2, asked),
                _ => return Err(Problem::new("`defined` needs a name").with_help("write `defined(NAME)`")),
            };
            return Ok(Some((length, format!(" {} ", u8::from(self.is_defined(asked.text))))));
        }
        let Some(found) = self.by_name.get(name).cloned() else { return Ok(None) };
        let is_call = tokens.get(1).is_some_and(|next| next.text == "(");
        match &found.parameters {
            None if found.body.is_empty() && self.in_condition => Ok(Some((1, "1".into()))),
            // A define with no value is a switch, which may share its name with a variable.
            None if found.body.is_empty() && found.is_given || found.body == name => Ok(None),
            None => {
                let text = self.expand_body(name, &found.body)?;
                let callee = self.by_name.get(&text).filter(|it| is_call && it.parameters.is_some()).cloned();
                callee
                    .map_or_else(|| Ok((1, text.clone())), |callee| self.call(&text, &callee, source, tokens))
                    .map(Some)
            }
            Some(_) if is_call => self.call(name, &found, source, tokens).map(Some),
            Some(_) => Ok(None),
        }
    }

    fn call(&mut self, name: &str, callee: &Macro, source: &str, tokens: &[Token]) -> Result<(usize, String), Problem> {
        let parameters = callee.parameters.as_deref().unwrap_or_default();
        let list = &tokens[1..][..group_length(&tokens[1..])];
        let arguments = arguments(source, list)
            .filter(|arguments| arguments.len() == parameters.len() || parameters.is_empty() && *arguments == [""]);
        let arguments = arguments.ok_or_else(|| {
            Problem::new(format!("the macro is `{name}({})`, which this use does not match", parameters.join(", ")))
                .with_help("check the commas and the closing parenthesis")
        })?;
        let mut body = String::new();
        let pieces: Vec<_> = callee.body.split("##").map(str::trim).collect();
        for (index, piece) in pieces.iter().enumerate() {
            let mut done = 0;
            for token in lexer::tokens(piece) {
                let Some(place) = parameters.iter().position(|parameter| parameter == token.text) else { continue };
                let is_pasted = index > 0 && token.start == 0 || index + 1 < pieces.len() && token.end() == piece.len();
                let text = if is_pasted { arguments[place].to_owned() } else { self.expand(arguments[place])? };
                self.bytes_read += text.len();
                body.extend([&piece[done..token.start], &kept_apart(piece, token.range(), text)]);
                done = token.end();
            }
            body += &piece[done..];
        }
        Ok((1 + list.len(), self.expand_body(name, &body)?))
    }

    fn expand_body(&mut self, name: &str, body: &str) -> Result<String, Problem> {
        if let Some(first) = self.open.iter().position(|open| open == name) {
            let chain = self.open[first..].join("` → `");
            return Err(Problem::new(format!("the macro `{name}` expands without end: `{chain}` → `{name}`"))
                .with_help("take its own name out of its text"));
        }
        self.open.push(name.into());
        let text = self.expand(body)?;
        self.open.pop();
        Ok(text)
    }
}

/// How many tokens to pass over. WESL's paths and conditions name defines, and do not want their values.
fn kept_length(tokens: &[Token]) -> usize {
    match tokens {
        [first, second, ..] if (first.text, second.text) == (":", ":") => 3,
        [at, name, ..] if at.text == "@" && matches!(name.text, "if" | "elif") => 2 + group_length(&tokens[2..]),
        [first, ..] if first.text == "import" => tokens.iter().take_while(|token| token.text != ";").count(),
        _ => 1,
    }
}

/// The arguments in a list with its parentheses, unless it is unclosed.
fn arguments<'a>(source: &'a str, list: &[Token]) -> Option<Vec<&'a str>> {
    let (mut arguments, mut start, mut at) = (Vec::new(), 1, 1);
    loop {
        let token = list.get(at)?;
        if matches!(token.text, "," | ")") {
            arguments.push(&source[extent(&list[start..at])]);
            start = at + 1;
        }
        if token.text == ")" {
            return Some(arguments);
        }
        at += group_length(&list[at..]);
    }
}

/// Adds spaces where the text for `range` would join an operator beside it, as `-1` would after a minus.
fn kept_apart(source: &str, range: Range<usize>, mut text: String) -> String {
    let is_operator = |symbol: char| "+-*/%&|^<>=!".contains(symbol);
    if source[range.end..].starts_with(is_operator) && (text.is_empty() || text.ends_with(is_operator)) {
        text.push(' ');
    }
    if source[..range.start].ends_with(is_operator) && text.starts_with(is_operator) {
        text.insert(0, ' ');
    }
    text
}
