//! Moves imports and `enable` lines to the top, where the language wants them, in a text joined from parts.

use crate::{
    declarations::{extent, group_length, without_attributes},
    lexer,
    text::{Edit, Text, TextBuilder},
};

pub fn gather(text: Text) -> Text {
    let tokens: Vec<_> = lexer::tokens(text.as_str()).collect();
    let (mut imports, mut directives, mut rest) = (Vec::new(), Vec::new(), &tokens[..]);
    let (mut previous_rank, mut is_in_order) = (0, true);
    loop {
        let rank = match without_attributes(rest).first().map(|keyword| keyword.text) {
            Some("import") => 0,
            Some("enable" | "requires" | "diagnostic") => 1,
            _ => 2,
        };
        let Some(end) = rest.iter().position(|token| token.text == ";" || rank == 2 && token.text == "{") else {
            break;
        };
        let (item, after) = rest.split_at(end + group_length(&rest[end..]));
        match rank {
            0 => imports.push(extent(item)),
            1 => directives.push(extent(item)),
            _ => {}
        }
        is_in_order &= previous_rank <= rank;
        (previous_rank, rest) = (rank, after);
    }
    if is_in_order {
        return text;
    }
    let (mut gathered, mut removals) = (TextBuilder::default(), Vec::new());
    for range in imports.into_iter().chain(directives) {
        gathered.copy_edited(&text, range.clone(), Vec::new());
        gathered.write("\n", text.origin(range.end));
        removals.push(Edit::replace(range, ""));
    }
    gathered.copy_edited(&text, 0..text.as_str().len(), removals);
    gathered.finish()
}
